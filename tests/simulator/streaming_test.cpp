// The kernels that pass over a matrix once, run by the simulator.

#include "cuda/kernels.hpp"
#include "exact.hpp"

namespace heddle::detail::cuda {
namespace {

class SimulatedStreaming : public testing::TestWithParam<Type> {
 protected:
  BareGpu gpu{chip_model("sm_80")};
};
INSTANTIATE_TEST_SUITE_P(, SimulatedStreaming, blas_types, name_of_type);

TEST_P(SimulatedStreaming, CombinesEveryLayoutAndStructure) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    ExactOperands draw(GetParam(), seed);
    const Index rows = 1 + draw.below(230);
    const Index cols = seed % 4 < 2 ? 1 + draw.below(100) : rows;
    Combine call{draw.scalar(), draw.in_any_form(rows, cols), draw.scalar(), draw.in_any_form(rows, cols)};
    if (seed % 4 == 1) {
      call.multiply = true;
      call.b.data = draw.matrix(std::max(rows, cols), 1).data;
      call.b.row_stride = draw.below(2);
      call.b.col_stride = 1 - call.b.row_stride;
    }
    if (seed % 4 == 2) call.a = draw.matrix(rows, rows, draw.triangle(), draw.mirror());
    if (seed % 8 == 2) call.a = call.a.transposed();
    call.c = seed % 4 == 3 ? draw.matrix(rows, rows, draw.triangle(), draw.mirror()) : draw.matrix(rows, cols);
    EXPECT_TRUE(draw.agrees({call}, [&] { run(call, gpu.target()); })) << "seed " << seed;
  }
}

TEST_P(SimulatedStreaming, MultipliesAVectorByEveryStructure) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    ExactOperands draw(GetParam(), seed);
    const Index n = 1 + draw.below(420);
    Band band = draw.triangle();
    if (seed % 8 >= 4)
      band = {std::min(band.below, draw.below(1 + n / 3)), std::min(band.above, draw.below(1 + n / 3))};
    Operand a = draw.matrix(n, 1 + draw.below(300),
                            seed % 8 == 4 ? Band{draw.below(1 + n / 3), draw.below(1 + n / 3)} : Band{});
    if (seed % 4 == 1) a = draw.matrix(n, n, band, Structure::triangular), a.unit_diagonal = draw.flip();
    if (seed % 4 >= 2) a = draw.matrix(n, n, band, draw.mirror());
    a = (draw.flip() ? a : a.transposed()).conjugated_if(draw.flip());
    const Matvec call{constant(2), a, draw.matrix(a.cols, 1), draw.scalar(), draw.matrix(a.rows, 1)};
    EXPECT_TRUE(draw.agrees({call}, [&] { run(call, gpu.target()); })) << "seed " << seed;
    gpu.wait();
  }
}

}  // namespace
}  // namespace heddle::detail::cuda
