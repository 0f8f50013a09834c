/// A stand-in for CUDA, with two GPUs that compute nothing. The linker's --wrap puts it in the runtime's place.
#pragma once

#include <cstddef>
#include <string>

namespace heddle::test::stand_in {

/// As cudaDeviceReset does, it destroys the GPU's context, streams, events and kernels' settings, and unpins memory.
void reset(int gpu);
/// Begins or ends a capture on a blocking stream that heddle is not using.
void set_capturing(bool is_capturing);
/// It is a misuse during such a capture, unless the current context is not a primary one.
void use_null_stream();
/// From now on, a GPU allows only its primary context.
void make_exclusive();
/// An address that counts as that GPU's memory.
void* memory_of(int gpu);

bool has_context(int gpu);
bool has_second_context();
std::size_t pool_bytes();
int launches();
/// The first misuse, such as that of anything which a reset had destroyed; or nothing.
std::string misuse();

}  // namespace heddle::test::stand_in
