#include "job_shapes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/resource/detail/mig.hpp>
#include <accelsched/sim/replay.hpp>

#include "../io/numbers.hpp"

namespace accelsched::sim {
namespace {

std::string_view kind_of_label(std::string_view key) {
  for (const std::string_view prefix : {io::partition_prefix, io::feature_prefix}) {
    if (key.starts_with(prefix)) return prefix;
  }
  return key;
}

/// Divides the total into parts that are as nearly equal as their capacities allow. If they cannot
/// hold it, the capacities are ignored.
std::vector<std::int64_t> divided(std::int64_t total, std::vector<std::int64_t> capacities) {
  const detail::Wide room = std::accumulate(capacities.begin(), capacities.end(), detail::Wide{});
  // Slurm rounds a size such as 1007.52G, so a job that had whole nodes can seem a little larger.
  if (room < total && (total - room) * 2000 <= total) total = static_cast<std::int64_t>(room);
  if (room < total) std::ranges::fill(capacities, total);
  std::vector<std::size_t> smallest_first(capacities.size());
  std::iota(smallest_first.rbegin(), smallest_first.rend(), 0);
  std::ranges::stable_sort(smallest_first, {}, [&](std::size_t at) { return capacities[at]; });
  auto left = std::ssize(capacities);
  for (const std::size_t at : smallest_first) {
    capacities[at] = std::min(capacities[at], total / left--);
    total -= capacities[at];
  }
  return capacities;
}

}  // namespace

NodeFacts::NodeFacts(std::span<const NodeSpec> nodes) {
  for (const NodeSpec& node : nodes) {
    has_cpus = has_cpus || !node.resources.cpus().is_zero();
    has_memory = has_memory || !node.resources.memory().is_zero();
    has_models = has_models || std::ranges::any_of(node.devices, [](const Device& it) {
                   return !it.model.empty();
                 });
    for (const auto& [key, value] : node.labels) {
      kinds_of_label_.emplace(kind_of_label(key));
      if (key == io::shards_per_gpu_key)
        shards_per_gpu.insert(io::whole_number(value, max_gang_size).value_or(0));
    }
  }
  shards_per_gpu.erase(0);
}

bool NodeFacts::knows(std::string_view key) const {
  return key == node_name_key || kinds_of_label_.contains(kind_of_label(key));
}

std::vector<std::string> ignored_needs(std::span<const NodeSpec> nodes,
                                       std::span<const io::LoggedJob> jobs) {
  const NodeFacts facts{nodes};
  const bool knows_partitions = facts.knows(io::partition_prefix);
  std::set<std::string> ignored;
  for (const io::LoggedJob& job : jobs) {
    if (!facts.has_cpus && !job.cpus.is_zero()) ignored.emplace("CPUs");
    if (!facts.has_memory && !job.memory.is_zero()) ignored.emplace("memory");
    if (!facts.has_models && !job.models.empty()) ignored.emplace("models");
    if (facts.shards_per_gpu.empty() && job.shards != 0) ignored.emplace("shards");
    if (!knows_partitions && !job.partitions.empty()) ignored.emplace("partitions");
    for (const LabelRule& rule : job.labels) {
      const std::string_view key = detail::first_key_of(rule);
      if (!facts.knows(key))
        ignored.emplace(key.starts_with(io::feature_prefix) ? "features" : key);
    }
  }
  return {ignored.begin(), ignored.end()};
}

JobShapes::JobShapes(std::span<const NodeSpec> nodes) : facts_(nodes) {
  std::map<std::pair<std::uint64_t, Labels>, std::size_t> positions;
  for (const NodeSpec& spec : nodes) {
    const Node node{spec};
    const auto [known, is_new] =
        positions.try_emplace({node.hardware().hash(), spec.labels}, classes_.size());
    if (is_new) classes_.push_back({node, 0});
    ++classes_[known->second].count;
  }
}

const Gang& JobShapes::gang_for(const io::LoggedJob& job) {
  if (job.gang) return *job.gang;
  const auto [entry, is_new] = known_.try_emplace(needs_of(job));
  if (is_new) entry->second = work_out(entry->first);
  return entry->second;
}

Request JobShapes::Needs::request(ResourceVector part, Quantity gpu_count) const {
  if (gpu_count <= max_devices_per_node)
    return {std::move(part), gpu(gpu_count).of_models(models), labels};
  // No node has so many. This asks for them in a form that is valid, and is refused as too large.
  part += {resource("GPUs on one node", gpu_count)};
  return {std::move(part), {}, labels};
}

std::size_t JobShapes::HashOfNeeds::operator()(const Needs& needs) const {
  detail::Hasher hasher;
  hasher.add(needs.gpus.units()).add(std::uint64_t{needs.nodes}).add(std::uint64_t{needs.shards});
  detail::hash_into(hasher, needs.resources);
  detail::hash_into(hasher, needs.labels);
  for (const std::string& model : needs.models) hasher.add(model);
  for (const Needs& component : needs.components) hasher.add(std::uint64_t{(*this)(component)});
  return hasher.value();
}

JobShapes::Needs JobShapes::needs_of(const io::LoggedJob& job) const {
  Needs needs{.gpus = job.gpus,
              .resources = {cpus(facts_.has_cpus ? job.cpus : Quantity{}),
                            memory(facts_.has_memory ? job.memory : Bytes{})},
              .nodes = job.nodes,
              .is_even = !job.gpus_per_node.is_zero(),
              .shards = job.gpus.is_zero() && !facts_.shards_per_gpu.empty() ? job.shards : 0,
              .required_level = job.required_level};
  if (facts_.has_models) needs.models = job.models;
  for (const LabelRule& rule : job.labels) {
    if (facts_.knows(detail::first_key_of(rule))) needs.labels.push_back(rule);
  }
  if (!job.partitions.empty() && facts_.knows(io::partition_prefix)) {
    std::vector<LabelSelector> terms;
    terms.reserve(job.partitions.size());
    for (const std::string& name : job.partitions)
      terms.push_back({label(std::string(io::partition_prefix) + name)});
    needs.labels.push_back(terms.size() == 1 ? terms.front().front() : any_of(terms));
  }
  for (const io::LoggedJob& component : job.components)
    needs.components.push_back(needs_of(component));
  return needs;
}

Gang JobShapes::work_out(const Needs& needs) const {
  Gang gang;
  if (needs.components.empty()) {
    gang = needs.shards != 0  ? on_shards(needs)
           : needs.nodes != 0 ? on_given_nodes(needs)
                              : on_fewest_nodes(needs);
  }
  for (const Needs& component : needs.components) {
    // A gang has one spacing, so each component keeps its nodes apart by itself.
    for (Role& role : work_out(component).roles) {
      role.per_node = role.count > 1 && component.nodes != 0 ? 1 : 0;
      gang.roles.push_back(std::move(role));
    }
  }
  gang.required_level = needs.required_level;
  return gang;
}

std::size_t JobShapes::room_on(const NodeClass& nodes, const Request& request) {
  if (detail::broken_rule(request.labels, nodes.node) != nullptr) return 0;
  const Hardware& hardware = nodes.node.hardware();
  return detail::headroom(detail::shape_of(request), hardware, NodeState::idle(hardware)).tasks;
}

Gang JobShapes::on_fewest_nodes(const Needs& needs) const {
  // A job is cut into slices: one for each GPU, or without any, for each CPU.
  const ResourceVector& total = needs.resources;
  const bool has_gpus = !needs.gpus.is_zero();
  const std::int64_t slices =
      (has_gpus ? needs.gpus : total.cpus()).units() / Quantity::units_per_whole;
  if (slices <= 1) return gang_of(1, needs.request(total, needs.gpus));
  const auto request_for = [&](std::size_t count) {
    const auto part = [&](auto amount) {
      return decltype(amount)::from_units(
          detail::scale(amount.units(), static_cast<std::int64_t>(count), slices));
    };
    return needs.request({cpus(part(total.cpus())), memory(part(total.memory()))},
                         has_gpus ? count : 0);
  };

  const Request slice = request_for(1);
  std::map<std::size_t, std::size_t, std::greater<>> nodes_by_room;
  for (const NodeClass& each : classes_) nodes_by_room[room_on(each, slice)] += each.count;
  const auto count = static_cast<std::size_t>(slices);
  const std::size_t room = nodes_by_room.empty() ? 0 : nodes_by_room.begin()->first;
  // A member can have only one MIG instance.
  if (room == 0 || std::ranges::any_of(needs.models, detail::is_instance_model))
    return gang_of(std::min(count, max_gang_size), slice);
  if (room >= count) return gang_of(1, request_for(count));

  const std::size_t full = count / room;
  const std::size_t rest = count % room;
  std::size_t hold_the_rest = 0;
  for (const auto& [size, nodes] : nodes_by_room) hold_the_rest += size >= rest ? nodes : 0;
  // Too few nodes are that large, so the placer is left to use smaller ones as well.
  if (nodes_by_room.begin()->second < full || (rest > 0 && hold_the_rest <= full)) {
    return gang_of(std::min(count, max_gang_size), slice);
  }
  Gang gang = gang_of(full, request_for(room));
  if (rest > 0) gang.roles.push_back({.request = request_for(rest)});
  return gang;
}

Gang JobShapes::on_given_nodes(const Needs& needs) const {
  if (needs.gpus > needs.nodes && std::ranges::any_of(needs.models, detail::is_instance_model)) {
    Gang gang = on_fewest_nodes(needs);
    if (needs.nodes == 1) gang.spacing = Spacing::strict_pack;
    return gang;
  }
  // GPUs, CPUs and memory. A fraction of a GPU is not divided further, and nor is a whole one.
  using Amounts = std::array<std::int64_t, 3>;
  const std::int64_t step =
      needs.is_even ? needs.gpus.units() / static_cast<std::int64_t>(needs.nodes)
                    : std::clamp<std::int64_t>(needs.gpus.units(), 1, Quantity::units_per_whole);
  const Amounts totals{needs.gpus.units() / step, needs.resources.cpus().units(),
                       needs.resources.memory().units()};
  const Request one_gpu = needs.request({}, needs.gpus.is_zero() ? 0 : 1);
  std::vector<std::pair<Amounts, std::size_t>> sizes;
  for (const NodeClass& each : classes_) {
    const ResourceVector& capacity = each.node.hardware().capacity();
    const auto room = static_cast<std::int64_t>(room_on(each, one_gpu));
    if (room != 0)
      sizes.push_back({{needs.is_even || totals[0] == 0 ? 1 : room, capacity.cpus().units(),
                        capacity.memory().units()},
                       each.count});
  }
  std::ranges::sort(sizes, std::greater{});
  std::array<std::vector<std::int64_t>, 3> parts;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    for (const auto& [size, count] : sizes)
      parts[at].resize(std::min(parts[at].size() + count, needs.nodes), size[at]);
    parts[at].resize(needs.nodes);
    parts[at] = divided(totals[at], std::move(parts[at]));
  }
  // What is left over from dividing is a few billionths or bytes, and not worth a role of its own.
  const auto is_like = [&](std::size_t a, std::size_t b) {
    return parts[0][a] == parts[0][b] && std::abs(parts[1][a] - parts[1][b]) <= 1 &&
           std::abs(parts[2][a] - parts[2][b]) <= 1;
  };
  Gang gang{.spacing = needs.nodes > 1 ? Spacing::strict_spread : Spacing::pack};
  for (std::size_t first = 0, end = 0; first < needs.nodes; first = end) {
    while (end < needs.nodes && is_like(first, end)) ++end;
    const ResourceVector part{cpus(Quantity::from_units(parts[1][end - 1])),
                              memory(Bytes::from_units(parts[2][end - 1]))};
    gang.roles.push_back(
        {.request = needs.request(part, Quantity::from_units(parts[0][first] * step)),
         .count = end - first});
  }
  return gang;
}

Gang JobShapes::on_shards(const Needs& needs) const {
  Needs without = needs;
  without.nodes = std::max<std::size_t>(needs.nodes, 1);
  Gang gang = on_given_nodes(without);
  const std::size_t shards = (needs.shards + without.nodes - 1) / without.nodes;
  for (Role& role : gang.roles) {
    // Nodes that divide their GPUs differently are alternatives.
    for (const std::size_t per_gpu : facts_.shards_per_gpu) {
      const std::size_t count = std::min((shards + per_gpu - 1) / per_gpu, max_devices_per_node);
      const Quantity share = std::min(Quantity::ratio(static_cast<std::int64_t>(shards),
                                                      static_cast<std::int64_t>(per_gpu * count)),
                                      Quantity{1});
      LabelSelector labels = needs.labels;
      labels.push_back(label(std::string(io::shards_per_gpu_key), std::to_string(per_gpu)));
      const DeviceRequests devices = gpu(share).on_each_of(count);
      if (role.request.devices.empty()) {
        role.request = {role.request.resources, devices, labels};
      } else {
        role.request.fallbacks.push_back({.devices = devices, .labels = labels});
      }
    }
  }
  return gang;
}

}  // namespace accelsched::sim
