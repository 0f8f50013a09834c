// The routines that find a rotation. They run where the pointer mode says that the values are.

#include <array>

#include "kernels/rotation.hpp"
#include "plan/allocations.hpp"
#include "routines/call.hpp"

namespace heddle {

using namespace detail;

namespace {

constexpr std::string_view on_host = "cpu.general";

// Whether these are host values that would pass every check.
template <class View>
bool is_plain(const View& x, Type type, Index size = 1) {
  if (x.type != type || x.size != size || x.inc != 1 || x.batch.count != 1 || x.batch.by_pointers) return false;
  if (x.data == nullptr || !is_aligned(x.data, type)) return false;
  const Allocation* own = allocation_at(x.data);
  return own == nullptr ||
         (own->on_host && own->holds(static_cast<const std::byte*>(x.data) + size * size_of(type) - 1));
}

// One rotation is less work than a descriptor, so plain host values get none.
void make_at_once(bool modified, Type type, const std::array<void*, 5>& values) {
  with_blas_type(type, [&]<class T>(T) { make_rotation_at<T>(modified, [&](int which) { return values[which]; }, 1); });
  note_kernel(on_host);
}

void submit(const Call& call, bool modified, std::initializer_list<const Argument*> values) {
  if (call.batch() == 0) return;
  MakeRotation step{.modified = modified, .batch = call.batch()};
  Operand* next = step.values;
  for (const Argument* value : values) {
    call.shape(*value, next == &step.values[4] ? 5 : 1, 1, "a rotation");
    call.require(value->batch.count == call.batch(), Status::invalid_size, value->name,
                 " must be batched as the rest are");
    call.uses_in_pointer_mode(*value);
    *next++ = *value;
  }
  if (call.pointer_mode() == PointerMode::device) return call.run(step);
  with_blas_type(step.values[0].type, [&]<class T>(T) {
    for (Index item = 0; item < step.batch; ++item) make_rotation<T>(step, item);
  });
  note_kernel(on_host);
}

}  // namespace

void rotg(const Handle& handle, Slot a, Slot b, Slot c, Slot s) {
  const Type type = a.view.type;
  if (handle.pointer_mode() == PointerMode::host && type >= Type::f32 && type <= Type::c64 && is_plain(a.view, type) &&
      is_plain(b.view, type) && is_plain(c.view, real_type(type)) && is_plain(s.view, type)) {
    return make_at_once(false, type, {a.view.data, b.view.data, c.view.data, s.view.data});
  }
  Call call("rotg", handle);
  const Argument first = call.vector("a", a.view);
  const Argument second = call.vector("b", b.view);
  const Argument cosine = call.vector("c", c.view);
  const Argument sine = call.vector("s", s.view);
  call.blas_type(first, {&second, &sine});
  call.require(cosine.type == real_type(type), Status::invalid_value, "c must be ", real_type(type));
  submit(call, false, {&first, &second, &cosine, &sine});
}

void rotmg(const Handle& handle, Slot d1, Slot d2, Slot x1, ConstVector y1, Vector param) {
  const Type type = param.type;
  if (handle.pointer_mode() == PointerMode::host && (type == Type::f32 || type == Type::f64) &&
      is_plain(d1.view, type) && is_plain(d2.view, type) && is_plain(x1.view, type) && is_plain(y1, type) &&
      is_plain(param, type, 5)) {
    return make_at_once(true, type, {d1.view.data, d2.view.data, x1.view.data, const_cast<void*>(y1.data), param.data});
  }
  Call call("rotmg", handle);
  const Argument v[] = {call.vector("d1", d1.view), call.vector("d2", d2.view), call.vector("x1", x1.view),
                        call.vector("y1", y1), call.distinct_vector("param", param)};
  call.blas_type(v[0], {&v[1], &v[2], &v[3], &v[4]});
  call.real(v[0]);
  submit(call, true, {&v[0], &v[1], &v[2], &v[3], &v[4]});
}

}  // namespace heddle
