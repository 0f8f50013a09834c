#include "plan/host/tile_worker.hpp"

namespace heddle::detail {
namespace {

// A block is loaded and finished in strips of columns, so that its copies overlap its first and last terms.
Index strip_width(const Operand& block, bool triangular) {
  constexpr Index most_strips = 8;
  // Narrower strips would leave the GPU partly idle, and a triangle takes many launches for each.
  const Index least = std::max<Index>(triangular ? 2048 : 256, (Index{1} << 21) / block.rows);
  return round_up(std::max(least, ceil_div(block.cols, most_strips)), 256);
}

void order_after(Queue& later, Queue& earlier) { later.start_after(*earlier.record()); }

}  // namespace

TileWorker::TileWorker(const char* routine, GpuBackend& device, const Level3& call, const OperandSpaces& spaces,
                       Index columns, const Marker& start, HostMemory& pageable)
    : routine_(routine),
      spaces_(spaces),
      edge_(std::min(call.m(), call.n())),
      is_backwards_(goes_backwards(call)),
      copier_(routine, device, spaces.has(MemorySpace::pageable) ? &pageable : nullptr),
      compute_(device.new_queue(Ordering::independent)) {
  const auto within = [&](Index bytes) { return tiling_for(call, spaces, device, columns, bytes); };
  compute_->start_after(start);
  reservation_.emplace(*compute_, within(0).bytes(), within(tiling_budget(device)).bytes());
  tiling_ = within(reservation_->bytes());
  least_workspace_ = device.min_workspace(call.a.type, tiling_.depth);
  order_after(copier_.upload_queue(), *compute_);
}

TileWorker::~TileWorker() {
  if (!finished_) wait_ignoring_errors();
}

void TileWorker::wait_ignoring_errors() noexcept {
  for (Queue* queue : {&copier_.upload_queue(), compute_.get(), &copier_.download_queue()})
    detail::wait_ignoring_errors(*queue);
}

std::shared_ptr<const Marker> TileWorker::finish() {
  copier_.drain();
  finished_ = true;
  return compute_->record();
}

void TileWorker::run(const Level3& item, Index j, Index width) {
  for_each_block(item, tiling_, j, width, [&](Index i, Index height) { run_block(item, i, j, height, width); });
}

void TileWorker::run_block(const Level3& item, Index i, Index j, Index height, Index width) {
  const Operand output = item.c.block(i, j, height, width);
  std::byte* buffer = reservation_->data() + 2 * (tiling_.a_bytes + tiling_.b_bytes);
  const Block block{item.source.block(i, j, height, width), output,
                    tiling_.c_bytes > 0 ? compact(output, buffer) : output};
  // A solve reads back the blocks before this one.
  if (item.kind == Level3::solve) {
    copier_.drain();
    order_after(copier_.upload_queue(), *compute_);
  }
  const std::vector<Term> terms = terms_of(item, tiling_, i, j, height, width);
  for (const Term& term : terms) run_term(item.math, term, block, &term == &terms.front(), &term == &terms.back());
  order_after(*compute_, copier_.download_queue());
}

Operand TileWorker::fetch(const Operand& x, std::byte* buffer) {
  const MemorySpace space = spaces_.of(x);
  if (x.empty() || space == MemorySpace::device) return x;
  const Operand copy = compact(x, buffer);
  copier_.upload(copy, x, space);
  return copy;
}

// Loads a strip's initial values, from any memory. In trmm they may be transposed or conjugated.
void TileWorker::load(const Operand& to, const Operand& from, const Coefficient& gate) {
  if (to.data == from.data) return;
  const MemorySpace space = spaces_.of(from);
  Operand on_host = from;
  if (space != MemorySpace::device) {
    if (to.is_transposed == from.is_transposed && !from.conjugated) return copier_.upload(to, from, space, true);
    // The workspace is free between terms, and is at least this large.
    order_after(copier_.upload_queue(), *compute_);
    on_host = fetch(from, workspace());
    order_after(*compute_, copier_.upload_queue());
  }
  const Combine copy{.alpha = gate, .a = on_host, .c = to};
  compute_->run(routine_, [&](Executor& device) { return device.run(copy.normalized()); });
}

// Packs a panel of A for all the strips, at the start of the workspace, if that leaves enough for their products.
PackedOperand TileWorker::pack(const Operand& a, Math math) {
  PackedOperand packed{a};
  order_after(*compute_, copier_.upload_queue());
  compute_->run(routine_, [&](Executor& device) {
    device.begin_host_tile(edge_);
    packed.format = device.packed_format(a, math);
    // Halves would be packed for both sides, and a product that has them waits for the bus.
    if (packed.format == PackedOperand::residues) packed.bytes = device.pack(packed);
    if (packed.bytes > 0 && packed.bytes <= (tiling_.workspace_bytes - least_workspace_) / 3 * 2) {
      packed.memory = workspace();
      device.pack(packed);
    }
    return std::string_view();
  });
  return packed.memory != nullptr ? packed : PackedOperand{};
}

void TileWorker::compute(const Level3& step, const PackedOperand& packed) {
  compute_->run(routine_, [&](Executor& device) {
    device.begin_host_tile(edge_);
    device.use_packed(packed);
    device.use_workspace(workspace() + packed.bytes, tiling_.workspace_bytes - packed.bytes);
    return run_whole(device, step);
  });
}

void TileWorker::run_term(Math math, Term term, const Block& block, bool first, bool last) {
  const std::size_t side = terms_done_++ % 2;
  std::byte* buffer = reservation_->data() + side * (tiling_.a_bytes + tiling_.b_bytes);
  if (panels_free_[side]) copier_.upload_queue().start_after(*panels_free_[side]);
  term.a = fetch(term.a, buffer);

  const bool is_product = term.kind == Level3::product;
  const bool loads = first && !term.old_factor().is(0);
  const bool unloads = last && block.sums.data != block.output.data;
  // The previous block must have been downloaded from the buffer.
  if (loads) order_after(copier_.upload_queue(), *compute_);
  const Index width = block.sums.cols;
  // B arrives by strips too, so that products start, and the first results leave, while the rest of it comes.
  const Operand host_b = term.b;
  const bool moves_b = is_product && !host_b.empty() && spaces_.of(host_b) != MemorySpace::device;
  const bool has_strips = (loads || unloads || (moves_b && !host_b.is_transposed)) && !host_b.mirrored();
  const Index step = has_strips ? strip_width(block.sums, !is_product) : width;
  const auto strip = [&](const Operand& x, Index j) { return x.block(0, j, x.rows, std::min(step, width - j)); };
  const bool streams_b = moves_b && step < width;
  term.b = streams_b ? compact(host_b, buffer + tiling_.a_bytes) : fetch(host_b, buffer + tiling_.a_bytes);
  // Loading may need the workspace.
  const bool shares_a = is_product && step < width && !loads && !term.a.empty() && !term.a.mirrored();
  const PackedOperand packed = shares_a ? pack(term.a, math) : PackedOperand{};

  std::vector<MarkerPtr> done;
  for (Index j = 0; j < width; j += step) {
    const Operand sums = strip(block.sums, j);
    if (loads) load(sums, strip(block.source, j), term.old_factor().gate(1));
    if (streams_b) copier_.upload(strip(term.b, j), strip(host_b, j), spaces_.of(host_b));
    if (loads || streams_b || j == 0) order_after(*compute_, copier_.upload_queue());
    compute(term.on(sums, j, math), packed);
    done.push_back(compute_->record());
  }
  panels_free_[side] = done.back();
  // Downloads may block, so they start once all the strips have been enqueued.
  for (Index j = 0; unloads && j < width; j += step) {
    copier_.download_queue().start_after(*done[j / step]);
    copier_.download(strip(block.output, j), strip(block.sums, j), spaces_.of(block.output), is_backwards_);
  }
}

}  // namespace heddle::detail
