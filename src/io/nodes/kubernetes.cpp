#include <accelsched/io/kubernetes.hpp>

#include <algorithm>
#include <array>

#include "../json_file.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io {
namespace {

constexpr detail::Wide billion = Quantity::units_per_whole;

/// In billionths, rounded up.
detail::Wide billionths_in(std::string_view quantity) {
  constexpr std::array<std::pair<std::string_view, int>, 9> decimal{{{"n", -9},
                                                                     {"u", -6},
                                                                     {"m", -3},
                                                                     {"k", 3},
                                                                     {"M", 6},
                                                                     {"G", 9},
                                                                     {"T", 12},
                                                                     {"P", 15},
                                                                     {"E", 18}}};
  constexpr std::array<std::string_view, 6> binary{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  std::string_view number = quantity.substr(0, quantity.find_last_of("0123456789.") + 1);
  const std::string_view suffix = quantity.substr(number.size());
  if (number.starts_with('+')) number.remove_prefix(1);
  const auto* const power =
      std::ranges::find(decimal, suffix, [](const auto& it) { return it.first; });
  const auto* const shift = std::ranges::find(binary, suffix);
  const auto value = exact_decimal(number, 9 + (power != decimal.end() ? power->second : 0));
  if (!value || value->is_negative ||
      !(suffix.empty() || power != decimal.end() || shift != binary.end()))
    throw InvalidInput(shown(quantity) + " is not a quantity such as 2, 250m or 16Gi");
  const int bits = shift != binary.end() ? 10 * static_cast<int>(shift - binary.begin() + 1) : 0;
  constexpr detail::Wide most = billion * INT64_MAX;
  const detail::Wide units = value->units + (value->is_exact ? 0 : 1);
  return units > most >> bits ? most : units << bits;
}

std::string text_of(const nlohmann::json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

/// A label that is no number says nothing.
std::uint16_t small_number_in(const Labels& labels, const char* key) {
  const auto found = labels.find(key);
  return static_cast<std::uint16_t>(
      found != labels.end() ? whole_number(found->second, UINT16_MAX).value_or(0) : 0);
}

std::vector<Device> gpus_of(const Labels& labels, std::int64_t count) {
  const auto product = labels.find("nvidia.com/gpu.product");
  std::string model = product != labels.end() ? product->second : "";
  // Under the MIG strategy "single", a pod that asks for a GPU means one of these instances. The
  // word would make them parts of a card, which such a request does not accept.
  if (const std::size_t at = model.find("-MIG-"); at != std::string::npos) model.erase(at, 4);
  const auto size = labels.find("nvidia.com/gpu.memory");
  const std::uint64_t mebibytes =
      size != labels.end() ? whole_number(size->second, UINT32_MAX).value_or(0) : 0;
  return gpus(static_cast<int>(std::min<std::int64_t>(count, max_devices_per_node)), model,
              1_MiB * mebibytes,
              {small_number_in(labels, "nvidia.com/gpu.compute.major"),
               small_number_in(labels, "nvidia.com/gpu.compute.minor")});
}

KubernetesNode node_from(const nlohmann::json& object) {
  KubernetesNode node{{.name = text_at(object, "metadata/name")},
                      member_at(object, "spec/unschedulable") == true};
  NodeSpec& spec = node.spec;
  if (spec.name.empty()) throw InvalidInput("the node has no name");
  for (const auto& label : member_at(object, "metadata/labels").items())
    spec.labels[label.key()] = text_of(label.value());
  for (const auto& entry : member_at(object, "status/allocatable").items()) {
    const Resource amount = parse_kubernetes_resource(entry.key(), text_of(entry.value()));
    if (amount.name == gpu_kind) {
      spec.devices = gpus_of(spec.labels, amount.amount.units() / Quantity::units_per_whole);
    } else if (amount.amount.units() != 0) {
      spec.resources.set(amount);
    }
  }
  for (const nlohmann::json& taint : member_at(object, "spec/taints")) {
    const std::string key = text_at(taint, "key");
    const std::string effect = text_at(taint, "effect");
    if (key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable" ||
        key == "node.kubernetes.io/unschedulable") {
      node.is_cordoned = true;
    } else if (effect != "PreferNoSchedule") {
      spec.taints.push_back(key + '=' + text_at(taint, "value") + ':');
      spec.taints.back() += effect;
    }
  }
  for (const nlohmann::json& condition : member_at(object, "status/conditions")) {
    if (text_at(condition, "type") == "Ready" && text_at(condition, "status") != "True")
      node.is_cordoned = true;
  }
  return node;
}

}  // namespace

Resource parse_kubernetes_resource(std::string_view name, std::string_view quantity) {
  const detail::Wide units = billionths_in(quantity);
  const auto rounded_up = [&](detail::Wide step) { return (units + step - 1) / step; };
  if (name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-"))
    return resource(std::string(name), Bytes{static_cast<std::int64_t>(rounded_up(billion))});
  const detail::Wide step = name == "cpu" ? billion / 1000 : billion;
  const Quantity amount = Quantity::from_units(
      static_cast<std::int64_t>(std::min(rounded_up(step), INT64_MAX / step) * step));
  return name == "cpu" ? cpus(amount)
                       : resource(std::string(name == "nvidia.com/gpu" ? gpu_kind : name), amount);
}

KubernetesNode parse_kubernetes_node(std::string_view json) {
  return node_from(for_each_item({"the node", std::string(json)}, "", {},
                                 [](const nlohmann::json& /*item*/) {}));
}

bool nodes::is_kubernetes_json(const TextFile& file) {
  return is_json_object(file) && contains(file.text, R"("apiVersion")");
}

void nodes::read_kubernetes_json(const TextFile& file, NodeList& nodes) {
  const auto read = [&](const nlohmann::json& object) {
    const std::string kind = text_at(object, "kind");
    if (!kind.empty() && kind != "Node")
      throw InvalidInput("it is a " + shown(kind) +
                         "; list the nodes with: kubectl get nodes -o json");
    if (member_at(object, "status/allocatable").empty())
      throw InvalidInput("it has nothing allocatable");
    auto [spec, is_cordoned] = node_from(object);
    Entry entry{.name = std::move(spec.name),
                .resources = std::move(spec.resources),
                .labels = std::move(spec.labels),
                .is_out_of_service = is_cordoned,
                .is_tainted = !spec.taints.empty()};
    if (!spec.devices.empty()) {
      entry.gres.gpus.emplace_back(spec.devices[0].model, spec.devices.size());
      entry.gpu_memory = spec.devices[0].memory;
      entry.capability = spec.devices[0].capability;
    }
    nodes.add(std::move(entry));
  };
  constexpr std::array<std::string_view, 2> skipped{"images", "managedFields"};
  const nlohmann::json rest = for_each_item(file, "items", skipped, read);
  if (!rest.contains("items")) at_line(file, 0, [&] { read(rest); });
}

}  // namespace accelsched::io
