#include "cuda/discover.hpp"

namespace heddle::detail::cuda {

Discovery discover() { return {{}, "this heddle was built without CUDA (HEDDLE_CUDA=OFF)"}; }

}  // namespace heddle::detail::cuda
