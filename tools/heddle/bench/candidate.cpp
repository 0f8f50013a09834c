#include "bench/candidate.hpp"

#include <heddle/heddle.hpp>
#include <stdexcept>

#include "bench/routine.hpp"

namespace heddle::command {

Candidate heddle_candidate(const Case& c, Device device, Math math) {
  return {device, c, [=](const Stream& stream) -> Caller {
            Handle handle(stream);
            handle.set_math(math);
            return [=, run = routine_of(c).run](const Arrays& arrays) {
              run(handle, c, arrays);
              return last_kernel();
            };
          }};
}

Candidate prepared_candidate(const Case& c, Device device, Math math) {
  return {device, c, [=](const Stream& stream) -> Caller {
            Handle handle(stream);
            handle.set_math(math);
            return [=, b = std::optional<Prepared>(),
                    name = std::string()](const Arrays& arrays) mutable -> std::string_view {
              const GemmItem x = product_of(c, arrays);
              if (!b) b = Prepared(handle, Side::right, x.b);
              gemm(handle, x.alpha, x.a, *b, x.beta, x.c);
              return name.assign(last_kernel()).append("+prepared");
            };
          }};
}

Candidate memcpy_candidate(const Case& c, Device device) {
  if (c.is_product()) throw std::invalid_argument("--vs memcpy is for vector routines; for gemm use cublas or host");
  return {device, {.routine = "copy", .type = c.type, .n = c.n}, [=](const Stream& stream) -> Caller {
            return [=](const Arrays& arrays) {
              transfer_async(stream, arrays.output, arrays.first, c.n * size_of(c.type));
              return "memcpy";
            };
          }};
}

}  // namespace heddle::command
