! The Fortran module: forms a Gram matrix on the device, checks it, and shows how a bad call is reported.
program gram
  use, intrinsic :: iso_c_binding
  use heddle
  implicit none

  integer, parameter :: m = 300, n = 40
  type(heddle_stream) :: stream
  type(heddle_handle) :: handle
  real(c_double) :: a(m, n), g(n, n)
  real(c_double), pointer :: device_a(:), device_g(:)
  integer(c_int64_t) :: largest

  call random_number(a)
  a(17, 1) = 2
  call expect(heddle_ok, heddle_create(stream))
  call expect(heddle_ok, heddle_create(handle, stream))
  call expect(heddle_ok, heddle_allocate(stream, device_a, size(a, kind=c_int64_t), heddle_memory_device))
  call expect(heddle_ok, heddle_allocate(stream, device_g, size(g, kind=c_int64_t), heddle_memory_device))

  call expect(heddle_ok, heddle_transfer(stream, device_a, a))
  call expect(heddle_ok, heddle_gemm(handle, 'T', 'n', n, n, m, 1d0, device_a, m, device_a, m, 0d0, device_g, n))
  call expect(heddle_ok, heddle_iamax(handle, m, device_a, 1, largest))
  call expect(heddle_ok, heddle_transfer(stream, g, device_g))
  if (largest /= 17) error stop 'iamax is wrong'
  if (any(abs(g - matmul(transpose(a), a)) > (m + 8) * epsilon(1d0) * g)) error stop 'the product is wrong'

  call expect(heddle_invalid_value, heddle_trsv(handle, 'X', 'N', 'N', n, device_g, n, device_a, 1))
  if (index(heddle_last_error(), "uplo is 'X'") == 0) error stop 'the message is wrong'
  call expect(heddle_invalid_size, heddle_trsv(handle, 'L', 'N', 'N', n, device_g, 1, device_a, 1))
  call expect(heddle_invalid_value, heddle_scal(handle, n, 2d0, device_a(1::2), 1))
  call expect(heddle_invalid_value, heddle_transfer(stream, g, device_a))

  call expect(heddle_ok, heddle_deallocate(device_a))
  call expect(heddle_ok, heddle_deallocate(device_g))
  call heddle_destroy(handle)
  call heddle_destroy(stream)
  print '(a)', 'the Gram matrix is right'

contains

  subroutine expect(wanted, status)
    integer, intent(in) :: wanted, status
    if (status /= wanted) error stop heddle_last_error()
  end subroutine

end program
