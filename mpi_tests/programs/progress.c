/* A rank inside a call keeps the real MPI's transfers moving. Once it has returned, no other rank
 * needs it to call MPI again. */
#include "mpi_tests/support/test_sum.h"

#include <stdatomic.h>
#include <stdlib.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The message is far larger than a socket buffer, so the transfer needs both ends to make
 * progress. */
enum { MESSAGE_BYTES = 16 << 20, PATIENCE_SECONDS = 30 };

/* Rank 1 joins the allreduce only when rank 0, already inside it, has moved the message. */
static void transfer_across_call(bool outgoing)
{
    test_buffer_t message = test_buffer_create(MESSAGE_BYTES, 0);
    MPI_Request request = MPI_REQUEST_NULL;
    bool sender = test_rank == (outgoing ? 0 : 1);

    message.data[MESSAGE_BYTES - 1] = sender;
    if (test_rank < 2 && sender) {
        MPI_Isend(message.data, MESSAGE_BYTES, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD,
                  &request);
    } else if (test_rank < 2) {
        MPI_Irecv(message.data, MESSAGE_BYTES, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD,
                  &request);
    }
    if (test_rank == 1) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    test_sum_run(test_sum_make(MPI_FLOAT, 100003, ORACLE_SCATTERED));

    MPI_Wait(&request, MPI_STATUS_IGNORE);
    test_expect(test_rank >= 2 || message.data[MESSAGE_BYTES - 1] == 1, "the message is wrong");
    test_buffer_destroy(&message);
}

/* The first transfer is pending during set-up, and the others during an ordinary call. */
static void pending_transfers(void)
{
    transfer_across_call(true);
    transfer_across_call(true);
    transfer_across_call(false);
}

/* Winnow's own messages must not match a wildcard receive of the program's. */
static void pending_wildcard(void)
{
    MPI_Request request;
    MPI_Comm comm;
    int received = -1;
    test_sum_t sum = test_sum_make(MPI_FLOAT, 1001, ORACLE_DENSE);

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    sum.comm = comm;
    test_sum_run(sum);
    MPI_Send(&test_ranks, 1, MPI_INT, (test_rank + 1) % test_ranks, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    test_expect(received == test_ranks, "received %d", received);
    MPI_Comm_free(&comm);
}

/* A counter that starts at zero and that all ranks share, through a file and not through MPI. */
static atomic_int *map_counter(void)
{
    char path[] = "counter.XXXXXX";
    int file = test_rank == 0 ? mkstemp(path) : -1;

    PMPI_Bcast(path, sizeof(path), MPI_CHAR, 0, MPI_COMM_WORLD);
    if (test_rank != 0) {
        file = open(path, O_RDWR);
    }
    if (file < 0 || ftruncate(file, sizeof(atomic_int)) != 0) {
        test_abort("cannot make the shared counter's file");
    }

    atomic_int *counter = mmap(NULL, sizeof(*counter), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counter == MAP_FAILED) {
        test_abort("cannot map the shared counter");
    }
    close(file);
    PMPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        unlink(path);
    }
    return counter;
}

static void sleep_until(const atomic_int *counter, int target)
{
    uint64_t deadline = wn_now() + PATIENCE_SECONDS * WN_SECOND;

    while (*counter < target) {
        if (wn_now() > deadline) {
            test_abort("a peer is stranded in a call that this rank has left");
        }
        test_sleep_ms(1);
    }
}

/* Whoever returns first makes no MPI call until all have returned. */
static void silence_after_return(void)
{
    static const size_t counts[] = {1, 3001, 40009, 300007};
    atomic_int *returns = map_counter();

    for (int round = 0; round < 12; round++) {
        test_sum_t sum =
            test_sum_make(MPI_DOUBLE, counts[round % WN_COUNT_OF(counts)], ORACLE_DENSE);

        sum.placement = round % TEST_SUM_PLACEMENTS;
        test_sum_prepare(&sum);
        test_sum_call(&sum);
        ++*returns;
        sleep_until(returns, (round + 1) * test_ranks);
        test_sum_check(&sum);
        test_sum_release(&sum);
    }
    munmap(returns, sizeof(*returns));
}

static const test_case_t cases[] = {
    {"pending_transfers", pending_transfers},
    {"pending_wildcard", pending_wildcard},
    {"silence_after_return", silence_after_return},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
