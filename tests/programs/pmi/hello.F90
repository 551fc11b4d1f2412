! hello.c in Fortran: with the mpi_f08 module if F08 is defined, else with mpif.h.
program hello
#ifdef F08
    use mpi_f08
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: rank, tasks, status

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Comm_size(MPI_COMM_WORLD, tasks, status)
    print '(a, i0, a, i0)', 'rank ', rank, ' of ', tasks
    call MPI_Finalize(status)
end program
