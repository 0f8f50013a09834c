#include "support/random_program.hpp"

#include <bitset>
#include <cmath>
#include <optional>
#include <random>
#include <thread>

#include "oracle/array.hpp"

namespace heddle::test {
namespace {

// Each pool is a square matrix, so that its blocks interleave.
constexpr Index pool_edge = 80;
constexpr Index pool_size = pool_edge * pool_edge;
constexpr int most_snapshots = 48;
constexpr std::size_t snapshot_bytes = 2048;

using Elements = std::bitset<pool_size>;

struct Pool {
  Type type;
  std::byte* data = nullptr;
  int stream = 1;  // The one that used it last.

  [[nodiscard]] std::size_t bytes() const { return pool_size * size_of(type); }
  [[nodiscard]] std::byte* at(Index element) const { return data + element * size_of(type); }
  [[nodiscard]] bool is_blas() const { return size_of(type) >= 4 && !is_integer(type); }
};

class Program {
 public:
  Program(Stage& stage, std::uint64_t seed) : stage_(stage), random_(seed) {
    for (const Type type : {Type::f64, Type::i32, one_of({Type::f32, Type::f16, Type::c32, Type::c64, Type::f64})}) {
      pool_ = &pools_.emplace_back(Pool{type});
      pool_->data = static_cast<std::byte*>(allocate(stream().device(), pool_->bytes(), 1, Memory::device));
      refresh();
    }
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    for (const Pool& pool : pools_) detail::deallocate_quietly(pool.data);
  }

  void step() {
    if (chance(4)) pool_ = &pools_[below(std::ssize(pools_))];
    mode_ = chance(4) ? PointerMode::device : PointerMode::host;
    if (!chance(12)) return small_call();
    switch (below(10)) {
      case 0: return move_pool();
      case 1: return snapshot();
      case 2: return replace_pool();
      case 3: return copy_within();
      case 4: return unmergeable_call();
      case 5: return batch();
      case 6: return grouped();
      case 7: return void(stream().done());
      case 8: return std::this_thread::sleep_for(std::chrono::microseconds(below(100)));
      default: return chance(2) ? refresh() : move_pool();
    }
  }

  Trace finish() {
    Index finite = 0;
    for (Pool& pool : pools_) {
      pool_ = &pool;
      oracle::Array values(pool.type, pool_size);
      transfer(stream(), values.data(), pool.data, pool.bytes());
      trace_.bytes.insert(trace_.bytes.end(), values.data(), values.data() + values.bytes());
      for (Index e = 0; e < pool_size && !is_integer(pool.type); ++e)
        finite += std::isfinite(values.get(e).real()) ? 1 : 0;
    }
    trace_.bytes.insert(trace_.bytes.end(), snapshots_.data(), snapshots_.data() + snapshots_taken_ * snapshot_bytes);
    trace_.finite_share = static_cast<double>(finite) / (2 * pool_size);
    return trace_;
  }

 private:
  Index below(Index count) { return static_cast<Index>(random_() % count); }
  bool chance(Index one_in) { return below(one_in) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  Handle& handle() { return stage_.handle(pool_->stream, mode_); }
  Stream stream() { return handle().stream(); }
  void note() { trace_.merged_calls += last_kernel() == "merged" ? 1 : 0; }

  // Marks the elements as the current call's. An output keeps clear of the rest, and they of it.
  bool claim(Index first, Index height, Index width, Index ld, bool output) {
    if (first + (width - 1) * ld + height > pool_size) return false;
    Elements wanted;
    for (Index e = 0; e < height * width; ++e) wanted.set(first + e % height + e / height * ld);
    if ((wanted & (output ? read_ | written_ : written_)).any()) return false;
    (output ? written_ : read_) |= wanted;
    return true;
  }
  void begin_call() { read_ = written_ = {}; }

  // Starts are coarse, so that operands often coincide or abut.
  Index start() { return chance(2) ? below(pool_size) : below(10) * 8 + below(10) * 8 * pool_edge; }

  Matrix any_matrix(Index rows, Index cols, bool output = false) {
    for (;;) {
      const bool flipped = chance(output ? 8 : 2);
      const Index height = flipped ? cols : rows;
      const Index ld = chance(2) ? height : std::max(height, pool_edge);
      const Index first = start();
      if (!claim(first, height, flipped ? rows : cols, ld, output)) continue;
      return {pool_->at(first), pool_->type, rows, cols, ld, flipped, !output && chance(4)};
    }
  }

  Vector any_vector(Index size, bool output = false) {
    for (;;) {
      const auto inc = one_of<Index>({1, 1, 1, 2, -1, -3, pool_edge});
      const Index first = start();
      if (claim(first, 1, size, std::abs(inc), output)) return {pool_->at(first), pool_->type, size, inc};
    }
  }

  // In device mode it is often an element that an earlier call wrote.
  Scalar any_scalar(double scale = 1, std::optional<Type> type = {}) {
    if (mode_ == PointerMode::device && chance(2) && type.value_or(pool_->type) == pool_->type) {
      const Index at = (static_cast<const std::byte*>(recent_) - pool_->data) / size_of(pool_->type);
      const bool usable = recent_pool_ == pool_ && claim(at, 1, 1, 1, false);
      return {usable ? pool_->at(at) : any_vector(1).data, pool_->type};
    }
    return one_of({0, 1, 1, -1, 1, -1}) * (is_integer(pool_->type) ? 1 : scale);
  }

  void remember(const void* output) {
    recent_ = output;
    recent_pool_ = pool_;
  }

  GemmItem product_into(const Matrix& c, Index most_k = 20) {
    const Index k = 1 + below(most_k);
    const Matrix a = any_matrix(c.rows, k);
    const Matrix b = any_matrix(k, c.cols);
    const Scalar alpha = any_scalar(0.5 / std::sqrt(k));
    const GemmItem item{alpha, a, b, any_scalar(), c};
    remember(c.data);
    return item;
  }

  Matrix any_output() {
    begin_call();
    const Index most = chance(8) ? 36 : 12;
    const Index rows = 1 + below(most);
    return any_matrix(rows, 1 + below(most), true);
  }

  void multiply(const GemmItem& item) {
    gemm(handle(), item.alpha, item.a, item.b, item.beta, item.c);
    note();
  }

  void small_call() {
    const Index repeats = chance(4) ? 1 + below(20) : 1;
    if (chance(2)) {
      const Matrix c = any_output();
      for (Index repeat = 0; repeat < repeats; ++repeat) multiply(product_into(c));
      return;
    }
    begin_call();
    const Vector y = any_vector(1 + below(40), true);
    for (Index repeat = 0; repeat < repeats / 2 + 1; ++repeat) update(y);
  }

  void update(const Vector& y) {
    const Elements output = written_;
    read_ = {};
    const Index kind = below(pool_->is_blas() ? 8 : 4);
    const Vector x = kind == 2 && chance(4) ? y : any_vector(kind == 4 ? 1 + below(20) : y.size, kind > 4);
    const Scalar alpha = any_scalar(0.5);
    const Scalar beta = any_scalar();
    if (kind == 0) scal(handle(), chance(4) ? alpha : Scalar(-1), y);
    if (kind == 1) copy(handle(), x, y);
    if (kind == 2) axpy(handle(), alpha, x, y);
    if (kind == 3) axpby(handle(), alpha, x, beta, y);
    if (kind == 4) gemv(handle(), alpha, any_matrix(y.size, x.size), x, beta, y);
    if (kind == 5) swap(handle(), x, y);
    if (kind == 6 || (kind == 7 && is_complex(y.type))) rot(handle(), x, y, 0.6, alpha);
    if (kind == 7 && !is_complex(y.type)) rotm(handle(), x, y, rotation());
    note();
    remember(y.data);
    written_ = output;
  }

  ConstVector rotation() {
    if (mode_ == PointerMode::device) return any_vector(5);
    rotation_ = oracle::Array(pool_->type, 5);
    rotation_.randomise(random_());
    rotation_.set(0, one_of({-1, 0, 1}));
    return {rotation_.data(), pool_->type, 5};
  }

  void unmergeable_call() {
    if (!pool_->is_blas() || chance(2)) return multiply(product_into(any_matrix_alone(2), 600));
    begin_call();
    const Vector result = any_vector(1, true);
    const Vector x = any_vector(3);
    dot(stage_.handle(pool_->stream, PointerMode::device), x, any_vector(3), result);
    remember(result.data);
  }

  Matrix any_matrix_alone(Index edge) {
    begin_call();
    return any_matrix(edge, edge, true);
  }

  void batch() {
    std::optional<BatchScope> scope;
    if (stage_.merging()) scope.emplace(handle());
    for (Index call = below(12); call > 0; --call) chance(8) ? move_pool() : small_call();
  }

  void grouped() {
    std::vector<GemmItem> items;
    for (Index item = below(12); item > 0; --item) items.push_back(product_into(any_output()));
    if (stage_.merging()) return gemm_grouped(handle(), items);
    for (const GemmItem& item : items) multiply(item);
  }

  // Hands the pool to another stream, by each of the ways that order the two.
  void move_pool() {
    const Stream from = stream();
    const int before = std::exchange(pool_->stream, static_cast<int>(below(Stage::streams)));
    const Index way = below(6);
    const bool by_null_stream = std::min(before, pool_->stream) == 0 && std::max(before, pool_->stream) < 3;
    if (by_null_stream && way != 0) {
      // The null stream orders operations, so the handover needs one.
      begin_call();
      const Vector y = any_vector(2, true);
      return copy(handle(), any_vector(2), y);
    }
    if (way == 0) return from.wait();
    if (way == 1) return from.device().wait();
    if (way == 2) return from.record().wait();
    if (way > 3) return stream().start_after(from.record());
    // Other programs may keep a shared stream busy for ever, but not an event.
    for (const Event event = from.record(); !event.done();) std::this_thread::yield();
  }

  void snapshot() {
    if (snapshots_taken_ == most_snapshots) return;
    transfer_async(stream(), snapshots_.data() + snapshots_taken_++ * snapshot_bytes,
                   pool_->data + below(static_cast<Index>(pool_->bytes() - snapshot_bytes)), snapshot_bytes);
  }

  void copy_within() {
    const Index half = pool_size / 2;
    const Index low = below(half - 100);
    const Index high = half + below(half - 100);
    if (chance(4)) return fill_async(stream(), pool_->at(low), {}, 8 * size_of(pool_->type));
    const bool up = chance(2);
    transfer_async(stream(), pool_->at(up ? high : low), pool_->at(up ? low : high), 100 * size_of(pool_->type));
  }

  // The old memory is freed while calls that read it may be pending.
  void replace_pool() {
    const bool in_order = chance(2);
    const Pool old = *pool_;
    pool_->data = static_cast<std::byte*>(in_order ? allocate_async(stream(), old.bytes(), 1)
                                                   : allocate(stream().device(), old.bytes(), 1, Memory::device));
    constexpr Index half = pool_size / 2;
    for (const Index first : {Index{0}, half}) {
      copy(handle(), {old.at(first), old.type, half}, {pool_->at(first), old.type, half});
    }
    chance(2) ? deallocate(old.data) : deallocate_async(stream(), old.data);
    recent_pool_ = nullptr;
  }

  void refresh() {
    oracle::Array values(pool_->type, pool_size);
    values.randomise(random_());
    transfer(stream(), pool_->data, values.data(), values.bytes());
  }

  Stage& stage_;
  std::mt19937_64 random_;
  std::vector<Pool> pools_;
  Pool* pool_ = nullptr;
  PointerMode mode_ = PointerMode::host;
  Elements read_;
  Elements written_;
  const void* recent_ = nullptr;
  const Pool* recent_pool_ = nullptr;
  oracle::Array rotation_{Type::f64, 5};
  Buffer<std::byte> snapshots_{stage_.handle(0, mode_).stream().device(), most_snapshots* snapshot_bytes,
                               Memory::pinned};
  std::size_t snapshots_taken_ = 0;
  Trace trace_;
};

}  // namespace

Stage::Stage(Device device, Kind kind) : merging_(kind == merged) {
  const Stream null = Stream::null(device);
  for (const Stream& stream : {null, Stream(device), Stream(device), Stream(device, Ordering::independent)}) {
    for (const PointerMode mode : {PointerMode::host, PointerMode::device}) {
      Handle& handle = handles_.emplace_back(kind == serial ? null : stream);
      handle.set_pointer_mode(mode);
      handle.set_merging(merging_ ? Merging::own_memory : Merging::off);
    }
  }
}

Trace run_random_program(Stage& stage, std::uint64_t seed, int steps) {
  Program program(stage, seed);
  for (int step = 0; step < steps; ++step) program.step();
  return program.finish();
}

}  // namespace heddle::test
