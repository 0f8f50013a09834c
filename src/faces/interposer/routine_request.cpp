#include "faces/interposer/routine_request.hpp"

#include <heddle/memory.hpp>

#include "faces/interposer/handle_settings.hpp"
#include "faces/interposer/table_call.hpp"

namespace heddle::interposer {
namespace {

using catalog::Kind;
using catalog::Parameter;

// cuBLAS counts each option from 0, in BLAS's order, but has the lower triangle first.
Index code_of(const Parameter& option, Index value) {
  const Index first = letters_of(option).first;
  return first + (first == flat::upper ? 1 - value : value);
}

void read_argument(flat::Arguments& arguments, const Parameter& parameter, preload::VendorRoutine::Value value,
                   bool is_wide) {
  const Type type = parameter.name == "ipiv" && is_wide ? Type::f64 : element_type(parameter, arguments.type);
  if (parameter.is_number()) {
    arguments.*parameter.number() = parameter.kind == Kind::option ? code_of(parameter, value.number) : value.number;
  } else if (parameter.kind == Kind::scalar) {
    member_of<Scalar>(arguments, parameter) = {value.address, type};
  } else {
    member_of<flat::Array>(arguments, parameter) = {value.address, type};
  }
}

const Parameter& output_of(const catalog::Entry& entry) {
  return *std::ranges::find(entry.parameters, Kind::output, &Parameter::kind);
}

}  // namespace

detail::Workload RoutineRequest::workload() const {
  const ConstMatrix a = stored_shape(*entry->find("a"), arguments);
  const ConstMatrix written = stored_shape(output_of(*entry), arguments);
  return {.type = arguments.type,
          .m = written.rows,
          .n = written.cols,
          .k = std::min(a.rows, a.cols),
          .flops = work_of(*entry, arguments),
          .is_solver = entry->is_solver(),
          .may_emulate = true,
          .is_triangular = true};
}

const void* RoutineRequest::output() const { return member_of<flat::Array>(arguments, output_of(*entry)).data; }

detail::CallLine RoutineRequest::line() const {
  const bool has_beta = entry->find("beta") == nullptr || arguments.beta.address() != nullptr;
  return line_of(*entry, arguments,
                 pointer_mode == PointerMode::host && arguments.alpha.address() != nullptr && has_beta);
}

void RoutineRequest::run(const Handle& handle, bool& has_written) const {
  // cuSOLVER writes its info in every call.
  if (entry->is_solver() && entry->find("info") == nullptr) fill_async(handle.stream(), info, {}, sizeof(i32));
  entry->routine->run(handle, arguments);
  has_written = true;
}

std::optional<RoutineRequest> read(const preload::CublasCall<preload::VendorRoutine>& call) {
  const preload::VendorRoutine& given = call.arguments;
  RoutineRequest r;
  r.entry = &*std::ranges::find(catalog::entries(), given.routine, &catalog::Entry::name);
  r.info = given.info;
  Reader reader;
  r.arguments.type = reader.type(given.type);
  if (std::ranges::count(r.entry->variants, r.arguments.type, &catalog::Variant::type) == 0) return std::nullopt;
  const auto* value = given.values.data();
  for (const Parameter& parameter : r.entry->parameters) {
    read_argument(r.arguments, parameter, *value++, given.is_wide);
    if (!is_legal(*r.entry, parameter, r.arguments)) return std::nullopt;
  }
  const Getters& get = getters_of(call.binding);
  r.entry->is_solver() ? reader.read_cusolver_handle(get, given.handle, r)
                       : reader.read_cublas_handle(get, given.handle, r);
  // heddle's LU has no form without pivots in the routine table.
  if (r.entry->find("ipiv") != nullptr && r.arguments.x.data == nullptr) r.is_ordinary = false;
  if (r.entry->name == "orgqr" && (r.arguments.n > r.arguments.m || r.arguments.k > r.arguments.n)) return std::nullopt;
  return reader.has_failed() ? std::nullopt : std::optional(r);
}

}  // namespace heddle::interposer
