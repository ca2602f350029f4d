#pragma once

#include <optional>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/detail/change_log.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/detail/hash_index.hpp>

namespace accelsched::detail {

/// The node last seen in each slot. Equal hardware is given one address, so that it compares in one
/// step, and so that scoring a large cluster reads a few objects that stay in the cache.
template <class = Deferred>
class BasicRoster {
 public:
  /// Notes the slot's node, and calls `use(const Hardware&)` with the shared copy of its hardware.
  /// The slot's earlier hardware lives until `use` returns, and stays if it throws.
  template <class Use>
  void seat(std::size_t slot, const Node& node, Use use) {
    if (slot >= seats_.size()) seats_.resize(slot + 1);
    Seat& seat = seats_[slot];
    if (seat.node && seat.node->is(node)) return use(classes_[seat.row].sample.hardware());
    const std::uint32_t row = class_of(node);
    use(classes_[row].sample.hardware());
    ++classes_[row].nodes;
    vacate(slot);
    seat = {node, row};
    replaced_.touch(slot);
  }

  void vacate(std::size_t slot) {
    if (node_at(slot) == nullptr) return;
    Seat& seat = seats_[slot];
    seat.node.reset();
    replaced_.touch(slot);
    if (--classes_[seat.row].nodes != 0) return;
    by_hardware_.erase(seat.row);
    vacant_.push_back(seat.row);
  }

  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    return slot < seats_.size() && seats_[slot].node ? &*seats_[slot].node : nullptr;
  }

  /// The slots whose node came, went or was described anew.
  [[nodiscard]] const ChangeLog& replaced() const { return replaced_; }

 private:
  struct Seat {
    std::optional<Node> node{};
    std::uint32_t row = 0;
  };

  struct Class {
    Node sample;
    std::size_t nodes = 0;
  };

  std::uint32_t class_of(const Node& node) {
    const auto found = by_hardware_.find(node.hardware().hash(), [&](std::uint32_t row) {
      return classes_[row].sample.hardware() == node.hardware();
    });
    if (found) return *found;
    if (vacant_.empty()) {
      classes_.push_back({node});
      vacant_.push_back(static_cast<std::uint32_t>(classes_.size() - 1));
    }
    const std::uint32_t row = vacant_.back();
    classes_[row].sample = node;
    by_hardware_.insert(row, node.hardware().hash());
    vacant_.pop_back();
    return row;
  }

  std::vector<Seat> seats_;
  std::vector<Class> classes_;
  std::vector<std::uint32_t> vacant_;
  HashIndex by_hardware_;
  ChangeLog replaced_;
};
using Roster = BasicRoster<>;

}  // namespace accelsched::detail
