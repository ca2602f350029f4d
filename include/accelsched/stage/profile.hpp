#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <accelsched/resource/request.hpp>

namespace accelsched {

/// What a stage's tasks need, and the executors that they want to run on. Equal by content.
struct ResourceProfile {
  /// What the tasks on one executor share. If unset, the profile is *task-only*: it runs on the
  /// executors of the application's default profile.
  std::optional<Request> executor{};
  /// For one task.
  Request task{.resources = {cpus(1)}};
  /// What an executor needs for itself, on top of `executor`.
  ResourceVector overhead{};

  friend bool operator==(const ResourceProfile&, const ResourceProfile&) = default;
};

namespace detail {

inline ResourceVector larger_of(ResourceVector a, const ResourceVector& b) {
  while (const auto lack = b.shortage_in(a)) a.set({std::string(lack->resource), lack->needed});
  return a;
}

/// `request`, on devices that `other` would accept too.
inline DeviceRequest narrowed_by(DeviceRequest request, const DeviceRequest& other) {
  request.min_memory = std::max(request.min_memory, other.min_memory);
  request.min_capability = std::max(request.min_capability, other.min_capability);
  if (request.models.empty()) request.models = other.models;
  if (other.models.empty()) return request;
  std::erase_if(request.models, [&](const std::string& model) {
    return std::find(other.models.begin(), other.models.end(), model) == other.models.end();
  });
  if (!request.models.empty()) return request;
  throw InvalidInput("two requests for " + request.kind + " devices have no model in common");
}

inline LabelSelector both_of(LabelSelector a, const LabelSelector& b) {
  for (const LabelRule& rule : b) {
    if (std::find(a.begin(), a.end(), rule) == a.end()) a.push_back(rule);
  }
  return a;
}

inline Request larger_of(const Request& a, const Request& b) {
  if (a.fallbacks != b.fallbacks) throw InvalidInput("requests with fallbacks cannot be merged");
  Request merged{.resources = larger_of(a.resources, b.resources),
                 .labels = both_of(a.labels, b.labels),
                 .fallbacks = a.fallbacks};
  for (DeviceRequest request : a.devices) {
    if (const DeviceRequest* other = b.devices.find(request.kind)) {
      request = narrowed_by(std::move(request), *other);
      request.count = std::max(request.count, other->count);
      request.share = std::max(request.share, other->share);
      request.memory = std::max(request.memory, other->memory);
    }
    merged.devices.add(std::move(request));
  }
  for (const DeviceRequest& request : b.devices) {
    if (a.devices.find(request.kind) == nullptr) merged.devices.add(request);
  }
  return merged;
}

}  // namespace detail

/// The larger of each amount, and the conditions of both.
inline ResourceProfile merge_profiles(const ResourceProfile& a, const ResourceProfile& b) {
  ResourceProfile merged{.executor = a.executor ? a.executor : b.executor,
                         .task = detail::larger_of(a.task, b.task),
                         .overhead = detail::larger_of(a.overhead, b.overhead)};
  if (a.executor && b.executor) merged.executor = detail::larger_of(*a.executor, *b.executor);
  return merged;
}

enum class OnConflict : std::uint8_t { fail, merge };

/// The profile of a stage whose parts each name one.
inline ResourceProfile combine_profiles(std::span<const ResourceProfile> parts,
                                        OnConflict on_conflict = OnConflict::fail) {
  if (parts.empty()) throw InvalidInput("there are no profiles to combine");
  ResourceProfile combined = parts.front();
  for (const ResourceProfile& part : parts) {
    if (part == combined) continue;
    if (on_conflict == OnConflict::fail) {
      throw InvalidInput("one stage has profiles that differ; make them equal, or merge them");
    }
    combined = merge_profiles(combined, part);
  }
  return combined;
}

/// What to ask a cluster manager for: the executor and its overhead, on devices and nodes that the
/// tasks accept.
inline Request container_of(const ResourceProfile& profile) {
  if (!profile.executor) throw InvalidInput("a task-only profile asks for no executor");
  if (!profile.executor->fallbacks.empty() || !profile.task.fallbacks.empty()) {
    throw InvalidInput("a profile cannot have fallbacks, since its slots must be known");
  }
  Request container{.resources = profile.executor->resources + profile.overhead,
                    .labels = detail::both_of(profile.executor->labels, profile.task.labels)};
  for (DeviceRequest request : profile.executor->devices) {
    if (const DeviceRequest* task = profile.task.devices.find(request.kind)) {
      request = detail::narrowed_by(std::move(request), *task);
    }
    container.devices.add(std::move(request));
  }
  return container;
}

}  // namespace accelsched
