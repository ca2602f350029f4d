#include "fields.hpp"

#include <algorithm>
#include <array>

#include <accelsched/probe/detail/names.hpp>

#include "../text.hpp"

namespace accelsched::io::smi {
namespace {

using probe::Gpu;

bool is_not_available(std::string_view cell) {
  const std::string text = lower_case(cell);
  constexpr std::array<std::string_view, 9> sentences{
      "",
      "nan",
      "n/a",
      "not supported",
      "unknown error",
      "insufficient permissions",
      "gpu is lost",
      "gpu requires reset",
      "requested functionality has been deprecated"};
  return (text.starts_with('[') && text.ends_with(']')) ||
         std::find(sentences.begin(), sentences.end(), text) != sentences.end();
}

std::string_view without_unit(std::string_view cell, std::string_view unit) {
  if (lower_case(cell).ends_with(unit)) cell.remove_suffix(unit.size());
  return trimmed(cell);
}

/// A spreadsheet may write 8 as 8.0 or 8,0.
std::string_view without_zero_tenths(std::string_view cell) {
  return without_unit(cell, cell.ends_with(",0") ? ",0" : ".0");
}

std::optional<std::string> pci_address_in(std::string_view cell) {
  if (is_not_available(cell)) return std::nullopt;
  auto address = probe::detail::canonical_pci_address(cell);
  if (!address) throw InvalidInput(shown(cell) + " is not a PCI address");
  return address;
}

std::optional<ComputeCapability> capability_in(std::string_view cell) {
  if (is_not_available(cell)) return std::nullopt;
  // A spreadsheet turns 9.0 into 9, and 8.6 into 8,6.
  const std::vector<std::string_view> parts = split(cell, contains(cell, ",") ? ',' : '.');
  const auto major = whole_number(parts[0], 99);
  const auto minor = whole_number(parts.size() > 1 ? parts[1] : "0", 9);
  if (!major || !minor || parts.size() > 2) {
    throw InvalidInput(shown(cell) + " is not a compute capability such as 8.6");
  }
  return ComputeCapability{static_cast<std::uint16_t>(*major), static_cast<std::uint16_t>(*minor)};
}

std::optional<probe::ComputeMode> compute_mode_in(std::string_view cell) {
  if (is_not_available(cell)) return std::nullopt;
  const std::string mode = lower_case(cell);
  if (mode == "default") return probe::ComputeMode::shared;
  if (mode == "prohibited") return probe::ComputeMode::prohibited;
  if (mode.starts_with("exclusive")) return probe::ComputeMode::exclusive_process;
  throw InvalidInput(shown(cell) + " is not a compute mode");
}

std::optional<bool> flag_in(std::string_view cell) {
  if (is_not_available(cell)) return std::nullopt;
  const std::string word = lower_case(cell);
  if (word == "enabled" || word == "yes" || word == "1") return true;
  if (word == "disabled" || word == "no" || word == "0") return false;
  throw InvalidInput(shown(cell) + " is none of Enabled, Disabled, Yes and No");
}

/// Records one sign of health, if it is given. After one bad sign, the GPU stays failed.
void record_health(Gpu& gpu, std::optional<bool> bad, std::string_view fault) {
  if (!bad || gpu.health == Health::failed) return;
  gpu.health = *bad ? Health::failed : Health::healthy;
  if (*bad) gpu.fault = fault;
}

struct Field {
  std::string_view name;
  void (*read)(Gpu&, std::string_view);
};

constexpr std::array<Field, 13> known_fields{{
    {"index", [](Gpu& gpu, auto cell) { gpu.index = number_in(cell); }},
    {"uuid", [](Gpu& gpu, auto cell) { gpu.uuid = uuid_in(cell); }},
    {"name", [](Gpu& gpu, auto cell) { gpu.model = text_in(cell); }},
    {"pci.bus_id", [](Gpu& gpu, auto cell) { gpu.pci_address = pci_address_in(cell); }},
    {"memory.total", [](Gpu& gpu, auto cell) { gpu.memory = memory_in(cell); }},
    {"memory.free", [](Gpu& gpu, auto cell) { gpu.free_memory = memory_in(cell); }},
    {"compute_cap", [](Gpu& gpu, auto cell) { gpu.capability = capability_in(cell); }},
    {"compute_mode", [](Gpu& gpu, auto cell) { gpu.compute_mode = compute_mode_in(cell); }},
    {"mig.mode.current", [](Gpu& gpu, auto cell) { gpu.mig_mode = flag_in(cell); }},
    {"utilization.gpu",
     [](Gpu& gpu, auto cell) {
       gpu.utilisation_percent = number_in(without_unit(cell, "%"), 100);
     }},
    {"remapped_rows.failure",
     [](Gpu& gpu, auto cell) {
       record_health(gpu, flag_in(cell), "a faulty memory row could not be remapped");
     }},
    {"reset_status.reset_required",
     [](Gpu& gpu, auto cell) { record_health(gpu, flag_in(cell), "the GPU needs a reset"); }},
    {"gpu_recovery_action",
     [](Gpu& gpu, auto cell) {
       if (is_not_available(cell)) return;
       record_health(gpu, lower_case(cell) != "none",
                     "the driver asks for recovery action " + shown(cell));
     }},
}};

const Field* find_field(std::string_view name) {
  const auto* found = std::find_if(known_fields.begin(), known_fields.end(),
                                   [&](const Field& field) { return field.name == name; });
  return found != known_fields.end() ? found : nullptr;
}

constexpr std::string_view cluster_field = "fabric.clusteruuid";
constexpr std::string_view clique_field = "fabric.cliqueid";

}  // namespace

std::optional<std::string> text_in(std::string_view cell) {
  return is_not_available(cell) ? std::nullopt : std::optional<std::string>{cell};
}

std::optional<unsigned> number_in(std::string_view cell, unsigned most) {
  if (is_not_available(cell)) return std::nullopt;
  const auto number = whole_number(without_zero_tenths(cell), most);
  if (!number) {
    throw InvalidInput(shown(cell) + " is not a whole number from 0 to " + std::to_string(most));
  }
  return static_cast<unsigned>(*number);
}

std::optional<Bytes> memory_in(std::string_view cell) {
  if (is_not_available(cell)) return std::nullopt;
  const auto mebibytes = whole_number(without_zero_tenths(without_unit(cell, "mib")), UINT32_MAX);
  if (!mebibytes) throw InvalidInput(shown(cell) + " is not a whole number of MiB");
  return Bytes{*mebibytes << 20U};
}

std::optional<std::string> uuid_in(std::string_view cell, std::string_view prefix) {
  if (is_not_available(cell)) return std::nullopt;
  // It ends up in CUDA_VISIBLE_DEVICES, and so in shell commands.
  const std::string rest = lower_case(cell.substr(std::min(prefix.size(), cell.size())));
  if (!cell.starts_with(prefix) || rest.empty() ||
      rest.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-/") != std::string::npos) {
    throw InvalidInput(shown(cell) + " is not a UUID that starts with " + std::string(prefix));
  }
  return std::string(cell);
}

std::optional<std::string_view> GpuFields::named(std::string_view heading) {
  const std::string wanted = loose_spelling(heading);
  if (wanted == "gpuname") return "name";
  if (wanted == "gpuuuid") return "uuid";
  if (wanted == "gpubusid") return "pci.bus_id";
  for (const Field& field : known_fields) {
    if (loose_spelling(field.name) == wanted) return field.name;
  }
  for (const std::string_view name : {cluster_field, clique_field}) {
    if (loose_spelling(name) == wanted) return name;
  }
  return std::nullopt;
}

bool GpuFields::knows(std::string_view name) {
  return find_field(name) != nullptr || name == cluster_field || name == clique_field;
}

void GpuFields::set(std::string_view name, std::string_view cell) {
  if (contains(cell, "GPU is lost")) record_health(gpu_, true, "the GPU is lost");
  if (contains(cell, "GPU requires reset")) record_health(gpu_, true, "the GPU needs a reset");
  try {
    if (const Field* field = find_field(name)) field->read(gpu_, cell);
    if (name == cluster_field) cluster_uuid_ = text_in(cell);
    if (name == clique_field) clique_ = number_in(cell, UINT32_MAX);
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string(name) + ": " + error.what());
  }
}

Gpu GpuFields::finish() && {
  if (cluster_uuid_ && clique_) {
    gpu_.nvlink_domain = probe::detail::nvlink_domain(*cluster_uuid_, *clique_);
  }
  return std::move(gpu_);
}

}  // namespace accelsched::io::smi
