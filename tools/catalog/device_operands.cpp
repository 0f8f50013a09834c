#include "catalog/device_operands.hpp"

#include <cstring>

namespace heddle::catalog {

Index cublas_option(Index code) {
  if (code == flat::upper || code == flat::lower) return code == flat::upper ? 1 : 0;
  return code % 10 - 1;
}

DeviceOperands::DeviceOperands(const Problem& problem, const Stream& stream, Convention convention,
                               std::optional<Device> owner)
    : problem_(problem), stream_(stream), convention_(convention) {
  std::size_t arrays = 0;
  for (const Operand& x : problem.operands) {
    const Device device = on_host(x) ? Device::cpu() : owner.value_or(stream.device());
    const oracle::Home home =
        x.parameter->is_array() || x.parameter->is_indices() ? convention.homes.at(arrays++) : oracle::Home::device;
    memory_.push_back(oracle::buffer_in(home, device, x.values.bytes()));
    std::vector<const std::byte*> addresses;
    const bool listed = convention.batching == Convention::by_pointers && x.parameter->is_array();
    for (Index index = 0; listed && index < problem.spec.batch; ++index)
      addresses.push_back(item(memory_.size() - 1, index));
    Buffer<const std::byte*>& list = pointers_.emplace_back(device, addresses.size());
    transfer(stream_, static_cast<void*>(list.data()), static_cast<const void*>(addresses.data()), list.bytes());
  }
  upload(true);
}

bool DeviceOperands::on_host(const Operand& x) const {
  if (convention_.pointer_mode == PointerMode::device || x.parameter->is_indices()) return false;
  const std::string_view routine = problem_.spec.entry->name;
  if (routine == "rotm" && x.parameter->name == "param") return convention_.batching == Convention::plain;
  return !x.parameter->is_array() || routine == "rotg" || routine == "rotmg";
}

const std::byte* DeviceOperands::item(std::size_t operand, Index index) const {
  const Operand& x = problem_.operands[operand];
  return memory_[operand].data() + (x.first + index * x.stride) * size_of(x.values.type());
}

void DeviceOperands::upload(bool all) {
  for (std::size_t at = 0; at < memory_.size(); ++at) {
    const Operand& x = problem_.operands[at];
    if (all || x.is_written()) transfer(stream_, memory_[at].data(), x.values.data(), memory_[at].bytes());
  }
}

void DeviceOperands::copy_outputs(const DeviceOperands& other) {
  for (std::size_t at = 0; at < memory_.size(); ++at) {
    if (problem_.operands[at].is_written())
      transfer(stream_, memory_[at].data(), other.memory_[at].data(), memory_[at].bytes());
  }
}

ArgumentList DeviceOperands::words(const void* handle) const {
  const Spec& spec = problem_.spec;
  const std::vector<Parameter>& parameters = spec.entry->parameters;
  const bool batched = convention_.batching != Convention::plain;
  ArgumentList words;
  words.add(handle);
  std::size_t operand = 0;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const Parameter& p = parameters[at];
    if (batched && (p.kind == Kind::result || p.kind == Kind::position)) words.add(spec.batch);
    if (p.is_number()) {
      const Index value = spec.numbers.*p.number();
      words.add(p.kind == Kind::option && convention_.cublas_options ? cublas_option(value) : value);
    } else {
      const bool listed = convention_.batching == Convention::by_pointers && p.is_array();
      words.add(listed ? static_cast<const void*>(pointers_[operand].data()) : item(operand, 0));
      ++operand;
    }
    const auto is_step = [&](std::size_t index) {
      return index < parameters.size() &&
             (parameters[index].name.starts_with("ld") || parameters[index].name.starts_with("inc"));
    };
    const bool ends_array = is_step(at) || (p.is_array() && !is_step(at + 1));
    if (convention_.batching == Convention::strided && ends_array) words.add(problem_.operands[operand - 1].stride);
  }
  if (batched) words.add(spec.batch);  // After a result, it is one word too many, and ignored.
  return words;
}

std::vector<void*> DeviceOperands::addresses() {
  std::vector<void*> all(memory_.size());
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = const_cast<std::byte*>(item(at, 0));
  return all;
}

std::vector<oracle::Array> DeviceOperands::download() const {
  std::vector<oracle::Array> all;
  for (std::size_t at = 0; at < memory_.size(); ++at) {
    const Operand& x = problem_.operands[at];
    oracle::Array& values = all.emplace_back(x.values.type(), x.is_written() ? x.values.size() : 0);
    values.poison();  // This touches its pages from all threads.
    transfer(stream_, values.data(), memory_[at].data(), values.bytes());
    if (x.parameter->kind != Kind::position) continue;
    // Backwards, since narrow positions spread out as they are converted.
    for (Index index = problem_.spec.batch - 1; index >= 0; --index) {
      const std::byte* from = values.data() + x.first * 8 + index * convention_.position_bytes;
      Index wide = 0;
      std::memcpy(&wide, from, convention_.position_bytes);
      values.set(x.first + index, static_cast<double>(wide + 1 - convention_.first_index));
    }
  }
  return all;
}

}  // namespace heddle::catalog
