! heddle on arrays that OpenMP has mapped: a target region fills A, heddle forms A^T A, and OpenMP brings it back.
program mapped
  use, intrinsic :: iso_c_binding
  use omp_lib
  use heddle
  implicit none

  integer, parameter :: m = 500, n = 200
  real(c_double), allocatable, target :: a(:, :), g(:, :)
  type(heddle_stream) :: stream
  type(heddle_handle) :: handle
  real(c_double) :: start
  integer :: i, j

  allocate (a(m, n), g(n, n))
  g = -1
  start = omp_get_wtime()
  !$omp target data map(from: a, g)
  !$omp target teams distribute parallel do collapse(2)
  do j = 1, n
    do i = 1, m
      a(i, j) = mod(i * j, 7)
    end do
  end do
  call report('map and fill')

  !$omp target data use_device_addr(a, g)
  call ok(heddle_create_at(stream, a))
  call ok(heddle_create(handle, stream))
  call ok(heddle_gemm(handle, 'T', 'N', n, n, m, 1d0, a, m, a, m, 0d0, g, n))
  call ok(heddle_wait(stream))
  !$omp end target data
  call report('multiply')
  if (omp_get_num_devices() > 0 .and. any(g /= -1)) error stop 'the host copy was written'
  !$omp end target data
  call report('fetch')

  if (any(g /= matmul(transpose(a), a))) error stop 'the product is wrong'
  call heddle_destroy(handle)
  call heddle_destroy(stream)
  print '(a, i0, a)', 'right, with ', omp_get_num_devices(), ' offload devices'

contains

  subroutine ok(status)
    integer, intent(in) :: status
    if (status /= heddle_ok) error stop heddle_last_error()
  end subroutine

  subroutine report(stage)
    character(*), intent(in) :: stage
    print '(2x, a20, f10.3, a)', stage, 1d3 * (omp_get_wtime() - start), ' ms'
    start = omp_get_wtime()
  end subroutine

end program
