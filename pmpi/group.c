#include "pmpi/group.h"

#include "base/util.h"

/* The ranks are translated in batches, which needs no memory and stops at the first stranger. */
static bool group_is_within(MPI_Group members, int size, MPI_Group group)
{
    enum { BATCH = 64 };
    int ranks[BATCH];
    int translated[BATCH];

    for (int first = 0; first < size; first += BATCH) {
        int count = WN_MIN(size - first, BATCH);

        for (int i = 0; i < count; i++) {
            ranks[i] = first + i;
        }
        PMPI_Group_translate_ranks(members, count, ranks, group, translated);
        for (int i = 0; i < count; i++) {
            if (translated[i] == MPI_UNDEFINED) {
                return false;
            }
        }
    }
    return true;
}

bool wn_comm_is_within(MPI_Comm handle, MPI_Group group)
{
    MPI_Group members;
    int size, room;

    PMPI_Comm_size(handle, &size);
    PMPI_Group_size(group, &room);
    if (size > room) {
        return false;
    }
    PMPI_Comm_group(handle, &members);

    /* A duplicate has the very group of its parent, and translating can take quadratic time. */
    bool is_within = members == group || group_is_within(members, size, group);
    PMPI_Group_free(&members);
    return is_within;
}

/* A program that uses only sessions has no world to compare with. */
bool wn_comm_reaches_beyond_world(MPI_Comm handle)
{
    int has_world = 0;
    int has_ended = 0;
    MPI_Group world;

    PMPI_Initialized(&has_world);
    PMPI_Finalized(&has_ended);
    if (!has_world || has_ended) {
        return false;
    }
    PMPI_Comm_group(MPI_COMM_WORLD, &world);

    bool is_within = wn_comm_is_within(handle, world);
    PMPI_Group_free(&world);
    return !is_within;
}
