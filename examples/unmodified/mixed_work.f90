! Each thread of each MPI rank multiplies real and complex matrices of mixed sizes, and factorises one. Every result is
! checked. It knows nothing of heddle.
! usage: mixed_work [LARGEST_SIZE [JOBS_FOR_EACH_RANK]]
program mixed_work
  use mpi
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer :: largest, jobs, job, rank, provided, ierror
  real(dp) :: worst, started

  call mpi_init_thread(mpi_thread_funneled, provided, ierror)
  call mpi_comm_rank(mpi_comm_world, rank, ierror)
  started = mpi_wtime()
  largest = argument(1, 3000)
  jobs = argument(2, 96)
  worst = 0
  !$omp parallel do schedule(dynamic) reduction(max:worst)
  do job = 1, jobs
    worst = max(worst, share_of_bound(job + rank*jobs))
  end do
  call mpi_allreduce(mpi_in_place, worst, 1, mpi_double_precision, mpi_max, mpi_comm_world, ierror)
  if (rank == 0) print '(a, f0.2, a, es8.2, a)', 'the work took ', mpi_wtime() - started, ' s; the worst error is ', &
    worst, ' of its bound'
  call mpi_finalize(ierror)
  if (worst > 1) error stop 'WRONG'

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(32) :: text
    argument = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function

  real(dp) function share_of_bound(seed) result(share)
    integer, intent(in) :: seed
    real(dp) :: shares(35)
    integer :: step
    shares(1) = real_product(edge(seed, 1), edge(seed, 2), edge(seed, 3))
    shares(2) = complex_product(edge(seed, 4), edge(seed, 5), edge(seed, 6))
    shares(3) = factorisation(edge(seed, 7)/2)
    do step = 4, size(shares)
      shares(step) = real_product(step + 8, 3*step, 2*step)
    end do
    share = maxval(shares)
    if (.not. all(shares >= 0)) share = huge(share)
  end function

  ! From a quarter of the largest size up.
  integer function edge(seed, which)
    integer, intent(in) :: seed, which
    edge = max(2, nint(largest*(0.25_dp + 0.75_dp*modulo(seed*sqrt(which + 0.1_dp), 1.0_dp))))
  end function

  function random_matrix(m, n) result(a)
    integer, intent(in) :: m, n
    real(dp), allocatable :: a(:, :)
    allocate (a(m, n))
    call random_number(a)
    a = 2*a - 1
  end function

  ! Each check compares C x with A (B x). The elements of A, B and x are at most 1 in each part.
  real(dp) function real_product(m, n, k)
    integer, intent(in) :: m, n, k
    real(dp), allocatable :: a(:, :), b(:, :), c(:, :), x(:)
    allocate (a(m, k), b(k, n), c(m, n), x(n))
    a(:, :) = random_matrix(m, k)
    b(:, :) = random_matrix(k, n)
    call random_number(x)
    call dgemm('N', 'N', m, n, k, 1.0_dp, a, m, b, k, 0.0_dp, c, m)
    real_product = norm2(matmul(c, x) - matmul(a, matmul(b, x)))/bound(m, n, k)
  end function

  real(dp) function complex_product(m, n, k)
    integer, intent(in) :: m, n, k
    complex(dp), allocatable :: a(:, :), b(:, :), c(:, :), x(:, :)
    allocate (a(m, k), b(k, n), c(m, n), x(n, 1))
    a(:, :) = cmplx(random_matrix(m, k), random_matrix(m, k), dp)
    b(:, :) = cmplx(random_matrix(k, n), random_matrix(k, n), dp)
    x(:, :) = random_matrix(n, 1)
    call zgemm('N', 'N', m, n, k, (1.0_dp, 0.0_dp), a, m, b, k, (0.0_dp, 0.0_dp), c, m)
    complex_product = norm2(abs(matmul(c, x(:, 1)) - matmul(a, matmul(b, x(:, 1)))))/(4*bound(m, n, k))
  end function

  ! Rounding errors of either sign add up as the square root of their number, so this is ample, but far under the
  ! effect of one wrong element.
  real(dp) function bound(m, n, k)
    integer, intent(in) :: m, n, k
    bound = (n + k)*epsilon(1.0_dp)*sqrt(real(m, dp)*n*k)
  end function

  ! The residual of a solve, as a share of what LAPACK's own tests allow.
  real(dp) function factorisation(n)
    integer, intent(in) :: n
    real(dp), allocatable :: a(:, :), factors(:, :), b(:), x(:)
    integer :: pivots(n), info
    allocate (a(n, n), b(n))
    a(:, :) = random_matrix(n, n)
    call random_number(b)
    factors = a
    x = b
    call dgetrf(n, n, factors, n, pivots, info)
    call dgetrs('N', n, 1, factors, n, pivots, x, n, info)
    factorisation = sum(abs(matmul(a, x) - b))/(30*epsilon(1.0_dp)*maxval(sum(abs(a), 1))*sum(abs(x)))
  end function

end program
