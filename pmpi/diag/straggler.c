#include "pmpi/diag/straggler.h"

#include "base/util.h"

#include <stdbool.h>

typedef enum { NOTE_QUESTION, NOTE_ANSWER, NOTE_KINDS } note_t;

enum { TAGS = 32768 }; /* every MPI has so many */

static MPI_Comm copy = MPI_COMM_NULL;

int wn_world_rank(MPI_Comm handle, int rank)
{
    int world_rank = MPI_UNDEFINED;
    int has_world = 0;
    MPI_Group group, world;

    PMPI_Initialized(&has_world);
    if (has_world) {
        PMPI_Comm_group(handle, &group);
        PMPI_Comm_group(MPI_COMM_WORLD, &world);
        PMPI_Group_translate_ranks(group, 1, &rank, world, &world_rank);
        PMPI_Group_free(&world);
        PMPI_Group_free(&group);
    }
    return world_rank;
}

/* Communicators have no name that all their ranks share. Their size and first rank tell most
 * apart; where they do not, an absent rank may answer, and go unnamed. */
static int note_tag(MPI_Comm handle, note_t kind)
{
    int ranks;

    PMPI_Comm_size(handle, &ranks);
    return (int)((((unsigned)wn_world_rank(handle, 0) * 127 + ranks) * NOTE_KINDS + kind) % TAGS);
}

static void note_send(int world_rank, int tag)
{
    MPI_Request request;

    if (PMPI_Isend(NULL, 0, MPI_BYTE, world_rank, tag, copy, &request) == MPI_SUCCESS) {
        PMPI_Request_free(&request);
    }
}

/* Gives the sender of a note that has come, or MPI_UNDEFINED. */
static int note_take(int world_rank, int tag)
{
    MPI_Message message;
    MPI_Status status;
    int has_come = 0;

    PMPI_Improbe(world_rank, tag, copy, &has_come, &message, &status);
    if (!has_come) {
        return MPI_UNDEFINED;
    }
    PMPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    return status.MPI_SOURCE;
}

static void notes_discard(int tag)
{
    while (note_take(MPI_ANY_SOURCE, tag) != MPI_UNDEFINED) {
    }
}

void wn_straggler_open(void)
{
    PMPI_Comm_dup(MPI_COMM_WORLD, &copy);
    PMPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
}

void wn_straggler_close(void)
{
    notes_discard(MPI_ANY_TAG);
    PMPI_Comm_free(&copy);
}

/* Asking all would take a connection between every two ranks. */
static size_t list_asked(MPI_Comm handle, int asked[WN_STALL_RANKS])
{
    size_t count = 0;
    int own, ranks;

    PMPI_Comm_rank(handle, &own);
    PMPI_Comm_size(handle, &ranks);
    for (int rank = 0; rank < ranks && copy != MPI_COMM_NULL; rank++) {
        int distance = own >= rank ? own - rank : own - rank + ranks;

        if (distance > 0 && distance <= WN_STALL_RANKS &&
            wn_world_rank(handle, rank) != MPI_UNDEFINED) {
            asked[count++] = rank;
        }
    }
    return count;
}

void wn_straggler_ask(MPI_Comm handle)
{
    int asked[WN_STALL_RANKS];
    size_t count = list_asked(handle, asked);

    if (count > 0) {
        notes_discard(note_tag(handle, NOTE_ANSWER));
    }
    for (size_t i = 0; i < count; i++) {
        note_send(wn_world_rank(handle, asked[i]), note_tag(handle, NOTE_QUESTION));
    }
}

void wn_straggler_answer(MPI_Comm handle)
{
    int has_come = 0;

    /* Working out a tag takes time in proportion to the world. */
    if (copy != MPI_COMM_NULL) {
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &has_come, MPI_STATUS_IGNORE);
    }

    int asker =
        has_come ? note_take(MPI_ANY_SOURCE, note_tag(handle, NOTE_QUESTION)) : MPI_UNDEFINED;
    if (asker != MPI_UNDEFINED) {
        note_send(asker, note_tag(handle, NOTE_ANSWER));
    }
}

size_t wn_straggler_list_silent(MPI_Comm handle, int ranks[WN_STALL_RANKS])
{
    size_t asked = list_asked(handle, ranks);
    size_t silent = 0;

    for (size_t i = 0; i < asked; i++) {
        int world_rank = wn_world_rank(handle, ranks[i]);

        if (note_take(world_rank, note_tag(handle, NOTE_ANSWER)) == MPI_UNDEFINED) {
            ranks[silent++] = ranks[i];
        }
    }
    return silent;
}
