#include "bench/cusolver.hpp"

#include <cctype>
#include <map>
#include <sstream>

#include "catalog/device_operands.hpp"

namespace heddle::command {
namespace {

const Library& cusolver() {
  static const Library library{"libcusolver.so.12", "libcusolver.so.11", "/usr/local/cuda/lib64/libcusolver.so"};
  return library;
}

void check_cusolver(int status) {
  if (status != 0) throw std::runtime_error(fmt::format("cuSOLVER reports status {}", status));
}

// The arguments after the handle, of a function and of its workspace query.
struct Signature {
  const char* name;
  const char* arguments;
  const char* query = nullptr;
};

const std::map<std::string_view, std::vector<Signature>>& signatures() {
  constexpr Signature getrf{"getrf", "m n a lda work ipiv info", "m n a lda"};
  constexpr Signature getrs{"getrs", "trans n nrhs a lda ipiv b ldb info"};
  constexpr Signature potrf{"potrf", "uplo n a lda work lwork info", "uplo n a lda"};
  constexpr Signature potrs{"potrs", "uplo n nrhs a lda b ldb info"};
  static const std::map<std::string_view, std::vector<Signature>> all{
      {"getrf", {getrf}},
      {"getrs", {getrs}},
      {"gesv", {getrf, getrs}},
      {"potrf", {potrf}},
      {"potrs", {potrs}},
      {"posv", {potrf, potrs}},
      {"potri", {{"potri", potrf.arguments, potrf.query}}},
      {"geqrf", {{"geqrf", "m n a lda tau work lwork info", "m n a lda"}}},
      {"orgqr", {{"orgqr", "m n k a lda tau work lwork info", "m n k a lda tau"}}},
      {"ormqr", {{"ormqr", "side trans m n k a lda tau c ldc work lwork info", "side trans m n k a lda tau c ldc"}}}};
  return all;
}

}  // namespace

bool CusolverCall::has(std::string_view routine) { return signatures().contains(routine); }

CusolverCall::CusolverCall(const Stream& stream, const catalog::Spec& spec, const std::vector<void*>& operands)
    : context_(stream), destroy_(cusolver().find<int(void*)>("cusolverDnDestroy")) {
  check_cusolver(cusolver().find<int(void**)>("cusolverDnCreate")(&handle_));
  check_cusolver(cusolver().find<int(void*, NativeStream)>("cusolverDnSetStream")(handle_, stream.native()));
  std::array<int, 3> version{};
  for (int part = 0; part < 3; ++part)
    check_cusolver(cusolver().find<int(int, int*)>("cusolverGetProperty")(part, &version.at(part)));
  name_ = fmt::format("cuSOLVER {}.{}.{}", version[0], version[1], version[2]);

  const auto allocate = [&](Index bytes) {
    return reinterpret_cast<Index>(workspaces_.emplace_back(stream.device(), bytes).data());
  };
  // These stand for the arguments that the routine lacks.
  std::map<std::string_view, Index> values{{"m", spec.numbers.n}, {"trans", 0}, {"info", allocate(sizeof(int))}};
  auto operand = operands.begin();
  for (const catalog::Parameter& p : spec.entry->parameters) {
    const Index value = p.is_number() ? spec.numbers.*p.number() : reinterpret_cast<Index>(*operand++);
    values[p.name] = p.kind == catalog::Kind::option ? catalog::cublas_option(value) : value;
  }
  const auto words_for = [&](const char* names) {
    catalog::ArgumentList words;
    words.add(handle_);
    std::istringstream list(names);
    for (std::string name; list >> name;) words.add(values.at(name));
    return words;
  };
  for (const Signature& step : signatures().at(spec.entry->name)) {
    // The complex forms of orgqr and ormqr have names of their own.
    const std::string_view name = step.name == spec.entry->name ? spec.variant.name.substr(1) : step.name;
    const std::string function = fmt::format("cusolverDn{:c}{}", std::toupper(spec.variant.name[0]), name);
    if (int length = 0; step.query != nullptr) {
      catalog::ArgumentList query = words_for(step.query);
      query.add(&length);
      check_cusolver(query.call<int>(cusolver().find<void>(function + "_bufferSize")));
      values["lwork"] = length;
      values["work"] = allocate(length * size_of(spec.variant.type));
    }
    steps_.push_back({cusolver().find<void>(function), words_for(step.arguments)});
  }
}

CusolverCall::~CusolverCall() {
  static_cast<void>(context_.handle());
  destroy_(handle_);
}

std::string_view CusolverCall::operator()() const {
  static_cast<void>(context_.handle());
  for (const Step& step : steps_) check_cusolver(step.words.call<int>(step.function));
  return name_;
}

}  // namespace heddle::command
