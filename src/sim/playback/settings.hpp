#pragma once

#include <accelsched/sim/playback.hpp>

#include "../../io/log/header.hpp"

namespace accelsched::sim {

struct PlaybackSettings {
  SchedulerOptions options;
  AnyOrder order;
  AnyPolicy policy;
};

/// Builds the order, policies and options that the header names. A setting in `given` replaces the
/// header's. Throws `InvalidInput` for an unknown name, or for `custom` with no replacement.
PlaybackSettings settings_for(const io::log::Header& header, const PlaybackOptions& given);

/// As `make_policy`, but refuses a policy that needs its whole workload in advance.
AnyPolicy make_online_policy(std::string_view name);

}  // namespace accelsched::sim
