#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/stage/detail/profiles/merge.hpp>
#include <accelsched/stage/detail/profiles/model_executor.hpp>
#include <accelsched/stage/executor.hpp>
#include <accelsched/stage/slots.hpp>

namespace accelsched::detail::stages {

struct StageRun;

/// The executors of one container.
struct Fleet {
  FleetId id{};
  /// The first that named it. Only the default fleet's can be task-only.
  ResourceProfile profile{};
  Request container{};

  /// How many of its executors have each `Standing` but `none`.
  std::size_t supply = 0;
  std::size_t burden = 0;
  /// How many have been asked for and have not come.
  std::size_t missing = 0;
  /// More will be asked for in time.
  bool is_ramping = false;
  /// Some have come since the last `decide`.
  bool has_newcomers = false;

  /// The stage for which some of them are being kept, if any.
  StageRun* gatherer = nullptr;
  /// The last pass in which a stage found them full.
  std::uint64_t blocked_in = 0;

  [[nodiscard]] std::size_t index() const { return static_cast<std::size_t>(id); }
};

inline bool covers(const DeviceRequest& large, const DeviceRequest& small) {
  const bool has_model =
      small.models.empty() ||
      (!large.models.empty() && std::includes(small.models.begin(), small.models.end(),
                                              large.models.begin(), large.models.end()));
  return has_model && large.count >= small.count && large.share >= small.share &&
         large.memory >= small.memory && large.min_memory >= small.min_memory &&
         large.min_capability >= small.min_capability;
}

/// Whether whatever is granted for `large` would do for `small`.
inline bool covers(const Request& large, const Request& small) {
  const auto is_covered = [&](const DeviceRequest& request) {
    const DeviceRequest* other = large.devices.find(request.kind);
    return other != nullptr && covers(*other, request);
  };
  return small.resources.fits_in(large.resources) &&
         both_of(large.labels, small.labels) == large.labels &&
         std::all_of(small.devices.begin(), small.devices.end(), is_covered);
}

/// Fleets last as long as the scheduler, and never move.
class Fleets {
 public:
  explicit Fleets(const ResourceProfile& usual) {
    all_.push_back(
        {.profile = usual, .container = usual.executor ? container_of(usual) : Request{}});
  }

  [[nodiscard]] std::deque<Fleet>& all() { return all_; }
  [[nodiscard]] Fleet& usual() { return all_.front(); }

  Fleet& of(const ResourceProfile& profile) {
    if (!profile.executor) return usual();
    Request container = container_of(profile);
    for (Fleet& fleet : all_) {
      if (fleet.container == container && fleet.profile.overhead == profile.overhead) return fleet;
    }
    return all_.emplace_back(
        Fleet{FleetId{static_cast<std::uint32_t>(all_.size())}, profile, std::move(container)});
  }

  Fleet& at(FleetId id) {
    const auto index = static_cast<std::size_t>(id);
    if (index >= all_.size()) throw InvalidInput("there is no fleet " + std::to_string(index));
    return all_[index];
  }

 private:
  std::deque<Fleet> all_;
};

}  // namespace accelsched::detail::stages
