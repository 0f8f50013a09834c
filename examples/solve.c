/* The C API: solves a triangular system, and checks it by multiplying back. */

#include <heddle/heddle.h>
#include <stdio.h>

enum { n = 200 };

static int failed(heddle_status status) {
  if (status != HEDDLE_OK) fprintf(stderr, "%s\n", heddle_last_error());
  return status != HEDDLE_OK;
}

int main(void) {
  heddle_stream stream = NULL;
  heddle_handle handle = NULL;
  void* memory = NULL;
  if (failed(heddle_stream_create(&stream, NULL)) || failed(heddle_handle_create(&handle, stream)) ||
      failed(heddle_allocate(&memory, stream, sizeof(double) * n * (n + 2), HEDDLE_MEMORY_SHARED))) {
    return 2;
  }
  double* a = memory;
  double* b = a + n * n;
  double* x = b + n;
  for (int i = 0; i < n; ++i) {
    b[i] = x[i] = 1;
    for (int j = 0; j <= i; ++j) a[i + j * n] = i == j ? 2 : 1.0 / (n + i - j);
  }

  const double minus_one = -1;
  double residual = 1;
  if (failed(heddle_dtrsv(handle, HEDDLE_LOWER, HEDDLE_NO_TRANS, HEDDLE_NON_UNIT, n, a, n, x, 1)) ||
      failed(heddle_dtrmv(handle, HEDDLE_LOWER, HEDDLE_NO_TRANS, HEDDLE_NON_UNIT, n, a, n, x, 1)) ||
      failed(heddle_daxpy(handle, n, &minus_one, b, 1, x, 1)) || failed(heddle_dnrm2(handle, n, x, 1, &residual))) {
    return 2;
  }
  printf("the residual is %.1e\n", residual);

  heddle_deallocate(memory);
  heddle_handle_destroy(handle);
  heddle_stream_destroy(stream);
  return residual < 1e-12 ? 0 : 1;
}
