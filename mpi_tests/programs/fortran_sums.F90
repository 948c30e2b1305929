! Sums of every Fortran type, through the binding that -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08 names.
! With -DLIBRARY there is no main program, and a host calls fortran_sums().

#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define IERROR
#else
#define HANDLE(kind) integer
#define IERROR , ierror
#endif

! An assignment to a real or an integer takes the real part, so one oracle serves all types.
#define SUM_BOTH_WAYS(element, datatype, counter) \
    block; \
    element :: source(n), target(n), expected(n); \
    source = terms(rank); target = -1; expected = total; \
    call MPI_Allreduce(source, target, n, datatype, MPI_SUM, comm IERROR); \
    call check(all(target == expected), __LINE__); \
    call MPI_Allreduce(MPI_IN_PLACE, source, n, datatype, MPI_SUM, comm IERROR); \
    call check(all(source == expected), __LINE__); \
    counter = counter + 2; \
    end block

subroutine fortran_sums() bind(c)
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer, parameter :: n = 3001
    integer :: rank, ranks, ierror, eligible, ineligible, refused, other
    complex(8) :: total(n)
    HANDLE(MPI_Comm) :: comm

    eligible = 0
    ineligible = 0
    refused = 0
    call start()
    total = 0
    do other = 0, ranks - 1
        total = total + terms(other)
    end do

    call sum_integers()
    call sum_reals()
    call pass_on()
    call refuse_negative_count()
    call sum_sections()

    if (rank == 0) then
        print '("calls: ", i0, " eligible, ", i0, " ineligible, ", i0, " refused")', &
            eligible, ineligible, refused
    end if
    call MPI_Comm_free(comm IERROR)
#ifdef USE_MPI_F08
    call MPI_Finalize()
#else
    call MPI_Finalize(ierror)
#endif
    call check(ierror == MPI_SUCCESS, __LINE__)

contains

    subroutine start()
        character(16) :: way
        integer :: provided

        call get_environment_variable('FORTRAN_INIT', way)
        ierror = -1
        provided = -1
        if (way == 'thread') then
            call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
            call check(provided >= MPI_THREAD_FUNNELED, __LINE__)
        else
            call MPI_Init(ierror)
        end if
        call check(ierror == MPI_SUCCESS, __LINE__)
        call MPI_Comm_dup(MPI_COMM_WORLD, comm IERROR)
        call MPI_Comm_size(comm, ranks IERROR)
        call MPI_Comm_rank(comm, rank IERROR)
    end subroutine

    ! Mostly zeros, and small enough that every type holds the sum exactly.
    function terms(owner)
        integer, intent(in) :: owner
        complex(8) :: terms(n)
        integer :: i

        terms = 0
        do i = 1, n, 100 * (owner + 1)
            terms(i) = cmplx(mod(i, 23) - 11 + owner, mod(i, 7) - owner, 8)
        end do
    end function

    subroutine check(holds, line)
        logical, intent(in) :: holds
        integer, intent(in) :: line

        if (.not. holds .or. ierror /= MPI_SUCCESS) then
            print '("the check on line ", i0, " fails; ierror is ", i0)', line, ierror
            error stop
        end if
    end subroutine

    subroutine sum_integers()
        SUM_BOTH_WAYS(integer, MPI_INTEGER, eligible)
        SUM_BOTH_WAYS(integer(1), MPI_INTEGER1, eligible)
        SUM_BOTH_WAYS(integer(2), MPI_INTEGER2, eligible)
        SUM_BOTH_WAYS(integer(4), MPI_INTEGER4, eligible)
        SUM_BOTH_WAYS(integer(8), MPI_INTEGER8, eligible)
    end subroutine

    subroutine sum_reals()
        SUM_BOTH_WAYS(real, MPI_REAL, eligible)
        SUM_BOTH_WAYS(real(4), MPI_REAL4, eligible)
        SUM_BOTH_WAYS(real(8), MPI_REAL8, eligible)
        SUM_BOTH_WAYS(double precision, MPI_DOUBLE_PRECISION, eligible)
        SUM_BOTH_WAYS(complex, MPI_COMPLEX, eligible)
        SUM_BOTH_WAYS(complex(4), MPI_COMPLEX8, eligible)
        SUM_BOTH_WAYS(complex(8), MPI_COMPLEX16, eligible)
        SUM_BOTH_WAYS(complex(8), MPI_DOUBLE_COMPLEX, eligible)
    end subroutine

    ! Some MPIs add real(16) as if it were C's long double, so only zeros have a known sum.
    subroutine pass_on()
        real(16) :: wide(4)
        integer :: source(2), target(2)

        source = [rank, -rank]
        call MPI_Allreduce(source, target, 2, MPI_INTEGER, MPI_MAX, comm IERROR)
        call check(all(target == [ranks - 1, 0]), __LINE__)
        call MPI_Allreduce(MPI_IN_PLACE, source, 2, MPI_INTEGER, MPI_MIN, comm IERROR)
        call check(all(source == [0, 1 - ranks]), __LINE__)
        wide = 0
        call MPI_Allreduce(MPI_IN_PLACE, wide, 4, MPI_REAL16, MPI_SUM, comm IERROR)
        call check(all(wide == 0), __LINE__)
        ineligible = ineligible + 3
    end subroutine

    ! Only Open MPI checks the count.
    subroutine refuse_negative_count()
#ifdef CHECKS_COUNT
        integer :: source(1), target(1), error, class

        source = 0
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN IERROR)
        call MPI_Allreduce(source, target, -1, MPI_INTEGER, MPI_SUM, comm, error)
        call MPI_Error_class(error, class IERROR)
        call check(class == MPI_ERR_COUNT, __LINE__)
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL IERROR)
        refused = refused + 1
#endif
    end subroutine

    ! Where the binding does not take sections as they are, the compiler copies them.
    subroutine sum_sections()
        real :: source(2, n), target(2, n)

        if (MPI_SUBARRAYS_SUPPORTED) return
        source = 5
        source(1, :) = real(terms(rank))
        target = 7
        call MPI_Allreduce(source(1, :), target(2, :), n, MPI_REAL, MPI_SUM, comm IERROR)
        call check(all(target(2, :) == real(total)) .and. all(target(1, :) == 7), __LINE__)
        eligible = eligible + 1
    end subroutine
end subroutine

#ifndef LIBRARY
program main
    interface
        subroutine fortran_sums() bind(c)
        end subroutine
    end interface

    call fortran_sums()
end program
#endif
