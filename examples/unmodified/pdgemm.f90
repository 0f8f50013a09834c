! Multiplies two matrices that are spread over all the ranks, with ScaLAPACK, and checks the result. It knows nothing of
! heddle.
! usage: pdgemm [SIZE [BLOCK_SIZE [PRODUCTS]]]
program distributed_product
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer, external :: numroc, indxl2g
  integer :: n, block, ranks, rank, grid(2), row, col, context, rows, cols, i, j, ierror, layout(9), unused(2)
  real(dp), allocatable :: a(:, :), b(:, :), c(:, :), seconds(:)
  real(dp) :: worst

  call blacs_pinfo(rank, ranks)
  n = argument(1, 4096)
  block = argument(2, 1024)
  allocate (seconds(argument(3, 3)))
  ! The grid is as square as it can be.
  grid(1) = maxval([(i, i=1, ranks)], mask=[(modulo(ranks, i) == 0 .and. i*i <= ranks, i=1, ranks)])
  grid(2) = ranks/grid(1)
  call blacs_get(-1, 0, context)
  call blacs_gridinit(context, 'R', grid(1), grid(2))
  call blacs_gridinfo(context, grid(1), grid(2), row, col)
  rows = numroc(n, block, row, 0, grid(1))
  cols = numroc(n, block, col, 0, grid(2))
  call descinit(layout, n, n, block, block, 0, 0, context, max(1, rows), ierror)

  allocate (a(rows, cols), b(rows, cols), c(rows, cols))
  !$omp parallel do private(i)
  do j = 1, cols
    do i = 1, rows
      a(i, j) = element(whole_row(i), whole_col(j), 1)
      b(i, j) = element(whole_row(i), whole_col(j), 2)
    end do
  end do

  do i = 1, size(seconds)
    c = huge(c)
    seconds(i) = common_time()
    call pdgemm('N', 'N', n, n, n, 1.0_dp, a, 1, 1, layout, b, 1, 1, layout, 0.0_dp, c, 1, 1, layout)
    seconds(i) = common_time() - seconds(i)
  end do

  worst = 0
  do i = 1, merge(200, 0, rows*cols > 0)
    worst = max(worst, share_of_bound(1 + modulo(i*7919, rows), 1 + modulo(i*104729, cols)))
  end do
  call dgamx2d(context, 'All', ' ', 1, 1, worst, 1, unused(1), unused(2), -1, -1, -1)
  if (rank == 0) then
    print '(i0, a, i0, a, i0, a, i0, a, f0.1, a, es8.2, a)', n, ' in blocks of ', block, ' on ', grid(1), 'x', grid(2), &
      ' ranks: ', 2e-9_dp*real(n, dp)**3/median(seconds), ' GFLOP/s; the worst error is ', worst, ' of its bound'
    print '(a, *(1x, f0.3))', 'seconds:', seconds
  end if
  call blacs_gridexit(context)
  call blacs_exit(0)
  if (worst > 1) error stop 'WRONG'

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(32) :: text
    argument = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function

  ! Waits for all the ranks, and reads the clock.
  real(dp) function common_time()
    integer(int64) :: ticks, rate
    call blacs_barrier(context, 'All')
    call system_clock(ticks, rate)
    common_time = real(ticks, dp)/real(rate, dp)
  end function

  real(dp) function median(values)
    real(dp), intent(in) :: values(:)
    integer :: l
    median = minval(values, mask=[(2*count(values <= values(l)) > size(values), l=1, size(values))])
  end function

  integer function whole_row(local)
    integer, intent(in) :: local
    whole_row = indxl2g(local, block, row, 0, grid(1))
  end function

  integer function whole_col(local)
    integer, intent(in) :: local
    whole_col = indxl2g(local, block, col, 0, grid(2))
  end function

  ! It looks random, and any rank can work it out.
  real(dp) function element(i, j, matrix)
    integer, intent(in) :: i, j, matrix
    integer(8), parameter :: prime = 2147483647
    integer(8) :: mixed
    mixed = modulo(i*48271_8 + j*16807_8*matrix + 12345, prime)
    element = 2*real(modulo(modulo(mixed*mixed, prime)*mixed, prime), dp)/prime - 1
  end function

  real(dp) function share_of_bound(i, j)
    integer, intent(in) :: i, j
    integer, parameter :: wide = selected_real_kind(18)
    real(wide) :: terms(n)
    integer :: l
    terms = [(real(element(whole_row(i), l, 1), wide)*element(l, whole_col(j), 2), l=1, n)]
    share_of_bound = real(abs(c(i, j) - sum(terms))/((n + 8)*epsilon(1.0_dp)/2*sum(abs(terms))), dp)
    if (.not. share_of_bound >= 0) share_of_bound = huge(1.0_dp)
  end function

end program
