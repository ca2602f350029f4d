#pragma once

#include <deque>
#include <map>
#include <optional>

#include <accelsched/stage/decisions.hpp>

namespace accelsched::detail::stages {

/// The last status of the `remembered_stages` stages whose graphs were most lately over.
class StageHistory {
 public:
  void add(StageId id, StageStatus status) {
    statuses_.emplace(id, status);
    order_.push_back(id);
    if (order_.size() <= remembered_stages) return;
    statuses_.erase(order_.front());
    order_.pop_front();
  }

  [[nodiscard]] std::optional<StageStatus> find(StageId id) const {
    const auto found = statuses_.find(id);
    return found != statuses_.end() ? std::optional{found->second} : std::nullopt;
  }

 private:
  std::map<StageId, StageStatus> statuses_;
  std::deque<StageId> order_;
};

}  // namespace accelsched::detail::stages
