! The Fortran ranks of a job whose other ranks run fortran_mixed.c.
program mixed
#ifdef USE_MPI_F08
    use mpi_f08
#else
    use mpi
#endif
    implicit none
    integer :: ranks, ierror
    double precision :: values(2)

    call MPI_Init(ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    values = [1, 0]
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, &
                       ierror)
    if (any(values /= [ranks, 0])) error stop 'wrong sum'
    call MPI_Finalize(ierror)
end program
