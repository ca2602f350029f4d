#include "mirror.hpp"

#include <algorithm>
#include <sstream>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

/// How many numbers a list such as "1,3-5" has.
std::int64_t count_of_indexes(const std::string& list) {
  std::istringstream in{list};
  std::int64_t count = 0;
  for (std::int64_t first = 0; in >> first; in.ignore()) {
    std::int64_t last = first;
    if (in.peek() == '-') in.ignore() >> last;
    count += last - first + 1;
  }
  return count;
}

std::size_t size_of_job(const Json& job) {
  const std::int64_t left = number_or(at(job, "spec", "completions"), 1) -
                            number_or(at(job, "status", "succeeded"), 0) -
                            count_of_indexes(text_at(job, "status", "failedIndexes"));
  return static_cast<std::size_t>(
      std::max<std::int64_t>(std::min(number_or(at(job, "spec", "parallelism"), 1), left), 1));
}

std::size_t size_of_pod_group(const Json& group) {
  return static_cast<std::size_t>(
      std::max<std::int64_t>(number_or(at(group, "spec", "minMember"), 1), 1));
}

Budget read_budget(const Json& object) {
  const Json& selector = at(object, "spec", "selector");
  const bool is_counted =
      at(object, "status", "observedGeneration") == at(object, "metadata", "generation");
  Budget budget{.disruptions_allowed =
                    is_counted ? number_or(at(object, "status", "disruptionsAllowed"), 0) : 0};
  if (selector.is_null()) return budget;
  LabelSelector& rules = budget.selector.emplace();
  for (const auto& entry : at(selector, "matchLabels").items())
    rules.push_back(label(entry.key(), text_at(entry.value())));
  for (const Json& expression : at(selector, "matchExpressions"))
    rules.push_back(rule_from(expression));
  return budget;
}

template <class Map, class Read>
void keep(Map& map, const std::string& key, const Json* object, Read read) {
  object != nullptr ? static_cast<void>(map.insert_or_assign(key, read(*object)))
                    : static_cast<void>(map.erase(key));
}

}  // namespace

std::string key_of(Kind kind, const Json& object) {
  const Json& metadata = at(object, "metadata");
  if (kind == Kind::pods) return text_at(metadata, "uid");
  const std::string& space = text_at(metadata, "namespace");
  return (space.empty() ? "" : space + '/') + text_at(metadata, "name");
}

void Mirror::apply(Kind kind, const std::string& key, const Json* object) {
  try {
    read(kind, key, object);
  } catch (const InvalidInput& error) {
    log("ignoring " + key + ": " + error.what());
    read(kind, key, nullptr);
  }
}

void Mirror::read(Kind kind, const std::string& key, const Json* object) {
  switch (kind) {
    case Kind::nodes: return apply_node(key, object);
    case Kind::pods: return apply_pod(key, object);
    case Kind::slices: return apply_slice(key, object);
    case Kind::jobs: changes_.sizes.insert(key); return keep(job_sizes, key, object, size_of_job);
    case Kind::pod_groups:
      changes_.sizes.insert(key);
      return keep(pod_group_sizes, key, object, size_of_pod_group);
    case Kind::budgets: changes_.budgets = true; return keep(budgets, key, object, read_budget);
    case Kind::queues:
      changes_.queues = true;
      return object != nullptr ? static_cast<void>(queues.emplace(*object)) : queues.reset();
    case Kind::claims:
      changes_.claims.insert(key);
      if (const auto* users = find(claimants, key))
        changes_.pods.insert(users->begin(), users->end());
      return keep(claims, key, object, [&](const Json& it) { return read_claim(it, dra_driver); });
    case Kind::device_classes:
      changes_.device_classes = true;
      return keep(device_classes, key, object, read_device_class);
  }
}

void Mirror::apply_pod(const std::string& uid, const Json* object) {
  if (const Pod* old = pod(uid)) {
    if (object != nullptr && old->version == text_at(*object, "metadata", "resourceVersion"))
      return;
    for (const std::string& claim : old->claims) {
      changes_.claims.insert(claim);
      claimants[claim].erase(uid);
      if (claimants[claim].empty()) claimants.erase(claim);
    }
  }
  changes_.pods.insert(uid);
  keep(pods, uid, object, read_pod);
  if (object == nullptr) return;
  for (const std::string& claim : pods.at(uid).claims) claimants[claim].insert(uid);
}

void Mirror::apply_node(const std::string& name, const Json* object) {
  changes_.nodes.insert(name);
  keep(nodes, name, object, [](const Json& node) {
    const Json& metadata = at(node, "metadata");
    const Json& status = at(node, "status");
    // The rest, and above all its list of images, is most of a Node.
    return io::parse_kubernetes_node(
        as_text({{"metadata", {{"name", at(metadata, "name")}, {"labels", at(metadata, "labels")}}},
                 {"spec", at(node, "spec")},
                 {"status",
                  {{"allocatable", at(status, "allocatable")},
                   {"conditions", at(status, "conditions")}}}}));
  });
}

void Mirror::apply_slice(const std::string& name, const Json* object) {
  if (const auto old = node_of_slice_.extract(name)) {
    changes_.nodes.insert(old.mapped());
    slices[old.mapped()].erase(name);
    if (slices[old.mapped()].empty()) slices.erase(old.mapped());
  }
  Slice slice = object != nullptr ? read_slice(*object, dra_driver) : Slice{};
  if (slice.node.empty()) return;
  const std::string& node = *changes_.nodes.insert(slice.node).first;
  node_of_slice_[name] = node;
  slices[node][name] = std::move(slice);
}

}  // namespace accelsched::kube
