/* Opens a session, sums and closes it, as many times as the argument says. There is no MPI_Init. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5

static int count_wrong_in_a_session(void)
{
    enum { COUNT = 1 << 20 };
    static int values[COUNT];
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int wrong = 0;
    int ranks;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "sums", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_size(comm, &ranks);
    for (int i = 0; i < COUNT; i++) {
        values[i] = i % 7;
    }
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i < COUNT; i++) {
        wrong += values[i] != i % 7 * ranks;
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return wrong;
}

int main(int argc, char **argv)
{
    int wrong = 0;

    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
        wrong += count_wrong_in_a_session();
    }
    return wrong != 0;
}

#else

int main(void)
{
    puts("no sessions");
    return 0;
}

#endif
