// Finds cuBLAS as JAX's modules do, here in two libraries that give their marks as statuses.

#include <dlfcn.h>

namespace {

int mark_of(const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  using In = const float*;
  auto* gemm = reinterpret_cast<int (*)(void*, int, int, int, int, int, In, In, int, In, int, In, float*, int)>(
      dlsym(library, "cublasSgemm_v2"));
  const float one = 1;
  float c = 0;
  // heddle has this name, and the library lacks it.
  if (dlsym(library, "cublasDgemm_v2") != nullptr || dlerror() == nullptr) return 0;  // NOLINT(concurrency-mt-unsafe)
  return gemm(nullptr, 0, 0, 1, 1, 1, &one, &one, 1, &one, 1, &one, &c, 1);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] double looked_up_call() {
  // Only a lookup from this module can see its own name.
  if (dlsym(RTLD_DEFAULT, "looked_up_call") == nullptr || dlsym(RTLD_NEXT, "looked_up_call") != nullptr) return 0;
  return 10 * mark_of("libheddle_test_blas_3.so") + mark_of("libheddle_test_blas_4.so");
}
