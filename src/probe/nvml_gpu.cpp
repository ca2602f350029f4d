#include <algorithm>
#include <bit>
#include <climits>

#include <accelsched/probe/detail/names.hpp>

#include "nvml_queries.hpp"

namespace accelsched::probe::nvml {
namespace {

template <std::size_t size>
std::string text_of(const std::array<char, size>& buffer) {
  return {buffer.begin(), std::find(buffer.begin(), buffer.end(), '\0')};
}

/// Asks about one GPU, and notes what the refusals say about it.
class GpuReader {
 public:
  GpuReader(const Calls& calls, Handle device, unsigned index, std::vector<std::string>& warnings)
      : calls_(calls), device_(device), warnings_(warnings), gpu_{.index = index} {}

  Gpu read() && {
    gpu_.health = Health::healthy;
    read_identity();
    read_load();
    read_locality();
    read_health();
    read_mig();
    return std::move(gpu_);
  }

 private:
  void warn(const std::string& text) { warnings_.push_back(detail::name_of(gpu_) + ": " + text); }

  bool answered(const char* fact, Status status) {
    if (status == gpu_is_lost || status == reset_required) {
      fail(gpu_, explain(status));
    } else if (status != success && status != not_supported && status != function_not_found) {
      warn("cannot read " + std::string(fact) + ": " + explain(status));
    }
    return status == success;
  }

  std::optional<std::string> text(const char* fact, decltype(Calls::name) call, Handle device) {
    std::array<char, text_size> buffer{};
    if (!answered(fact, call(device, buffer.data(), text_size)) || buffer[0] == '\0') return {};
    return text_of(buffer);
  }

  std::optional<unsigned> number(const char* fact, decltype(Calls::compute_mode) call,
                                 Handle device) {
    unsigned value = 0;
    return answered(fact, call(device, &value)) ? std::optional{value} : std::nullopt;
  }

  /// The first version of the call will do: it differs only in what it counts as used.
  void read_memory(Handle device, auto& into) {
    Memory memory;
    if (!answered("its memory", calls_.memory(device, &memory))) return;
    if (memory.total == 0 || memory.total > INT64_MAX || memory.free > memory.total) return;
    into.memory = Bytes{memory.total};
    into.free_memory = Bytes{memory.free};
  }

  void read_identity() {
    gpu_.uuid = text("its UUID", calls_.uuid, device_);
    gpu_.model = text("its model", calls_.name, device_);
    if (PciInfo info; answered("its PCI address", calls_.pci_info(device_, &info))) {
      gpu_.pci_address = pci_address(info);
    }
    int major = 0;
    int minor = 0;
    if (answered("its capability", calls_.capability(device_, &major, &minor))) {
      gpu_.capability = {static_cast<std::uint16_t>(major), static_cast<std::uint16_t>(minor)};
    }
  }

  void read_load() {
    read_memory(device_, gpu_);
    if (Utilisation load; answered("its utilisation", calls_.utilisation(device_, &load))) {
      gpu_.utilisation_percent = load.gpu;
    }
    if (const auto mode = number("its compute mode", calls_.compute_mode, device_)) {
      gpu_.compute_mode = ComputeMode::shared;
      if (mode == mode_prohibited) gpu_.compute_mode = ComputeMode::prohibited;
      if (mode == mode_exclusive_process) gpu_.compute_mode = ComputeMode::exclusive_process;
    }
  }

  void read_locality() {
    constexpr unsigned words = 16;
    std::array<unsigned long, words> mask{};
    if (answered("its NUMA node",
                 calls_.memory_affinity(device_, words, mask.data(), scope_numa_node))) {
      int nodes = 0;
      for (std::size_t word = 0; word < words; ++word) {
        if (mask[word] == 0) continue;
        nodes += std::popcount(mask[word]);
        gpu_.numa_node = static_cast<std::uint16_t>(
            word * sizeof(long) * CHAR_BIT + static_cast<unsigned>(std::countr_zero(mask[word])));
      }
      if (nodes != 1) gpu_.numa_node.reset();
    }
    if (FabricInfo fabric; answered("its fabric", calls_.fabric(device_, &fabric)) &&
                           fabric.state == fabric_completed && fabric.status == success) {
      gpu_.nvlink_domain =
          detail::nvlink_domain(detail::uuid_text(fabric.cluster_uuid), fabric.clique);
    }
  }

  void read_health() {
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failure = 0;
    if (answered("its remapped rows",
                 calls_.remapped_rows(device_, &corrected, &uncorrected, &pending, &failure))) {
      if (failure != 0) fail(gpu_, "a faulty memory row could not be remapped");
      if (pending != 0) warn("a memory row will be remapped at the next reset");
    }
    if (number("its retired pages", calls_.retirement_pending, device_) == enabled) {
      warn("a memory page will be retired at the next reset");
    }
    const auto action = field(calls_, device_, field_recovery_action).value_or(recovery_none);
    if (action != recovery_none) {
      fail(gpu_, "the driver asks for recovery action " + std::to_string(action));
    }
  }

  void read_mig() {
    unsigned current = 0;
    unsigned pending = 0;
    if (!answered("its MIG mode", calls_.mig_mode(device_, &current, &pending))) return;
    gpu_.mig_mode = current == enabled;
    if (current != pending) warn("its MIG mode will change at the next reset");
    if (current != enabled) return;
    const unsigned most = number("its MIG instances", calls_.max_mig_count, device_).value_or(0);
    for (unsigned index = 0; index < most; ++index) {
      Handle instance = nullptr;
      const Status status = calls_.mig_handle(device_, index, &instance);
      if (status == not_found || !answered("a MIG instance", status)) continue;
      gpu_.mig_instances.push_back(read_instance(instance, index));
    }
  }

  MigInstance read_instance(Handle handle, unsigned index) {
    MigInstance instance{
        .uuid = text("a MIG UUID", calls_.uuid, handle),
        .index = index,
        .gpu_instance = number("a GPU instance", calls_.gpu_instance, handle),
        .compute_instance = number("a compute instance", calls_.compute_instance, handle)};
    const std::string name = text("a MIG profile", calls_.name, handle).value_or("");
    if (const std::size_t mark = name.find("MIG "); mark != std::string::npos) {
      instance.profile = name.substr(mark + 4);
    }
    read_memory(handle, instance);
    return instance;
  }

  const Calls& calls_;
  Handle device_;
  std::vector<std::string>& warnings_;
  Gpu gpu_;
};

}  // namespace

std::string explain(Status status) {
  std::string code = "NVML error " + std::to_string(status);
  switch (status) {
    case no_permission: return "permission is denied (" + code + ')';
    case insufficient_size: return "the answer is too long (" + code + ')';
    case driver_not_loaded: return "the NVIDIA driver is not loaded (" + code + ')';
    case library_not_found: return "a library of the driver is missing (" + code + ')';
    case function_not_found: return "the driver's library lacks a function (" + code + ')';
    case gpu_is_lost: return "the GPU is lost (" + code + ')';
    case reset_required: return "the GPU needs a reset (" + code + ')';
    case version_mismatch: return "the driver's library and kernel module differ (" + code + ')';
    default: return code;
  }
}

void fail(Gpu& gpu, std::string cause) {
  gpu.health = Health::failed;
  if (!gpu.fault) gpu.fault = std::move(cause);
}

std::optional<std::string> pci_address(const PciInfo& info) {
  return detail::canonical_pci_address(text_of(info.bus_id));
}

std::optional<unsigned long long> field(const Calls& calls, Handle device, unsigned id) {
  FieldValue answer{.field = id};
  if (calls.field_values(device, 1, &answer) != success || answer.status != success) return {};
  const bool wide = answer.type == value_unsigned_long || answer.type == value_unsigned_long_long;
  return wide ? answer.value.wide : answer.value.narrow;
}

Gpu read_gpu(const Calls& calls, Handle device, unsigned index,
             std::vector<std::string>& warnings) {
  return GpuReader{calls, device, index, warnings}.read();
}

}  // namespace accelsched::probe::nvml
