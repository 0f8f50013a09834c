// The kernels that pass over a matrix once, run by the simulator.

#include "exact.hpp"
#include "gpu/kernels.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::gpu {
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

TEST_P(SimulatedStreaming, MultipliesAVectorByADenseMatrix) {
  for (const Index cols : {1024, 1055, 1100}) {
    ExactOperands draw(GetParam(), cols);
    const Matvec call{constant(2), draw.matrix(45, cols), draw.matrix(cols, 1), draw.scalar(), draw.matrix(45, 1)};
    EXPECT_TRUE(draw.agrees({call}, [&] { launch_dense_matvec(call, gpu.target()); })) << cols;
  }
}

TEST_P(SimulatedStreaming, UpdatesEveryStructure) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    ExactOperands draw(GetParam(), seed);
    const Index n = 1 + draw.below(600);
    const Operand x = draw.matrix(n, 1);
    const Operand y = draw.matrix(n, 1);
    const Operand a = seed % 2 == 0 ? draw.matrix(n, n) : draw.matrix(n, n, draw.triangle(), draw.mirror());
    const RankUpdate call{constant(2), x, y.conjugated_if(a.structure == Structure::hermitian), a, seed % 2 == 1};
    EXPECT_TRUE(draw.agrees({call}, [&] { run(call, gpu.target()); })) << "seed " << seed;
  }
}

// The solve of a product gives its integers back, so that is exact too.
TEST_P(SimulatedStreaming, MultipliesAndSolvesByATriangle) {
  const BareGpu smallest(chip_model("sm_89"));
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    ExactOperands draw(GetParam(), seed);
    const bool solves = seed % 2 == 0;
    const Index n = seed < 2 ? triangle_edge(GetParam(), solves) : 1 + draw.below(triangle_edge(GetParam(), solves));
    const Index cols = 1 + draw.below(40);
    Operand a = draw.matrix(n, n, draw.triangle(), Structure::triangular);
    a.unit_diagonal = draw.flip();
    with_blas_type(GetParam(), [&]<class T>(T) {
      for (Index i = 0; i < n; ++i) a.at<T>(i, i) = value_of<T>(constant(a.unit_diagonal ? NAN : 2 - 3 * (i % 2)));
    });
    a = (draw.flip() ? a : a.transposed()).conjugated_if(draw.flip());
    Operand input = draw.in_any_form(n, cols);
    input.conjugated = false;
    const Operand b = draw.matrix(n, cols);
    const auto column = [&](const Operand& matrix, Index j) { return matrix.block(0, j, n, 1); };
    std::vector<Step> product;
    product.reserve(cols);
    for (Index j = 0; j < cols; ++j)
      product.emplace_back(Matvec{constant(1), a, column(input, j), constant(solves ? 0 : 1), column(b, j)});
    if (solves) {
      for (const Step& step : product) cpu::CpuExecutor().run(step);
      product = {Combine{.alpha = constant(1), .a = input, .c = b}};
    }
    const TriangleBlock call{solves, constant(1), a, b, 1, solves ? Operand{} : input};
    EXPECT_TRUE(draw.agrees(product, [&] { run(call, smallest.target()); })) << "seed " << seed;
  }
}

}  // namespace
}  // namespace heddle::detail::gpu
