! Each of the sums that are taken on request, once. Rank r gives r + 1 in every element.
program collectives
#ifdef USE_MPI_F08
    use mpi_f08
    implicit none
    type(MPI_Request) :: request
#else
    use mpi
    implicit none
    integer :: request
#endif
    integer, parameter :: n = 1000
    integer :: rank, ranks, total, error, i
    integer, allocatable, asynchronous :: input(:), output(:)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    total = ranks * (ranks + 1) / 2
    allocate (input(n * ranks), output(n * ranks))
    input = rank + 1

    output = 0
    call MPI_Reduce(input, output, n, MPI_INTEGER, MPI_SUM, 1, MPI_COMM_WORLD, error)
    if (error /= 0 .or. any(output(:n) /= merge(total, 0, rank == 1))) error stop 1

    output = input
    call MPI_Reduce_scatter_block(MPI_IN_PLACE, output, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (error /= 0 .or. any(output(:n) /= total)) error stop 2

    output = 0
    call MPI_Reduce_scatter(input, output, [(n - i, i = 1, ranks)], MPI_INTEGER, MPI_SUM, &
                            MPI_COMM_WORLD, error)
    if (error /= 0 .or. count(output == total) /= n - rank - 1) error stop 3

    output = 0
    call MPI_Iallreduce(input, output, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    if (error /= 0 .or. any(output(:n) /= total)) error stop 4
    call MPI_Finalize(error)
end program
