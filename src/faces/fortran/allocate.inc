! The rest of each allocate function, after the declaration of `array`.
type(heddle_stream), intent(in) :: stream
integer(c_int64_t), intent(in) :: count
integer, intent(in) :: memory
type(c_ptr) :: data
nullify (array)
if (count <= 0 .or. count > huge(count) / storage_size(array)) then
  status = c_refuse('heddle_allocate: count must be positive, and fit in memory' // c_null_char)
  return
end if
status = c_allocate(data, stream%pointer, count * (storage_size(array) / 8), memory)
if (status == heddle_ok) call c_f_pointer(data, array, [count])
