#include "queues.hpp"

#include <algorithm>

#include <yaml-cpp/yaml.h>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

constexpr const char* default_queue = "default";

Quota quota_in(const YAML::Node& amounts) {
  if (!amounts.IsMap() && !amounts.IsNull())
    throw InvalidInput("a quota looks like {nvidia.com/gpu: 8, cpu: 64}");
  Quota quota;
  for (const auto& entry : amounts) {
    const auto name = entry.first.as<std::string>();
    const bool is_bytes = name == "gpu_memory";
    quota.push_back(
        io::parse_kubernetes_resource(is_bytes ? "memory" : name, entry.second.as<std::string>()));
    if (is_bytes) quota.back().name = name;
  }
  return quota;
}

/// A label's value cannot hold a slash.
std::string path_in(std::string name) {
  std::ranges::replace(name, '.', '/');
  return name;
}

void read_field(const std::string& key, const YAML::Node& value, QueueSpec& spec,
                std::set<std::string>& namespaces) {
  if (key == "name") {
    spec.name = path_in(value.as<std::string>());
  } else if (key == "weight") {
    spec.weight = value.as<double>();
  } else if (key == "guarantee" || key == "limit") {
    (key == "limit" ? spec.limit : spec.guarantee) = quota_in(value);
  } else if (key == "borrows" || key == "lends") {
    (key == "lends" ? spec.lends : spec.borrows) = value.as<bool>();
  } else if (key == "namespaces") {
    const auto names = value.as<std::vector<std::string>>();
    namespaces.insert(names.begin(), names.end());
  } else {
    throw InvalidInput(
        "'" + key +
        "' is not one of name, weight, guarantee, limit, borrows, lends and namespaces");
  }
}

}  // namespace

Queues::Queues(Site& site) : site_(site) { made(foreign_queue); }

Queues::Entries Queues::read(const Json& config_map) {
  if (!at(config_map, "data").contains("queues.yaml"))
    throw InvalidInput("it has no key queues.yaml");
  const YAML::Node list = YAML::Load(text_at(config_map, "data", "queues.yaml"));
  if (!list.IsSequence() && !list.IsNull()) throw InvalidInput("it is not a list of queues");
  Entries entries;
  std::set<std::string> names;
  for (const YAML::Node& given : list) {
    auto& [spec, namespaces] = entries.emplace_back();
    for (const auto& field : given)
      read_field(field.first.as<std::string>(), field.second, spec, namespaces);
    if (spec.name.empty())
      throw InvalidInput("queue " + std::to_string(entries.size()) + " has no name");
    if (!names.insert(spec.name).second)
      throw InvalidInput("queue '" + spec.name + "' is listed twice");
  }
  return entries;
}

void Queues::follow() {
  const auto refuse = [&](const std::string& cause) {
    put_in_force(entries_.value_or(Entries{}));
    fault_ = "the ConfigMap accelsched-queues is invalid: " + cause;
    log(fault_);
  };
  try {
    std::optional<Entries> entries;
    if (site_.mirror.queues) entries = read(*site_.mirror.queues);
    put_in_force(entries.value_or(Entries{}));
    entries_ = std::move(entries);
    fault_.clear();
  } catch (const InvalidInput& error) {
    refuse(error.what());
  } catch (const YAML::Exception& error) {
    refuse(error.what());
  }
}

/// A queue that is no longer listed may still have running pods, so it only loses its settings.
void Queues::put_in_force(const Entries& entries) {
  for (const QueueSpec& old : site_.scheduler().queues()) {
    const bool is_listed =
        std::ranges::any_of(entries, [&](const Entry& it) { return it.spec.name == old.name; });
    if (!is_listed && !old.name.empty()) site_.report().set_queue({.name = old.name});
  }
  for (const Entry& entry : entries) {
    site_.report().set_queue(entry.spec);
    made_.insert(entry.spec.name);
  }
}

const std::string& Queues::made(const std::string& path) {
  if (!made_.contains(path)) site_.report().set_queue({.name = path});
  return *made_.insert(path).first;
}

std::string Queues::path_for(const Pod& pod) {
  if (!entries_ && !fault_.empty()) throw InvalidInput(fault_);
  std::string path = path_in(pod.wishes->queue);
  if (path == foreign_queue) throw InvalidInput("queue '" + path + "' is not for pods to choose");
  if (!entries_) return made(path.empty() ? default_queue : path);
  if (path.empty()) {
    const auto home = std::ranges::find_if(
        *entries_, [&](const Entry& it) { return it.namespaces.contains(pod.space); });
    path = home != entries_->end() ? home->spec.name : default_queue;
  }
  bool is_listed = false;
  for (const auto& [spec, namespaces] : *entries_) {
    is_listed = is_listed || spec.name == path;
    if ((path + '/').starts_with(spec.name + '/') && !namespaces.empty() &&
        !namespaces.contains(pod.space))
      throw InvalidInput("queue '" + spec.name + "' is not open to namespace " + pod.space);
  }
  if (!is_listed && path != default_queue)
    throw InvalidInput("the ConfigMap accelsched-queues has no queue '" + path + "'");
  return made(path);
}

}  // namespace accelsched::kube
