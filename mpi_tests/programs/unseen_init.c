/* A program that links this file starts and ends MPI through PMPI directly, so that a preloaded
 * library sees neither call. */
#include <mpi.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}
