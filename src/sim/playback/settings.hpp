#pragma once

#include <accelsched/sim/playback.hpp>

#include "../../io/log/header.hpp"

namespace accelsched::sim {

struct PlaybackSettings {
  SchedulerOptions options;
  AnyOrder order;
  AnyPolicy policy;
};

/// The header's names as code, or what `given` has in their place.
PlaybackSettings settings_for(const io::log::Header& header, const PlaybackOptions& given);

/// As `make_policy`, for those that need no workload.
AnyPolicy make_online_policy(std::string_view name);

}  // namespace accelsched::sim
