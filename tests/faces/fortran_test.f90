! The generated Fortran routines against Fortran's own arithmetic: each kind of argument, in each type. The values are
! small whole numbers, so results are exact.
program fortran_test
  use, intrinsic :: iso_c_binding
  use heddle
  implicit none

  type(heddle_stream) :: stream
  type(heddle_handle) :: handle

  call ok(heddle_create(stream, 'cpu'))
  call ok(heddle_create(handle, stream))
  call single_level1
  call double_level2
  call complex_level3
  call double_complex_batches
  call solvers
  call heddle_destroy(handle)
  call heddle_destroy(stream)

contains

  subroutine single_level1
    real(c_float) :: x(3), y(3), a, b, c, s, number
    x = [1, -2, 2]
    y = 10
    call ok(heddle_axpy(handle, 3, 2.0, x, -1, y, 1))
    call require(all(y == 10 + 2 * x(3:1:-1)), 'axpy')
    call ok(heddle_nrm2(handle, 3, x, 1, number))
    call require(number == 3, 'nrm2')
    call ok(heddle_dot(handle, 3, x, 1, y, 1, number))
    call require(number == dot_product(x, y), 'dot')
    a = 0
    b = 4
    call ok(heddle_rotg(handle, a, b, c, s))
    call require(all([a, b, c, s] == [4, 1, 0, 1]), 'rotg')
    call ok(heddle_rot(handle, 3, x, 1, y, 1, c, s))
    call require(all(y == [-1, 2, -2]), 'rot')
  end subroutine

  subroutine double_level2
    real(c_double) :: band(2, 3), packed(6), x(3), y(3)
    band = reshape([1, 2, 3, 4, 5, 0], [2, 3])
    x = [1, 10, 100]
    call ok(heddle_gbmv(handle, 'T', 3, 3, 1, 0, 1d0, band, 2, x, 1, 0d0, y, 1))
    call require(all(y == [21, 430, 500]), 'gbmv')
    packed = [9, 2, 9, 3, 4, 9]
    call ok(heddle_tpmv(handle, 'U', 'N', 'U', 3, packed, x, 1))
    call require(all(x == [321, 410, 100]), 'tpmv')
    call ok(heddle_tpsv(handle, 'U', 'N', 'U', 3, packed, x, 1))
    call require(all(x == [1, 10, 100]), 'tpsv')
  end subroutine

  subroutine complex_level3
    complex(c_float_complex) :: a(2, 2), b(2, 2), c(2, 2), wanted(2, 2)
    a = reshape([(1, 2), (3, -1), (0, 1), (2, 2)], [2, 2])
    wanted = 2 * matmul(a, conjg(transpose(a)))
    wanted(1, 2) = 7
    c = 7
    call ok(heddle_herk(handle, 'L', 'N', 2, 2, 2.0, a, 2, 0.0, c, 2))
    call require(all(c == wanted), 'herk')
    b = a
    call ok(heddle_trmm(handle, 'R', 'L', 'C', 'N', 2, 2, (0.0, 1.0), a, 2, b, 2, c, 2))
    a(1, 2) = 0
    call require(all(c == (0, 1) * matmul(b, conjg(transpose(a)))), 'trmm')
  end subroutine

  subroutine double_complex_batches
    complex(c_double_complex) :: a(2, 2, 3), c(2, 2, 3), dots(3)
    integer(c_int64_t), parameter :: stride = 4
    integer :: i
    a = reshape([(cmplx(i, 5 - i, c_double), i = 1, 12)], shape(a))
    call ok(heddle_gemm_strided_batched(handle, 'N', 'T', 2, 2, 2, (1d0, 0d0), a, 2, stride, a, 2, 0 * stride, &
      (0d0, 0d0), c, 2, stride, 3))
    call ok(heddle_dotc_strided_batched(handle, 4, a, 1, stride, c, 1, stride, 3, dots))
    do i = 1, 3
      call require(all(c(:, :, i) == matmul(a(:, :, i), transpose(a(:, :, 1)))), 'gemm_strided_batched')
      call require(dots(i) == sum(conjg(a(:, :, i)) * c(:, :, i)), 'dotc_strided_batched')
    end do
    c = a
    call ok(heddle_scal(handle, 12, 2d0, c, 1))
    call require(all(c == 2 * a), 'scal')
  end subroutine

  subroutine solvers
    real(c_double) :: a(2, 2), b(2)
    complex(c_float_complex) :: h(2, 2, 2)
    integer :: pivots(2), info, infos(2)
    a = reshape([1, 2, 3, 2], [2, 2])
    b = 4
    call ok(heddle_gesv(handle, 2, 1, a, 2, pivots, b, 2, info))
    call require(info == 0 .and. all(pivots == 2) .and. all(b == 1), 'gesv')
    h = reshape([(4, 0), (0, 2), (7, 7), (5, 0), (1, 0), (2, 0), (7, 7), (1, 0)], shape(h))
    call ok(heddle_potrf_strided_batched(handle, 'L', 2, h, 2, 4_c_int64_t, infos, 2))
    call require(all(infos == [0, 2]) .and. all(h(:, :, 1) == reshape([(2, 0), (0, 1), (7, 7), (2, 0)], [2, 2])), 'potrf')
  end subroutine

  subroutine ok(status)
    integer, intent(in) :: status
    if (status /= heddle_ok) error stop heddle_last_error()
  end subroutine

  subroutine require(holds, routine)
    logical, intent(in) :: holds
    character(*), intent(in) :: routine
    if (.not. holds) error stop routine // ' is wrong'
  end subroutine

end program
