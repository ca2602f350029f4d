#pragma once

// Settings, jobs and terms that several stories about a `Host` share.

#include "support/host.hpp"

namespace accelsched::testing {

using Names = std::vector<std::string>;

inline SchedulerOptions making_room(Duration grace = {}) {
  return {.preemption = {.for_priority = true, .for_guarantees = true}, .grace = grace};
}

inline Gang elastic(std::size_t least, std::size_t most) {
  return {.roles = {{.request = {.devices = gpu(1)}, .count = least, .max_count = most}}};
}

/// The same gang, kept to the nodes that have the label.
inline Gang only_on(const std::string& key, Gang gang) {
  for (Role& role : gang.roles) role.request.labels = {label(key)};
  return gang;
}

inline const JobTerms urgent{.priority = 10};

}  // namespace accelsched::testing
