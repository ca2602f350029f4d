#include "requests.hpp"

#include <array>
#include <map>
#include <set>

namespace accelsched::io::log {

using namespace std::string_view_literals;

inline constexpr std::array health_words{"healthy"sv, "failed"sv};
inline constexpr std::array spacing_words{"pack"sv, "spread"sv, "strict_pack"sv, "strict_spread"sv};
inline constexpr std::array pcie_words{"unknown"sv, "system"sv, "numa_node"sv, "host_bridge"sv,
                                       "bridges"sv, "bridge"sv, "board"sv};

// clang-format off
template <> struct Form<Health> : Choice<Health, health_words> {};
template <> struct Form<Spacing> : Choice<Spacing, spacing_words> {};
template <> struct Form<PciePath> : Choice<PciePath, pcie_words> {};
// clang-format on

template <class Value>
using Named = std::map<std::string, Value, std::less<>>;

template <class Value>
struct Form<Named<Value>> {
  static void read(const Json& json, Named<Value>& all, const Names& names) {
    expect_kind(json, Json::Kind::object);
    for (const Json& part : json.parts)
      within(part.key, [&] { Form<Value>::read(part, all[part.key], names); });
  }
  static Json write(Named<Value>& all, const Names& names) {
    Json json{Json::Kind::object};
    for (auto& [name, value] : all) json.add(name, Form<Value>::write(value, names));
    return json;
  }
};

// Resources

void describe(Fields& field, Resource& it) {
  field.required("name", it.name);
  field.required("amount", it.amount);
}

void Form<std::vector<Resource>>::read(const Json& json, std::vector<Resource>& all,
                                       const Names& names) {
  if (json.kind != Json::Kind::list) expect_kind(json, Json::Kind::object);
  for (const Json& part : json.parts) {
    Resource& one = all.emplace_back();
    if (json.kind == Json::Kind::list) {
      Form<Resource>::read(part, one, names);
    } else {
      one.name = part.key == "gpus" ? std::string(gpu_kind) : part.key;
      within(part.key, [&] { read_scalar(part, one.amount); });
    }
  }
}

Json Form<std::vector<Resource>>::write(std::vector<Resource>& all, const Names& names) {
  std::set<std::string_view> taken{"gpus"};
  const bool is_plain = std::all_of(
      all.begin(), all.end(), [&](const Resource& one) { return taken.insert(one.name).second; });
  Json json{is_plain ? Json::Kind::object : Json::Kind::list};
  for (Resource& one : all) {
    is_plain ? json.add(one.name == gpu_kind ? "gpus" : one.name, scalar(one.amount))
             : json.add("", Form<Resource>::write(one, names));
  }
  return json;
}

void describe(Fields& field, ResourceVector& it) {
  Quantity cores = it.cpus();
  Bytes bytes = it.memory();
  Named<Amount> others;
  for (const Resource& other : it.named()) others[other.name] = other.amount;
  field("cpus", cores);
  field("memory", bytes);
  field("resources", others);
  if (!field.reads()) return;
  it = {cpus(cores), memory(bytes)};
  for (const auto& [name, amount] : others) {
    if (name == cpus_name || name == memory_name)
      throw InvalidInput(cited(name) + " goes beside 'resources', not in it");
    it.set({name, amount});
  }
}

void describe(Fields& field, DeviceGrant& it) {
  field.required("devices", it.devices);
  field("share", it.share);
}

void describe(Fields& field, Placement& it) {
  std::vector<DeviceGrant> grants{it.grants.begin(), it.grants.end()};
  field.include(it.resources);
  field("grants", grants);
  field("wish", it.wish);
  it.grants.assign(grants.begin(), grants.end());
}

// Requests

void describe(Fields& field, DeviceRequest& it) {
  field("kind", it.kind);
  field("count", it.count);
  field("share", it.share);
  field("memory", it.memory);
  field("models", it.models);
  field("min_memory", it.min_memory);
  field("min_capability", it.min_capability);
}

void describe(Fields& field, DeviceRequests& it) {
  Quantity amount;
  std::vector<std::string> models;
  std::vector<DeviceRequest> others{it.begin(), it.end()};
  if (!others.empty() && (it[0].count == 1 || it[0].share == 1)) {
    if (const Quantity all = it[0].share * it[0].count; it[0] == gpu(all).of_models(it[0].models)) {
      amount = all;
      models = it[0].models;
      others.erase(others.begin());
    }
  }
  field("gpus", amount);
  field("gpu_model", models);
  field("devices", others);
  if (!field.reads()) return;
  if (amount.is_zero() && !models.empty()) throw InvalidInput("'gpu_model' needs 'gpus'");
  if (amount > 1 && amount.units() % Quantity::units_per_whole != 0)
    throw InvalidInput("gpus: " + to_string(amount) + " is neither whole nor a fraction of one");
  std::sort(models.begin(), models.end());  // a long list is slow to add in any other order
  it = gpu(amount).of_models(std::move(models));
  for (DeviceRequest& other : others) {
    std::sort(other.models.begin(), other.models.end());
    it.add(std::move(other));
  }
}

void describe(Fields& field, LabelRule& it) {
  field.required("key", it.key);
  field("values", it.values);
  field("negated", it.negated);
}

/// A list of rules; or by hand, an object with the values that each label may have.
struct Selector {
  LabelSelector& rules;
};

template <>
struct Form<Selector> {
  static void read(const Json& json, Selector it, const Names& names) {
    if (json.kind != Json::Kind::object) return Form<LabelSelector>::read(json, it.rules, names);
    Named<std::vector<std::string>> allowed;
    Form<decltype(allowed)>::read(json, allowed, names);
    for (auto& [key, values] : allowed) it.rules.push_back({key, std::move(values)});
  }
  static Json write(Selector it, const Names& names) {
    return Form<LabelSelector>::write(it.rules, names);
  }
};

void describe(Fields& field, LabelSelector& it) {
  Selector selector{it};
  field("labels", selector);
}

/// A part is replaced if any of its fields is there, so an empty one needs one all the same.
template <class Part>
void describe_part(Fields& field, detail::Replacement<Part>& it,
                   std::initializer_list<std::string_view> keys, auto nothing) {
  if (!field.reads() && it == std::nullopt) return;
  Part part{it.instead_of(Part{})};
  field.include(part);
  if (!field.reads() && part.empty()) field.always(*keys.begin(), nothing);
  if (std::any_of(keys.begin(), keys.end(), [&](std::string_view key) { return field.has(key); }))
    it = std::move(part);
}

void describe(Fields& field, Fallback& it) {
  describe_part(field, it.resources, {"cpus", "memory", "resources"}, 0);
  describe_part(field, it.devices, {"gpus", "devices"}, 0);
  describe_part(field, it.labels, {"labels"}, Labels{});
}

void describe(Fields& field, Request& it) {
  field.include(it.resources);
  field.include(it.devices);
  field.include(it.labels);
  field("fallbacks", it.fallbacks);
}

void describe(Fields& field, Role& it) {
  field("role", it.name);
  field("count", it.count);
  field.include(it.request);
  field("max_count", it.max_count);
  field("equal_per_node", it.equal_per_node);
  field("per_node", it.per_node);
  field("ranked", it.ranked);
}

void describe(Fields& field, Gang& it) {
  if (field.reads() && !field.has("roles")) it.roles.resize(1);
  it.roles.size() == 1 ? field.include(it.roles.front()) : field("roles", it.roles);
  field("spacing", it.spacing);
  field("one_gpu_model", it.one_gpu_model);
  field("required_level", it.required_level);
  field("preferred_level", it.preferred_level);
}

// Nodes

/// Equal devices, side by side.
struct DeviceRow {
  Device device{};
  std::size_t count = 1;
};

void describe(Fields& field, DeviceRow& it) {
  field("kind", it.device.kind);
  field("count", it.count);
  field("address", it.device.address);
  field("model", it.device.model);
  field("memory", it.device.memory);
  field("capability", it.device.capability);
  field("health", it.device.health);
}

void describe(Fields& field, std::vector<Device>& it) {
  std::vector<DeviceRow> rows;
  for (const Device& device : it) {
    if (rows.empty() || rows.back().device != device) rows.push_back({device, 0});
    ++rows.back().count;
  }
  DeviceRow plain{.count = 0};
  if (rows.size() == 1 && it[0] == Device{.model = it[0].model, .memory = it[0].memory})
    plain = std::exchange(rows, {}).front();
  field("gpus", plain.count);
  field("gpu_model", plain.device.model);
  field("gpu_memory", plain.device.memory);
  field("devices", rows);
  if (!field.reads()) return;
  if (plain.count == 0 && plain.device != Device{})
    throw InvalidInput("'gpu_model' and 'gpu_memory' need 'gpus'");
  rows.insert(rows.begin(), plain);
  for (const DeviceRow& row : rows) {
    if (row.count > max_devices_per_node - it.size())
      throw InvalidInput("a node has up to 64 devices");
    it.insert(it.end(), row.count, row.device);
  }
}

struct LinkRow {
  DeviceSet between{};
  DeviceLink link{};
};

void describe(Fields& field, LinkRow& it) {
  field.required("between", it.between);
  field("nvlinks", it.link.nvlinks);
  field("pcie", it.link.pcie);
}

void describe(Fields& field, DeviceLinks& it) {
  std::vector<std::optional<std::uint16_t>> numa_nodes;
  std::vector<LinkRow> rows;
  for (std::size_t a = 0; a < it.extent(); ++a) {
    numa_nodes.push_back(it.numa_node(a));
    for (std::size_t b = 0; b < a; ++b) {
      if (it.between(a, b) != DeviceLink{}) rows.push_back({{a, b}, it.between(a, b)});
    }
  }
  field("numa_nodes", numa_nodes);
  field("links", rows);
  if (!field.reads()) return;
  for (std::size_t a = 0; a < numa_nodes.size(); ++a) {
    if (a > 0) it.connect(0, a, {});  // so that it counts as mentioned
    if (numa_nodes[a]) it.set_numa_node(a, *numa_nodes[a]);
  }
  for (const LinkRow& row : rows) {
    if (row.between.size() < 2) throw InvalidInput("a link is between two devices or more");
    for (const std::size_t a : row.between) {
      for (const std::size_t b : row.between - DeviceSet{a}) it.connect(a, b, row.link);
    }
  }
}

void describe(Fields& field, NodeSpec& it) {
  field.include(it.resources);
  field.include(it.devices);
  field("labels", it.labels);
  field.include(it.links);
}

}  // namespace accelsched::io::log
