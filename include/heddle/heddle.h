/* The C API. docs/c-and-fortran.md gives its conventions, and heddle/routines.h lists the typed routines. */
#pragma once

#include <heddle/c_export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> heddle_c32;
typedef std::complex<double> heddle_c64;
/* C lets an enum hold any int, and a bad one must get an error. */
#define HEDDLE_C_ENUM(name) enum name : int
#else
typedef float _Complex heddle_c32;
typedef double _Complex heddle_c64;
#define HEDDLE_C_ENUM(name) \
  typedef int name;         \
  enum
#endif

/* The bits of an IEEE binary16. */
typedef struct {
  uint16_t bits;
} heddle_f16;

typedef struct HeddleStream* heddle_stream;
typedef struct HeddleHandle* heddle_handle;
typedef struct HeddleEvent* heddle_event;
typedef struct HeddlePrepared* heddle_prepared;

/* clang-format off */
HEDDLE_C_ENUM(heddle_status) {
  HEDDLE_OK, HEDDLE_INVALID_SIZE, HEDDLE_INVALID_POINTER, HEDDLE_INVALID_VALUE,
  HEDDLE_OUT_OF_MEMORY, HEDDLE_NO_DEVICE, HEDDLE_DEVICE_FAILURE
};
HEDDLE_C_ENUM(heddle_transpose) { HEDDLE_NO_TRANS = 111, HEDDLE_TRANS, HEDDLE_CONJ_TRANS };
HEDDLE_C_ENUM(heddle_triangle) { HEDDLE_UPPER = 121, HEDDLE_LOWER };
HEDDLE_C_ENUM(heddle_diagonal) { HEDDLE_NON_UNIT = 131, HEDDLE_UNIT };
HEDDLE_C_ENUM(heddle_side) { HEDDLE_LEFT = 141, HEDDLE_RIGHT };
HEDDLE_C_ENUM(heddle_type) { HEDDLE_F16, HEDDLE_BF16, HEDDLE_F32, HEDDLE_F64, HEDDLE_C32, HEDDLE_C64, HEDDLE_I8, HEDDLE_I32 };
HEDDLE_C_ENUM(heddle_math) { HEDDLE_MATH_AUTO, HEDDLE_MATH_IEEE, HEDDLE_MATH_TF32 };
HEDDLE_C_ENUM(heddle_pointer_mode) { HEDDLE_POINTER_HOST, HEDDLE_POINTER_DEVICE };
HEDDLE_C_ENUM(heddle_merging) { HEDDLE_MERGE_OWN_MEMORY, HEDDLE_MERGE_OFF, HEDDLE_MERGE_ANY_MEMORY, HEDDLE_MERGE_AUTOMATIC };
HEDDLE_C_ENUM(heddle_placement) { HEDDLE_PLACE_AUTO, HEDDLE_PLACE_CPU, HEDDLE_PLACE_GPU, HEDDLE_PLACE_BOTH };
HEDDLE_C_ENUM(heddle_memory) { HEDDLE_MEMORY_DEVICE, HEDDLE_MEMORY_PINNED, HEDDLE_MEMORY_SHARED };
/* clang-format on */

/* The cause of this thread's latest failure. It lasts until the next. */
HEDDLE_C_API const char* heddle_last_error(void);
/* Sets that message, and returns HEDDLE_INVALID_VALUE. It is for bindings to other languages. */
HEDDLE_C_API heddle_status heddle_refuse(const char* message);

/* `device` is "auto", "cpu", "cuda", "cuda:N", "hip", "hip:N", "check", "check:N", or null for the default device. */
HEDDLE_C_API heddle_status heddle_stream_create(heddle_stream* stream, const char* device);
/* On the GPU whose own memory `data` is in, whoever allocated it; otherwise on the CPU. */
HEDDLE_C_API heddle_status heddle_stream_create_at(heddle_stream* stream, const void* data);
/* As heddle::follow_owner_of, with its answer in `is_needed`. */
HEDDLE_C_API heddle_status heddle_follow_owner_of(const void* data, int* is_needed);
/* Uses a cudaStream_t, or on a hip device a hipStream_t, that the caller keeps alive. */
HEDDLE_C_API heddle_status heddle_stream_adopt(heddle_stream* stream, void* cuda_stream, const char* device);
HEDDLE_C_API heddle_status heddle_stream_native(heddle_stream stream, void** cuda_stream);
HEDDLE_C_API heddle_status heddle_stream_wait(heddle_stream stream);
/* Calls function(status, data) once the calls made so far have finished or failed, and holds up neither the caller nor
   the stream. Inside it, heddle_last_error gives the cause. */
HEDDLE_C_API heddle_status heddle_stream_when_done(heddle_stream stream, void (*function)(heddle_status, void*),
                                                   void* data);
/* Handles that use the stream keep it alive. Each destroy ignores null. */
HEDDLE_C_API void heddle_stream_destroy(heddle_stream stream);

HEDDLE_C_API heddle_status heddle_event_record(heddle_event* event, heddle_stream stream);
HEDDLE_C_API heddle_status heddle_event_wait(heddle_event event);
HEDDLE_C_API heddle_status heddle_stream_start_after(heddle_stream stream, heddle_event event);
HEDDLE_C_API void heddle_event_destroy(heddle_event event);

HEDDLE_C_API heddle_status heddle_handle_create(heddle_handle* handle, heddle_stream stream);
HEDDLE_C_API heddle_status heddle_handle_set_stream(heddle_handle handle, heddle_stream stream);
HEDDLE_C_API heddle_status heddle_handle_set_math(heddle_handle handle, heddle_math math);
HEDDLE_C_API heddle_status heddle_handle_set_pointer_mode(heddle_handle handle, heddle_pointer_mode mode);
HEDDLE_C_API heddle_status heddle_handle_set_merging(heddle_handle handle, heddle_merging merging);
HEDDLE_C_API heddle_status heddle_handle_set_placement(heddle_handle handle, heddle_placement placement);
/* Names the other GPUs that share level-3 calls on host operands. */
HEDDLE_C_API heddle_status heddle_handle_set_helpers(heddle_handle handle, const char* const* devices, int count);
/* Between these, small calls are merged on any stream and any memory. The second puts them all on the stream. */
HEDDLE_C_API heddle_status heddle_begin_batch(heddle_handle handle);
HEDDLE_C_API heddle_status heddle_end_batch(heddle_handle handle);
/* From now on, in the whole process, calls are merged only in a batch or a grouped gemm. */
HEDDLE_C_API void heddle_stop_merging(void);
/* The number that iamax and iamin give the first element. It starts as 0. */
HEDDLE_C_API heddle_status heddle_handle_set_first_index(heddle_handle handle, int first);
HEDDLE_C_API void heddle_handle_destroy(heddle_handle handle);

/* Memory on the stream's device. */
HEDDLE_C_API heddle_status heddle_allocate(void** data, heddle_stream stream, size_t bytes, heddle_memory kind);
HEDDLE_C_API heddle_status heddle_deallocate(void* data);
HEDDLE_C_API heddle_status heddle_transfer(heddle_stream stream, void* to, const void* from, size_t bytes);
HEDDLE_C_API heddle_status heddle_transfer_async(heddle_stream stream, void* to, const void* from, size_t bytes);

/* gemm in any types, on `batch_count` strided items. alpha and beta are f32 for 16-bit operands, i32 for integers, and
   otherwise of the operands' type. */
HEDDLE_C_API heddle_status heddle_gemm_mixed(heddle_handle handle, heddle_transpose transa, heddle_transpose transb,
                                             int64_t m, int64_t n, int64_t k, heddle_type type_ab, heddle_type type_c,
                                             const void* alpha, const void* a, int64_t lda, int64_t stride_a,
                                             const void* b, int64_t ldb, int64_t stride_b, const void* beta, void* c,
                                             int64_t ldc, int64_t stride_c, int64_t batch_count);

typedef struct {
  heddle_transpose transa, transb;
  int64_t m, n, k;
  const void* alpha;
  const void* a;
  int64_t lda;
  const void* b;
  int64_t ldb;
  const void* beta;
  void* c;
  int64_t ldc;
} heddle_gemm_item;

/* As heddle_gemm_mixed for each of an array of items in host memory, in turn. All are checked before any runs. */
HEDDLE_C_API heddle_status heddle_gemm_grouped(heddle_handle handle, heddle_type type_ab, heddle_type type_c,
                                               const heddle_gemm_item* items, int64_t count);

/* As heddle::Prepared, for op(X), which is `rows` by `cols`. */
HEDDLE_C_API heddle_status heddle_prepare(heddle_prepared* prepared, heddle_handle handle, heddle_side side,
                                          heddle_transpose trans, int64_t rows, int64_t cols, heddle_type type,
                                          const void* x, int64_t ldx);
/* C = alpha P op(X) + beta C, where C has `count` columns; or from the right, alpha op(X) P + beta C, where it has
   `count` rows. X has P's type, and the scalars are as in heddle_gemm_mixed. */
HEDDLE_C_API heddle_status heddle_gemm_prepared(heddle_handle handle, heddle_prepared prepared, heddle_transpose trans,
                                                int64_t count, heddle_type type_c, const void* alpha, const void* x,
                                                int64_t ldx, const void* beta, void* c, int64_t ldc);
/* It waits for the calls that use it. */
HEDDLE_C_API void heddle_prepared_destroy(heddle_prepared prepared);

#include <heddle/routines.h>
