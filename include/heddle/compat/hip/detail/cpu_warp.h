/* Barriers, shuffles and votes for kernels on the CPU. */
#pragma once

inline void __syncthreads() { heddle_hip_barrier(false); }
inline int __syncthreads_count(int vote) { return heddle_hip_barrier(vote != 0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

namespace heddle_hip {

inline int lane() {
  return static_cast<int>((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize);
}

inline Exchange exchanged(uint64_t value, int source, uint64_t mask, int line) {
  Exchange own{value, source, mask, line, value, 0, 0};
  heddle_hip_exchange(own);
  return own;
}

/* `within` is the source's place among the caller's `width` lanes. One outside them gives the caller's own value. */
template <class T>
T shuffled(T value, int within, int width, uint64_t mask, int line) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle takes up to 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  const int source = lane() / width * width + within;
  bits = exchanged(bits, within < width && source >= 0 ? source : lane(), mask, line).received;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

/* heddle-hipcc puts these around a store through a volatile name, whose lanes a GPU keeps in step. */
inline void lockstep(int line) { exchanged(0, lane(), 0, line); }
template <class T>
T lockstep(T value, int line) {
  return lockstep(line), value;
}

}  // namespace heddle_hip

/* clang-format off */
#define HEDDLE_SHUFFLE(name, within)                                                                             \
  template <class T> T name##_sync(uint64_t mask, T value, int by, int width = warpSize, int line = __builtin_LINE()) { \
    const int own = heddle_hip::lane() % width;                                                                  \
    return static_cast<void>(own), heddle_hip::shuffled(value, within, width, mask, line);                       \
  }                                                                                                              \
  template <class T> T name(T value, int by, int width = warpSize, int line = __builtin_LINE()) {                \
    return name##_sync(0, value, by, width, line);                                                               \
  }
HEDDLE_SHUFFLE(__shfl, by & (width - 1))
HEDDLE_SHUFFLE(__shfl_up, own >= by ? own - by : own)
HEDDLE_SHUFFLE(__shfl_down, own + by)
HEDDLE_SHUFFLE(__shfl_xor, (heddle_hip::lane() ^ by) - (heddle_hip::lane() - own))

#define HEDDLE_VOTE(Result, name, answer)                                                       \
  inline Result name##_sync(uint64_t mask, int vote, int line = __builtin_LINE()) {             \
    const heddle_hip::Exchange all = heddle_hip::exchanged(vote != 0, heddle_hip::lane(), mask, line); \
    return answer;                                                                              \
  }                                                                                             \
  inline Result name(int vote, int line = __builtin_LINE()) { return name##_sync(0, vote, line); }
HEDDLE_VOTE(unsigned long long, __ballot, all.votes)
HEDDLE_VOTE(int, __any, all.votes != 0)
HEDDLE_VOTE(int, __all, all.votes == all.active)
/* clang-format on */

inline unsigned long long __activemask(int line = __builtin_LINE()) { return __ballot(1, line); }
inline void __syncwarp(uint64_t mask = 0, int line = __builtin_LINE()) { __ballot_sync(mask, 1, line); }
