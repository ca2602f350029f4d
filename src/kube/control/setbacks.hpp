#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>

#include "site.hpp"

namespace accelsched::kube {

/// What has gone wrong for a workload's earlier pods. The scheduler cannot keep this, since it sees
/// their replacements as new jobs.
class Setbacks {
 public:
  struct Record {
    /// Where its pods could not be bound.
    std::set<std::string> nodes{};
    unsigned undos = 0;
    std::optional<Time> paused_until{};
    std::uint32_t trial_stops = 0;
    Time last{};
  };

  explicit Setbacks(const Site& site) : site_(site) {}

  /// After the first, each undo doubles the pause before the next try, up to ten minutes or so.
  void note_undo(const Wishes& pod, const std::set<std::string>& nodes) {
    Record& record = touch(pod);
    record.nodes.insert(nodes.begin(), nodes.end());
    if (record.undos++ > 0)
      record.paused_until = site_.now + std::chrono::seconds{5U << std::min(record.undos - 1, 7U)};
  }
  void note_trial_stop(const Wishes& pod) { ++touch(pod).trial_stops; }

  /// Null if there have been none.
  [[nodiscard]] const Record* of(const Wishes& pod) const {
    return Mirror::find(records_, key_of(pod));
  }

  void forget_old_ones() {
    std::erase_if(records_, [&](const auto& it) {
      return site_.now > it.second.last + std::chrono::hours{24};
    });
  }

 private:
  /// A lone pod's replacement has another name, and the same owner.
  static const std::string& key_of(const Wishes& pod) {
    return pod.group_size == 1U && !pod.owner.empty() ? pod.owner : pod.group;
  }

  Record& touch(const Wishes& pod) {
    Record& record = records_[key_of(pod)];
    record.last = site_.now;
    return record;
  }

  const Site& site_;
  std::unordered_map<std::string, Record> records_;
};

}  // namespace accelsched::kube
