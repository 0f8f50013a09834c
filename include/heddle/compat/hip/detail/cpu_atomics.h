/* Atomics for kernels on the CPU. Each returns the value that was there before. */
#pragma once

namespace heddle_hip {

/* Only the address decides the type. */
template <class T>
using Value = typename std::enable_if<std::is_arithmetic<T>::value, T>::type;

template <class T, class F>
T update(T* address, F next) {
  T before;
  __atomic_load(address, &before, __ATOMIC_RELAXED);
  for (T after = next(before);
       !__atomic_compare_exchange(address, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    after = next(before);
  return before;
}

}  // namespace heddle_hip

/* clang-format off */
#define HEDDLE_ATOMIC(name, after)                                                                             \
  template <class T> T name(T* address, heddle_hip::Value<T> x) {                                              \
    return heddle_hip::update(address, [x](T old) -> T { return static_cast<void>(old), (after); });           \
  }                                                                                                            \
  template <class T> T name##_system(T* address, heddle_hip::Value<T> x) { return name(address, x); }
HEDDLE_ATOMIC(atomicAdd, old + x)
HEDDLE_ATOMIC(atomicSub, old - x)
HEDDLE_ATOMIC(atomicExch, x)
HEDDLE_ATOMIC(atomicMin, x < old ? x : old)
HEDDLE_ATOMIC(atomicMax, x > old ? x : old)
HEDDLE_ATOMIC(atomicAnd, old & x)
HEDDLE_ATOMIC(atomicOr, old | x)
HEDDLE_ATOMIC(atomicXor, old ^ x)
HEDDLE_ATOMIC(atomicInc, old >= x ? 0 : old + 1)
HEDDLE_ATOMIC(atomicDec, old == 0 || old > x ? x : old - 1)
/* clang-format on */

template <class T>
T atomicCAS(T* address, heddle_hip::Value<T> expected, heddle_hip::Value<T> x) {
  __atomic_compare_exchange(address, &expected, &x, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}
#define atomicCAS_system atomicCAS
