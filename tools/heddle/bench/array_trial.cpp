#include "bench/array_trial.hpp"

#include <cmath>

namespace heddle::command {
namespace {

Buffer<std::byte> buffer_for(Device device, Type type, Index length) {
  return {device, static_cast<std::size_t>(length * size_of(type))};
}

// Element l of a line, which was x. Graded one way in A and the other in B, every term of a sum keeps its size. The
// structures are A's alone.
std::complex<double> patterned(std::complex<double> x, DataPattern pattern, bool is_a, Index line, Index l, Index k) {
  constexpr double range = 24;
  constexpr Index large_prime = 1'000'003;
  const double along = 2 * static_cast<double>(l) / static_cast<double>(k) - 1;
  switch (pattern) {
    case DataPattern::graded: return x * std::ldexp(1.0, static_cast<int>((is_a ? range : -range) * along));
    case DataPattern::nan: return l == 0 ? x * double{NAN} : x;
    case DataPattern::relu: return is_a && x.real() < 0 ? 0 : x;
    case DataPattern::dominant: return is_a && line == l ? x + static_cast<double>(k) : x;
    case DataPattern::permutation: return is_a ? static_cast<double>(l == line * large_prime % k) : x;
    default: return x;
  }
}

// `x` has a row for each line.
void apply_pattern(oracle::Array& x, DataPattern pattern, Index lines, Index k, Index ld, bool k_major, bool is_a) {
  if (pattern == DataPattern::none) return;
#pragma omp parallel for
  for (Index outer = 0; outer < (k_major ? lines : k); ++outer) {
    for (Index inner = 0; inner < (k_major ? k : lines); ++inner) {
      const Index at = inner + outer * ld;
      x.set(at, patterned(std::complex<double>(x.get(at)), pattern, is_a, k_major ? outer : inner,
                          k_major ? inner : outer, k));
    }
  }
}

}  // namespace

ArrayTrial::ArrayTrial(const Candidate& candidate, int threads)
    : task_(candidate.task),
      routine_(routine_of(task_)),
      lengths_(routine_.lengths(task_)),
      first_(buffer_for(candidate.device, task_.type, lengths_.first)),
      second_(buffer_for(candidate.device, task_.type, lengths_.second)),
      lanes_(make_lanes(candidate, threads, lengths_.output)),
      host_first_(task_.type, lengths_.first),
      host_second_(task_.type, lengths_.second),
      host_output_(task_.output_type(), lengths_.output) {
  host_first_.randomise(1, task_.signs);
  host_second_.randomise(2, task_.signs);
  apply_pattern(host_first_, task_.pattern, task_.m, task_.k, task_.lda, task_.transa != 'N', true);
  apply_pattern(host_second_, task_.pattern, task_.n, task_.k, task_.ldb, task_.transb == 'N', false);
  const bool reads_output = task_.is_product() ? task_.beta != 0 : task_.routine != "copy";
  reads_output ? host_output_.randomise(3, task_.signs) : host_output_.poison();
  transfer(lanes_.front().stream, first_.data(), host_first_.data(), first_.bytes());
  transfer(lanes_.front().stream, second_.data(), host_second_.data(), second_.bytes());
  reset_outputs();
}

std::vector<ArrayTrial::Lane> ArrayTrial::make_lanes(const Candidate& candidate, int threads, Index length) {
  std::vector<Lane> lanes;
  for (int thread = 0; thread < threads; ++thread) {
    const Stream stream(candidate.device);
    lanes.push_back(
        {stream, buffer_for(candidate.device, candidate.task.output_type(), length), candidate.caller_on(stream)});
  }
  return lanes;
}

void ArrayTrial::reset_outputs() {
  for (Lane& lane : lanes_) transfer(lane.stream, lane.output.data(), host_output_.data(), host_output_.bytes());
}

double ArrayTrial::seconds_for(int calls) {
  const Stopwatch stopwatch;
  on_threads(static_cast<int>(lanes_.size()), [&](int thread) {
    Lane& lane = lanes_[thread];
    const Arrays arrays{first_.data(), second_.data(), lane.output.data()};
    std::string_view kernel;
    for (int call = 0; call < calls; ++call) kernel = lane.call(arrays);
    lane.kernel = kernel;
    lane.stream.wait();
  });
  return stopwatch.seconds();
}

oracle::Verdict ArrayTrial::verify() {
  reset_outputs();
  seconds_for(1);
  oracle::Verdict verdict;
  oracle::Array result(host_output_.type(), host_output_.size());
  for (const Lane& lane : lanes_) {
    transfer(lane.stream, result.data(), lane.output.data(), result.bytes());
    verdict.merge(routine_.check(task_, {host_first_.data(), host_second_.data(), result.data()}, host_output_.data()));
  }
  return verdict;
}

}  // namespace heddle::command
