#include "plan/submit.hpp"
#include "routines/checker.hpp"
#include "routines/routines.hpp"

namespace heddle::detail {
namespace {

void submit_checked(Queue& queue, const Checker& check, const Transfer& call) {
  if (call.width == 0 || call.height == 0) return;
  check.pointer("the destination", call.to, Type::i8);
  check.pointer("the source", call.from, Type::i8);
  submit(queue, call);
}

}  // namespace

void transfer(Queue& queue, void* to, const void* from, std::size_t bytes) {
  submit_checked(queue, Checker("transfer"), {to, from, bytes});
}

void transfer(Queue& queue, Matrix to, ConstMatrix from) {
  const Checker check("transfer");
  const Operand target = check.operand("the destination", "its ld", to);
  const Operand source = check.operand("the source", "its ld", from);
  check.same_type("the destination", to.type, "the source", from.type);
  if (to.rows != from.rows || to.cols != from.cols) {
    check.refuse(Status::invalid_size, "the destination is ", to.rows, " by ", to.cols, ", but the source is ",
                 from.rows, " by ", from.cols);
  }
  if (to.is_transposed != from.is_transposed || target.conjugated != source.conjugated) {
    check.refuse(Status::invalid_value, "only one side is transposed or conjugated, but a transfer copies bytes");
  }
  const Matrix stored = to.is_transposed ? transposed(to) : to;
  const auto bytes = [&](Index elements) { return static_cast<std::size_t>(elements) * size_of(to.type); };
  const bool dense = to.ld == stored.rows && from.ld == stored.rows;
  submit_checked(queue, check,
                 dense ? Transfer{to.data, from.data, bytes(stored.rows * stored.cols)}
                       : Transfer{to.data, from.data, bytes(stored.rows), static_cast<std::size_t>(stored.cols),
                                  bytes(to.ld), bytes(from.ld)});
}

}  // namespace heddle::detail
