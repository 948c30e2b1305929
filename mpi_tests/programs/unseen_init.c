/* Linked into a program, this takes its start and its end past any preloaded library. */
#include <mpi.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}
