/* <heddle/omp.h> on a real offload device. */

#include <heddle/omp.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s (%s)\n", what, heddle_last_error());
  _Exit(1);
}

int main(void) {
  const int number = omp_get_default_device();
  const double two = 2;
  double values[4] = {1, 2, 3, 4};
  double* x = values;
  heddle_stream stream = NULL;
  heddle_handle handle = NULL;
  void* twin = NULL;
  require(heddle_omp_stream_create(&stream, 1000) != HEDDLE_OK, "a device that OpenMP lacks is refused");
  require(heddle_omp_stream_create(&stream, number) == HEDDLE_OK, "there is a stream");
  require(heddle_handle_create(&handle, stream) == HEDDLE_OK, "there is a handle");
  require(heddle_omp_mapped(x, number) == NULL, "the array is not yet mapped");
  require(heddle_allocate(&twin, stream, sizeof(values), HEDDLE_MEMORY_DEVICE) == HEDDLE_OK, "there is memory");
  require(heddle_omp_associate(x, twin, sizeof(values), number) == HEDDLE_OK, "it is associated");
#pragma omp target update to(x[0 : 4])

#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t done = 0;
#pragma omp task detach(done) depend(out : x[0])
    {
      require(heddle_dscal(handle, 4, &two, heddle_omp_mapped(x, number), 1) == HEDDLE_OK, "the call is taken");
      require(heddle_omp_fulfill_after(stream, done) == HEDDLE_OK, "the task is handed over");
    }
#pragma omp target update from(x[0 : 4]) nowait depend(inout : x[0])
  }
  require(values[3] == 8, "the update follows the call");

  omp_target_disassociate_ptr(x, number);
  heddle_deallocate(twin);
  heddle_handle_destroy(handle);
  heddle_stream_destroy(stream);
  puts("all right");
  return 0;
}
