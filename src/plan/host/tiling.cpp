#include "plan/host/tiling.hpp"

#include "core/chips.hpp"
#include "plan/host/reservation.hpp"
#include "plan/host/staged_copier.hpp"

namespace heddle::detail {
namespace {

// On an H100, the product of a panel this deep takes about as long as the download of an FP64 block.
constexpr Index most_depth = 6144;
// The diagonal blocks of a structured operand are whole panels, which no product can overlap.
constexpr Index most_square_depth = 4096;
// The first panel is short, so that the GPU starts early.
constexpr Index first_depth = 512;
constexpr Index least_edge = 16;

// The next smaller edge that cuts `whole` about evenly, in multiples that suit the kernels' tiles.
Index shrunk(Index edge, Index whole) {
  const Index grain = edge > 1024 ? 256 : least_edge;
  const Index even = round_up(ceil_div(whole, ceil_div(whole, edge) + 1), grain);
  return std::max(least_edge, std::min(even, round_up(edge, grain) - grain));
}

// A block of any operand. Off the diagonal of a structured one, it is a general block of what is stored.
Operand block_of(const Operand& x, Index i, Index j, Index height, Index width) {
  if (x.structure == Structure::general || i == j) return x.block(i, j, height, width);
  if (x.band.holds(i, j)) return x.plain().block(i, j, height, width);
  return x.plain().transposed().block(i, j, height, width).conjugated_if(x.structure == Structure::hermitian);
}

// The product of one panel must cover the upload of the next, so each is only a little deeper. But a panel of a
// column-major B has a short copy for each column, and those cost the bus a fifth of its rate. Such a B arrives by
// strips, which lets a product start before its panel is whole, so a few deep panels do better.
Index next_depth(Index depth, bool by_strips) {
  if (!by_strips) return depth + first_depth;
  return depth == 0 ? 2 * first_depth : 3 * depth;
}

// Where the panels of k end.
std::vector<Index> panel_ends(Index k, Index depth, bool on_grid, bool by_strips) {
  std::vector<Index> ends;
  const Index last = on_grid ? 0 : std::min({k, depth, std::max(first_depth, round_up(k / 8 * 3, first_depth))});
  for (Index end = 0, step = 0; end < k - last; ends.push_back(end)) {
    step = on_grid ? depth : std::min(depth, next_depth(step, by_strips));
    // A short remainder joins the panel before it.
    end = k - last - end <= std::min(depth, step + step / 2) ? k - last : end + step;
  }
  if (!on_grid) ends.push_back(k);
  return ends;
}

// A 16-bit result is rounded once, so its sum cannot be cut.
bool keeps_k_whole(const Level3& call) { return size_of(call.c.type) == 2; }

// The diagonal blocks of a structured operand must be whole panels.
bool needs_square_tiles(const Operand& x) { return x.structure != Structure::general; }

// For a block of x's type, whichever way it lies.
Index room_for(const Operand& x, Index rows, Index cols) {
  return std::max(compact_bytes(dense(nullptr, x.type, rows + 1, cols + 1)),
                  compact_bytes(dense(nullptr, x.type, cols + 1, rows + 1)));
}

Tiling with_buffers(Tiling t, const Level3& call, const OperandSpaces& spaces, const GpuBackend& device) {
  const auto moves = [&](const Operand& x) { return spaces.of(x) != MemorySpace::device; };
  if (needs_square_tiles(call.a)) t.height = t.depth;
  if (needs_square_tiles(call.b)) t.width = t.depth;
  const Index a = room_for(call.a, t.height, t.depth);
  const Index b = room_for(call.b, t.depth, t.width);
  const Index c = room_for(call.c, t.height, t.width);
  const bool either = call.kind == Level3::rank2k && (moves(call.a) || moves(call.b));
  t.a_bytes = moves(call.a) || either ? a : 0;
  t.b_bytes = moves(call.kind == Level3::solve ? call.c : call.b) || either ? b : 0;
  t.c_bytes = moves(call.c) ? c : 0;
  // A source whose layout differs from C's is transposed through the workspace.
  const bool transposes =
      moves(call.source) && (call.source.is_transposed != call.c.is_transposed || call.source.conjugated);
  // Residues take twice the bytes of FP64 values, so this holds those of half of each panel, and a quarter of C.
  const Index residues = real_type(call.c.type) == Type::f64 && call.math != Math::ieee ? c / 2 : 0;
  const Index for_products =
      a + b + round_up((a + b) / 8 + residues, 1024) + device.min_workspace(call.a.type, t.depth);
  t.workspace_bytes = std::max(for_products, transposes ? c : 0);
  return t;
}

// Bus traffic falls as C's block grows, so the panels' depth shrinks first. It returns false if nothing can shrink.
bool shrink(Tiling& t, const Level3& call, Index columns) {
  const Index height = needs_square_tiles(call.a) ? 0 : t.height;
  const Index width = needs_square_tiles(call.b) ? 0 : t.width;
  const Index edge = std::max(height, width);
  const Index thin = needs_square_tiles(call.a) || needs_square_tiles(call.b) ? edge / 2 : edge / 8;
  if (!keeps_k_whole(call) && t.depth > std::max(least_edge, thin)) {
    t.depth = shrunk(t.depth, call.k());
    return true;
  }
  if (edge <= least_edge) return false;
  height >= width ? t.height = shrunk(height, call.m()) : t.width = shrunk(width, columns);
  return true;
}

}  // namespace

Tiling tiling_for(const Level3& call, const OperandSpaces& spaces, const GpuBackend& device, Index columns,
                  Index bytes) {
  columns = std::min(columns, call.n());
  const Index depth = needs_square_tiles(call.a) || needs_square_tiles(call.b) ? most_square_depth : most_depth;
  Tiling t{call.m(), columns, keeps_k_whole(call) ? call.k() : std::min(call.k(), depth)};
  do {
    t = with_buffers(t, call, spaces, device);
  } while (t.bytes() > bytes && shrink(t, call, columns));
  return t;
}

Index tiling_budget(GpuBackend& device) {
  // The pool takes memory from the GPU in large pieces, so the limit is left some slack.
  return std::min(static_cast<Index>(device.properties().memory_bytes / pool_share), memory_limit(device) / 32 * 31);
}

bool goes_backwards(const Level3& call) {
  return call.is_triangular() && (call.a.band.above == 0) == (call.kind == Level3::multiply);
}

void for_each_block(const Level3& call, const Tiling& tiling, Index j, Index width,
                    const std::function<void(Index, Index)>& f) {
  const Index blocks = ceil_div(call.m(), tiling.height);
  for (Index index = 0; index < blocks; ++index) {
    const Index i = (goes_backwards(call) ? blocks - 1 - index : index) * tiling.height;
    const Index height = std::min(tiling.height, call.m() - i);
    if (call.c.band.meets(i, j, height, width)) f(i, height);
  }
}

std::vector<Term> terms_of(const Level3& call, const Tiling& tiling, Index i, Index j, Index height, Index width) {
  const bool on_grid = keeps_k_whole(call) || needs_square_tiles(call.a) || needs_square_tiles(call.b);
  return terms_of(call, panel_ends(call.k(), tiling.depth, on_grid, !call.b.is_transposed), i, j, height, width);
}

std::vector<Term> terms_of(const Level3& call, std::span<const Index> ends, Index i, Index j, Index height,
                           Index width) {
  std::vector<Term> terms;
  Coefficient beta = call.kind == Level3::solve ? call.alpha : call.beta;
  const auto add_product = [&](Coefficient alpha, const Operand& a, const Operand& b, Index first, Index end) {
    terms.push_back({Level3::product, alpha, block_of(a, i, first, height, end - first),
                     block_of(b, first, j, end - first, width), std::exchange(beta, constant(1))});
  };
  if (call.k() == 0)
    return {{Level3::product,
             {},
             dense(nullptr, call.a.type, height, 0),
             dense(nullptr, call.a.type, 0, width),
             call.beta}};

  const Operand diagonal = call.a.block(i, i, height, height);
  if (call.kind == Level3::multiply) {
    terms.push_back({Level3::multiply, call.alpha, diagonal});
    beta = constant(1);
  }
  Index first = 0;
  for (const Index end : ends) {
    if (!call.is_triangular()) {
      add_product(call.alpha, call.a, call.b, first, end);
      if (call.kind == Level3::rank2k) {
        const Matmul mirror = call.mirror();
        add_product(mirror.alpha, mirror.a, mirror.b, first, end);
      }
    } else if (first != i && call.a.band.holds(i, first)) {
      call.kind == Level3::solve ? add_product(call.alpha.gate(-1), call.a, call.c, first, end)
                                 : add_product(call.alpha, call.a, call.b, first, end);
    }
    first = end;
  }
  if (call.kind == Level3::solve)
    terms.push_back({Level3::solve, terms.empty() ? call.alpha : call.alpha.gate(1), diagonal});
  return terms;
}

}  // namespace heddle::detail
