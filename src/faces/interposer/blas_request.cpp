#include "faces/interposer/blas_request.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "cpu/host_blas.hpp"
#include "cpu/specials.hpp"
#include "faces/interposer/drop_in_call.hpp"
#include "faces/interposer/table_call.hpp"
#include "faces/interposer/transposition.hpp"

namespace heddle::interposer {
namespace {

using catalog::Entry;
using catalog::Kind;
using catalog::Parameter;

enum Layout { row_major = 101, column_major = 102 };

struct Identity {
  const Entry& entry;
  Type type;
  void* in_host_blas;
  Conventions conventions;
};

Identity identify(const preload::BlasCall& call) {
  for (const Entry& entry : catalog::entries()) {
    const auto variant = std::ranges::find(entry.variants, call.symbol.routine, &catalog::Variant::name);
    if (variant == entry.variants.end()) continue;
    const bool borrows = call.binding.target == nullptr;
    return {entry, variant->type, borrows ? detail::cpu::host_blas().find(call.symbol.symbol.name) : nullptr,
            conventions_of(call.binding.library)};
  }
  detail::fail(Status::invalid_value, call.symbol.routine, " is not in the routine table");
}

const Identity& identity_of(const preload::BlasCall& call) {
  return cached(call.binding, [&] { return identify(call); });
}

// An unknown letter gives 0, which is no code.
Index code_of(const Parameter& option, char letter) {
  const auto [first, letters] = letters_of(option);
  const std::size_t at = letters.find(static_cast<char>(letter & ~0x20));
  return at != std::string_view::npos ? first + static_cast<Index>(at) : 0;
}

}  // namespace

bool BlasRequest::can_read(const preload::BlasCall& call) {
  const Identity& identity = identity_of(call);
  const Parameter& last = identity.entry.parameters.back();
  const bool returns_complex = last.kind == Kind::result && is_complex(element_type(last, identity.type));
  return call.symbol.is_cblas || !returns_complex || !identity.conventions.has_hidden_results;
}

BlasRequest::BlasRequest(const preload::BlasCall& call)
    : call_(call), entry_(identity_of(call).entry), has_layout_(call.symbol.is_cblas && entry_.level > 1) {
  void* const* next = call.arguments;
  if (has_layout_) layout_ = *static_cast<const int*>(*next++);
  arguments_.type = identity_of(call).type;
  arguments_.first_index = 1;
  const bool in_place = entry_.name == "trmm";
  for (const Parameter& parameter : std::span(entry_.parameters).first(entry_.parameters.size() - (in_place ? 2 : 0))) {
    if (parameter.name == "info") break;
    const bool by_sub = call.symbol.is_cblas && is_complex(element_type(parameter, arguments_.type));
    const bool returned = parameter.kind == Kind::position || (parameter.kind == Kind::result && !by_sub);
    read(parameter, returned ? call.result : *next++);
  }
  if (in_place) {
    arguments_.c = arguments_.b;
    arguments_.ldc = arguments_.ldb;
  }
  if (entry_.is_solver()) {
    lapack_.emplace(entry_, arguments_, next, has_wide_integers());
    if (const Parameter* info = entry_.find("info")) member_of<flat::Array>(arguments_, *info) = lapack_->info();
  }
  if (entry_.level > 1) return;
  // Level 1 has no errors, and these do nothing unless the increment is positive.
  const bool skips = arguments_.incx <= 0 &&
                     (entry_.name.ends_with("scal") || entry_.name == "asum" || entry_.name.starts_with("iam"));
  if (arguments_.n < 0 || skips) arguments_.n = 0;
}

bool BlasRequest::has_wide_integers() const {
  return call_.symbol.is_wide || identity_of(call_).conventions.has_wide_integers;
}

void BlasRequest::read(const Parameter& parameter, void* address) {
  if (parameter.kind == Kind::number) {
    arguments_.*parameter.number() = preload::integer_at(address, has_wide_integers());
  } else if (parameter.is_indices()) {
    member_of<flat::Array>(arguments_, parameter) = {address, has_wide_integers() ? Type::f64 : Type::i32};
  } else if (parameter.kind == Kind::option) {
    arguments_.*parameter.number() = call_.symbol.is_cblas ? *static_cast<const int*>(address)
                                                           : code_of(parameter, *static_cast<const char*>(address));
  } else if (parameter.kind == Kind::scalar) {
    member_of<Scalar>(arguments_, parameter) = {address, element_type(parameter, arguments_.type)};
  } else {
    member_of<flat::Array>(arguments_, parameter) = {address, element_type(parameter, arguments_.type),
                                                     layout_ == row_major};
  }
}

int BlasRequest::first_bad() const {
  if (has_layout_ && layout_ != row_major && layout_ != column_major) return 1;
  for (const Parameter& parameter : entry_.parameters) {
    if (entry_.level > 1 && (!is_legal(entry_, parameter, arguments_) || (lapack_ && !lapack_->allows(parameter))))
      return static_cast<int>(&parameter - entry_.parameters.data()) + (has_layout_ ? 2 : 1);
  }
  if (!lapack_ || lapack_->has_enough_work()) return 0;
  // lwork follows the workspace, which follows all the parameters but info.
  return static_cast<int>(entry_.parameters.size()) + (entry_.find("info") != nullptr ? 1 : 2);
}

const Conventions& BlasRequest::conventions() const { return identity_of(call_).conventions; }

void* BlasRequest::in_host_blas() const { return identity_of(call_).in_host_blas; }

bool BlasRequest::suits_host_blas() const {
  if (entry_.name != "trsm" || arguments_.diag != flat::non_unit || value_of(arguments_.alpha) == 0.0)
    return level() == 3;
  const ConstMatrix a = stored_shape(*entry_.find("a"), arguments_);
  return arguments_.m == 0 || arguments_.n == 0 ||
         detail::cpu::has_safe_reciprocals(detail::dense(arguments_.a.data, arguments_.type, a.rows, a.cols, a.ld));
}

double BlasRequest::work() const { return catalog::work_of(entry_, arguments_); }

detail::Workload BlasRequest::workload() const {
  const bool overwrites = entry_.find("beta") != nullptr && value_of(arguments_.beta) == 0.0;
  double elements = 0;
  for (const Parameter& parameter : entry_.parameters) {
    if (!parameter.is_array()) continue;
    const ConstMatrix shape = stored_shape(parameter, arguments_);
    const double crossings = parameter.kind == Kind::output && entry_.name != "trmm" && !overwrites ? 2 : 1;
    elements += crossings * static_cast<double>(shape.rows) * static_cast<double>(shape.cols) *
                (shape.form.structure == Structure::general ? 1 : 0.5);
  }
  const ConstMatrix a = stored_shape(*entry_.find("a"), arguments_);
  const bool factors = entry_.name.ends_with('f') || entry_.name.ends_with("sv") || entry_.name == "gels";
  const int triangles = entry_.name == "trtrs" ? 1 : 2 * int{entry_.name.ends_with("trs")};
  return {.caller = detail::Caller::blas,
          .type = arguments_.type,
          .flops = work(),
          .bytes = elements * static_cast<double>(size_of(arguments_.type)),
          .is_solver = lapack_.has_value(),
          .panel_columns = factors ? std::min(a.rows, a.cols) : 0,
          .serial_bytes = triangles * static_cast<double>(a.rows) * static_cast<double>(a.cols * size_of(a.type)) / 2,
          .has_pageable = true};
}

// A row-major call is logged as the column-major one that Netlib's CBLAS would make of it.
detail::CallLine BlasRequest::line() const {
  flat::Arguments p = arguments_;
  if (layout_ == row_major) {
    p.uplo = flat::upper + flat::lower - p.uplo;
    p.side = flat::left + flat::right - p.side;
    const Index turned = entry_.refuses == 'T' ? flat::conjugate_transpose : flat::transpose;
    p.trans = p.trans == flat::no_transpose ? turned : Index{flat::no_transpose};
    if (entry_.find("m") != nullptr) std::swap(p.m, p.n);
    std::swap(p.kl, p.ku);
    if (entry_.name.starts_with("ger")) std::swap(p.incx, p.incy);
    if (entry_.name.starts_with("gemm")) {
      std::swap(p.transa, p.transb);
      std::swap(p.lda, p.ldb);
    }
  }
  detail::CallLine line = line_of(entry_, p, true);
  return entry_.name == "gemm" ? line.word("memory", "pageable") : line;
}

bool BlasRequest::ran_as_transposition() const {
  return call_.symbol.copied_bytes != 0 && copied_on_threads(arguments_, conventions());
}

void BlasRequest::run(const Handle& handle) const {
  entry_.routine->run(handle, arguments_);
  handle.stream().wait();
  // CBLAS counts from 0, and gives that for an empty vector too.
  if (call_.symbol.is_cblas && entry_.parameters.back().kind == Kind::position) {
    Index& position = *static_cast<Index*>(call_.result);
    position = std::max<Index>(position - 1, 0);
  }
}

void BlasRequest::run_in_order(const Handle& handle) const {
  const auto element = [&](const flat::Array& x, Index inc, Index i) {
    return static_cast<std::byte*>(x.data) + (inc < 0 ? i + 1 - arguments_.n : i) * inc * size_of(x.type);
  };
  flat::Arguments one = arguments_;
  one.n = 1;
  for (Index i = 0; i < arguments_.n; ++i) {
    one.x.data = element(arguments_.x, arguments_.incx, i);
    one.y.data = element(arguments_.y, arguments_.incy, i);
    entry_.routine->run(handle, one);
  }
}

}  // namespace heddle::interposer
