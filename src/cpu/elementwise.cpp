// Loops over the portable element-wise kernels.

#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "kernels/combine.hpp"
#include "kernels/level2.hpp"
#include "kernels/rotation.hpp"

namespace heddle::detail::cpu {
namespace {

// For operands with no mirror image, whose rows then need no tests.
template <class T>
void combine_plain(const Combiner<T>& combiner, const Combine& call, Index item, RowRange rows, Index j) {
  static constexpr T unread{};
  const auto column = [&](const Operand& x, bool is_read) {
    return is_read ? std::pair<const T*, Index>(&x.item(item).at<T>(0, j), x.row_stride) : std::pair(&unread, Index{0});
  };
  const auto a = column(call.a, combiner.reads_a());
  const auto b = column(call.b, combiner.reads_b());
  T* c = &call.c.item(item).at<T>(0, j);
  combiner.with_rule(
      [=, step = call.c.row_stride, a_conjugated = call.a.conjugated, b_conjugated = call.b.conjugated](auto rule) {
        for (Index i = rows.first; i < rows.end; ++i) {
          c[i * step] = rule(conjugate_if(a_conjugated, widen(a.first[i * a.second])),
                             conjugate_if(b_conjugated, widen(b.first[i * b.second])));
        }
      });
}

}  // namespace

void run(const PairMap& call) {
  with_blas_type(call.x.type, [&]<class T>(T) {
    for_ranges(call.batch, 1, call.x.rows, [&](Index item, Index, Index) { PairMapper<T>(call, item).apply(0, 1); });
  });
}

void run(const Combine& call) {
  const bool has_mirror = call.a.mirrored() || call.c.mirrored();
  with_type(call.c.type, [&]<class T>(T) {
    for_ranges(call.batch, call.c.cols, call.c.rows, [&](Index item, Index first, Index end) {
      const Combiner<T> combiner(call, item);
      for (Index j = first; j < end && !combiner.is_noop(); ++j) {
        const auto [top, bottom] = stored_rows(call.c, j);
        if (has_mirror) {
          for (Index i = top; i < bottom; ++i) combiner.store(i, j, combiner.value(i, j, combiner.load(i, j)));
        } else {
          combine_plain(combiner, call, item, {top, bottom}, j);
        }
      }
    });
  });
}

void run(const MakeRotation& call) {
  with_blas_type(call.values[0].type, [&]<class T>(T) {
    for (Index item = 0; item < call.batch; ++item) make_rotation<T>(call, item);
  });
}

}  // namespace heddle::detail::cpu
