#include "soak/random_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "catalog/random.hpp"
#include "catalog/reference.hpp"
#include "oracle/routines.hpp"

namespace heddle::command {
namespace {

using namespace catalog;
using oracle::Home;

std::string names_of(std::span<const Home> homes) {
  std::vector<const char*> names;
  for (const Home home : homes)
    names.push_back(std::array{"device", "pinned", "pageable", "shared"}.at(static_cast<int>(home)));
  return fmt::format("memory={}", fmt::join(names, ","));
}

class TableCall final : public RandomCall {
 public:
  TableCall(const Spec& spec, const Convention& convention, const Stream& copier, void* reference)
      : problem_(spec), device_operands_(problem_, copier, convention), reference_(reference) {}

  int start(const CCaller& caller) override { return caller.start(problem_.spec, device_operands_); }

  [[nodiscard]] oracle::Verdict check() const override {
    return Reference(problem_, reference_).judge(device_operands_.download());
  }

  [[nodiscard]] std::string describe() const override {
    const Convention& convention = device_operands_.convention();
    const auto arrays = std::ranges::count_if(problem_.spec.entry->parameters, &Parameter::is_array);
    return fmt::format("{} {} as heddle_{} in {} pointer mode", problem_.describe(),
                       names_of(std::span(convention.homes).first(arrays)), name_of(problem_.spec, convention.batching),
                       convention.pointer_mode == PointerMode::host ? "host" : "device");
  }

 private:
  Problem problem_;
  DeviceOperands device_operands_;
  void* reference_;
};

// A random matrix on the host, and a copy of it in its home.
struct Stored {
  Stored(const Stream& copier, Home home, ConstMatrix shape, std::uint64_t seed)
      : view(shape),
        values(shape.type, shape.ld * (shape.is_transposed ? shape.rows : shape.cols)),
        copy(oracle::buffer_in(home, copier.device(), values.bytes())) {
    values.randomise(seed);
    view.data = values.data();
    transfer(copier, copy.data(), values.data(), values.bytes());
  }

  [[nodiscard]] heddle_transpose transpose() const { return view.is_transposed ? HEDDLE_TRANS : HEDDLE_NO_TRANS; }

  ConstMatrix view;
  oracle::Array values;
  Buffer<std::byte> copy;
};

// gemm in any type, and at sizes where a reference BLAS would take too long.
class ProductCall final : public RandomCall {
 public:
  ProductCall(const std::array<ConstMatrix, 3>& shapes, double beta, const std::array<Home, 5>& homes,
              const Stream& copier, std::uint64_t seed)
      : copier_(copier),
        homes_{homes[0], homes[1], homes[2]},
        beta_(beta),
        seed_(seed),
        a_(copier, homes[0], shapes[0], seed),
        b_(copier, homes[1], shapes[1], seed + 1),
        c_(copier, homes[2], shapes[2], seed + 2) {}

  int start(const CCaller& caller) override {
    oracle::Array scalars(oracle::scalar_type(a_.view.type), 2);
    scalars.set(0, alpha);
    scalars.set(1, beta_);
    heddle_handle_set_pointer_mode(caller.handle(), HEDDLE_POINTER_HOST);
    return heddle_gemm_mixed(caller.handle(), a_.transpose(), b_.transpose(), c_.view.rows, c_.view.cols, a_.view.cols,
                             static_cast<heddle_type>(a_.view.type), static_cast<heddle_type>(c_.view.type),
                             scalars.data(), a_.copy.data(), a_.view.ld, 0, b_.copy.data(), b_.view.ld, 0,
                             scalars.data() + size_of(scalars.type()), c_.copy.data(), c_.view.ld, 0, 1);
  }

  [[nodiscard]] oracle::Verdict check() const override {
    constexpr double multiply_adds = 0x1p24;
    oracle::Array result(c_.values.type(), c_.values.size());
    transfer(copier_, result.data(), c_.copy.data(), result.bytes());
    ConstMatrix after = c_.view;
    after.data = result.data();
    oracle::Verdict verdict = oracle::check_gemm(alpha, a_.view, b_.view, beta_, c_.view, after, multiply_adds);
    const Index size = size_of(after.type);
    for (Index j = 0; j < after.cols; ++j) {
      const Index padding = (j * after.ld + after.rows) * size;
      if (std::memcmp(result.data() + padding, c_.values.data() + padding, (after.ld - after.rows) * size) != 0)
        verdict.condemn("C's padding was written");
    }
    return verdict;
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("gemm_{} {}{} m={} n={} k={} lda={} ldb={} ldc={} beta={} seed={} {}", name_of(a_.view.type),
                       letter_of(a_.transpose()), letter_of(b_.transpose()), c_.view.rows, c_.view.cols, a_.view.cols,
                       a_.view.ld, b_.view.ld, c_.view.ld, beta_, seed_, names_of(homes_));
  }

 private:
  static constexpr double alpha = -1;

  Stream copier_;
  std::array<Home, 3> homes_;
  double beta_;
  std::uint64_t seed_;
  Stored a_;
  Stored b_;
  Stored c_;
};

}  // namespace

std::unique_ptr<RandomCall> CallGenerator::next() { return below(3) == 0 ? product() : from_table(); }

// Each doubling is as likely as any other.
Index CallGenerator::size_up_to(Index most) {
  const double share = std::uniform_real_distribution<>()(random_);
  return std::lround(std::pow(static_cast<double>(std::max<Index>(most, 1)), share));
}

// Half of the calls have all their operands on the device, and a quarter all in one kind of memory.
std::array<Home, 5> CallGenerator::homes() {
  constexpr Index kinds = 4;
  std::array<Home, 5> all{};
  if (below(2) == 0) return all;
  for (Home& home : all) home = static_cast<Home>(below(kinds));
  if (below(2) == 0) all.fill(all[0]);
  return all;
}

std::unique_ptr<RandomCall> CallGenerator::from_table() {
  // The reference is a plain loop, so its time sets these.
  const std::array<Index, 4> limits{64 * largest_, std::min<Index>(largest_, 1024), std::min<Index>(largest_, 384),
                                    std::min<Index>(largest_, 768)};
  const auto level = static_cast<int>(1 + below(solver_level));
  const auto routines = routines_of(level);
  const auto& [entry, variant] = routines[below(std::ssize(routines))];
  Spec spec = random_spec(*entry, variant, random_(), 0, 1 + size_up_to(limits.at(level - 1)));

  Convention convention{.batching = below(4) == 0 ? static_cast<Convention::Batching>(1 + below(2)) : Convention::plain,
                        .pointer_mode = below(4) == 0 ? PointerMode::device : PointerMode::host};
  // What the device reads as a scalar, or finds through an array of addresses, cannot be pageable.
  const bool has_scalar_arrays = entry->name.starts_with("rotm") || entry->name == "rotg";
  if (convention.batching != Convention::by_pointers && !has_scalar_arrays) convention.homes = homes();
  spec.batch = convention.batching == Convention::plain ? 1 : 1 + below(3);
  return std::make_unique<TableCall>(spec, convention, copier_, reference_);
}

std::unique_ptr<RandomCall> CallGenerator::product() {
  constexpr Index types = 8;
  const auto type = static_cast<Type>(below(types));
  // Only a product that is large all round takes the packed emulations.
  const bool is_large = below(32) == 0;
  const Index multiple = below(2) == 0 ? 16 : 1;
  const auto edge = [&] {
    const Index size = is_large ? largest_ - below(largest_ / 2 + 1) : size_up_to(largest_);
    return size > multiple ? size / multiple * multiple : size;
  };
  const auto shape = [&](Type of, Index rows, Index cols, bool is_transposed) {
    return ConstMatrix{nullptr, of, rows, cols, (is_transposed ? cols : rows) + multiple * below(2), is_transposed};
  };
  const std::array size{edge(), edge(), edge()};
  const std::array shapes{shape(type, size[0], size[2], below(2) == 0), shape(type, size[2], size[1], below(2) == 0),
                          shape(type == Type::i8 ? Type::i32 : type, size[0], size[1], false)};
  const auto beta = static_cast<double>(below(3));
  const std::array<Home, 5> operand_homes = homes();
  return std::make_unique<ProductCall>(shapes, beta, operand_homes, copier_, random_());
}

}  // namespace heddle::command
