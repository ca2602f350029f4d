#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/books.hpp>

namespace accelsched::detail::stages {

/// Counts failures against the narrowest thing that can be blamed, and keeps tasks off it.
class Exclusions {
 public:
  explicit Exclusions(Books& books) : books_(books) {}

  [[nodiscard]] std::vector<Exclusion> all() const {
    std::vector<Exclusion> found;
    found.reserve(sentences_.size());
    for (const auto& entry : sentences_) found.push_back(entry.first);
    return found;
  }

  /// By the host's own word, until `readmit`. False if the executor has gone.
  bool exclude(const Exclusion& what) {
    if (!is_there(what)) return false;
    impose(what, {});
    return true;
  }

  bool readmit(const Exclusion& what) { return is_there(what) && lift(what); }

  /// Kept apart from the sentences, so that the end of either leaves the other in force.
  void set_draining(NodeId id, bool is_draining) {
    if (is_draining ? draining_.insert(id).second : draining_.erase(id) != 0) apply_to(id);
  }

  void note_success(const Placement& placement) {
    if (strikes_.empty()) return;
    strikes_.erase({.executor = as_executor(placement.node)});
    for (const std::size_t device : placement.devices()) {
      strikes_.erase({.executor = as_executor(placement.node), .device = device});
    }
  }

  void note_failure(const Placement& placement, StageId stage) {
    const ExclusionRules& rules = books_.options.exclusion;
    const Sentence sentence{books_.now + rules.timeout, stage};
    const NodeId id = placement.node;
    const auto convicts = [&](const Exclusion& what) {
      if (rules.failures == 0 || ++strikes_[what] < rules.failures) return false;
      strikes_.erase(what);
      return true;
    };
    bool is_executor_bad = placement.devices().empty() && convicts({.executor = as_executor(id)});
    for (const std::size_t device : placement.devices()) {
      if (!convicts({.executor = as_executor(id), .device = device})) continue;
      impose({.executor = as_executor(id), .device = device}, sentence);
      is_executor_bad = is_executor_bad || has_bad_devices(id);
    }
    if (!is_executor_bad || sentences_.contains({.executor = as_executor(id)})) return;
    impose({.executor = as_executor(id)}, sentence);
    const std::string host = books_.executors[id.slot].host();
    if (rules.executors_per_host == 0) return;
    // Executors that have since been replaced count too.
    convictions_.emplace_back(host, sentence);
    const auto is_here = [&](const auto& each) { return each.first == host; };
    if (std::count_if(convictions_.begin(), convictions_.end(), is_here) >=
        rules.executors_per_host) {
      std::erase_if(convictions_, is_here);
      impose({.host = host}, sentence);
    }
  }

  void note_arrival(NodeId id) {
    if (!sentences_.contains({.host = books_.executors[id.slot].host()})) return;
    books_.executors[id.slot].came_excluded = true;
    apply_to(id);
  }

  void note_departure(NodeId id) {
    const auto forget = [id](auto& table) {
      table.erase(table.lower_bound({.executor = as_executor(id)}),
                  table.upper_bound({.executor = as_executor(id), .device = max_devices_per_node}));
    };
    forget(sentences_);
    forget(strikes_);
    draining_.erase(id);
  }

  /// A stage that has failed for good is the likelier culprit.
  void pardon_for(StageId stage) {
    lift_if([stage](const Exclusion&, const Sentence& each) { return each.blamed_by == stage; });
    std::erase_if(convictions_,
                  [stage](const auto& each) { return each.second.blamed_by == stage; });
  }

  /// Lifts those that failures have led to, for work that has nowhere else to run.
  bool pardon_within(const Reach& reach) {
    const auto is_in_reach = [&](std::size_t slot) { return reach.all().node_at(slot) != nullptr; };
    return lift_if([&](const Exclusion& what, const Sentence& sentence) {
      if (!sentence.until) return false;
      if (what.host.empty()) return is_in_reach(what.executor.slot);
      const Executors::Slots& there = books_.executors.named(1, what.host);
      return std::any_of(there.begin(), there.end(), is_in_reach);
    });
  }

  void keep_time() {
    if (next_expiry_ > books_.now) return;
    lift_if([&](const Exclusion&, const Sentence& each) {
      return each.until.value_or(never) <= books_.now;
    });
    std::erase_if(convictions_, [&](const auto& each) { return each.second.until <= books_.now; });
    find_next_expiry();
  }

  void ask_for_call() const {
    if (next_expiry_ != never) books_.call_by(next_expiry_);
  }

 private:
  /// Unset if the host has asked for it.
  struct Sentence {
    std::optional<Time> until{};
    std::optional<StageId> blamed_by{};
  };

  [[nodiscard]] bool is_there(const Exclusion& what) const {
    const bool names_executor = what.executor != ExecutorId{};
    if (what.host.empty() != names_executor || (what.device && !names_executor)) {
      throw InvalidInput("an exclusion names a host, or an executor, or an executor and a device");
    }
    const Cluster& cluster = books_.executors.cluster();
    if (!names_executor || !cluster.contains(as_node(what.executor))) return !names_executor;
    if (what.device) static_cast<void>(cluster.node(as_node(what.executor)).device(*what.device));
    return true;
  }

  /// An executor is also no use once it has no device left.
  [[nodiscard]] bool has_bad_devices(NodeId id) const {
    const std::uint32_t limit = books_.options.exclusion.devices_per_executor;
    const Hardware& hardware = books_.executors.cluster().node(id).hardware();
    const std::size_t excluded = hardware.device_count() - hardware.healthy().size() -
                                 books_.executors[id.slot].broken.size();
    return limit != 0 && (excluded >= limit || hardware.healthy().empty());
  }

  void impose(const Exclusion& what, Sentence sentence) {
    const auto [entry, is_new] = sentences_.try_emplace(what, sentence);
    if (entry->second.until) entry->second = sentence;
    next_expiry_ = std::min(next_expiry_, entry->second.until.value_or(never));
    if (is_new) apply(what);
  }

  bool lift(const Exclusion& what) {
    if (sentences_.erase(what) == 0) return false;
    apply(what);
    return true;
  }

  template <class Predicate>
  bool lift_if(Predicate is_lifted) {
    std::vector<Exclusion> lifted;
    for (const auto& [what, sentence] : sentences_) {
      if (is_lifted(what, sentence)) lifted.push_back(what);
    }
    for (const Exclusion& what : lifted) lift(what);
    if (!lifted.empty()) find_next_expiry();
    return !lifted.empty();
  }

  void find_next_expiry() {
    next_expiry_ = never;
    for (const auto& entry : sentences_) {
      next_expiry_ = std::min(next_expiry_, entry.second.until.value_or(never));
    }
    for (const auto& entry : convictions_)
      next_expiry_ = std::min(next_expiry_, *entry.second.until);
  }

  void apply(const Exclusion& what) {
    if (what.device) {
      books_.executors.set_excluded(as_node(what.executor), *what.device,
                                    sentences_.contains(what));
    } else if (what.host.empty()) {
      apply_to(as_node(what.executor));
    } else {
      for (const std::uint32_t slot : books_.executors.named(1, what.host)) {
        apply_to(books_.executors.cluster().id_at(slot));
      }
    }
  }

  void apply_to(NodeId id) {
    books_.executors.set_excluded(
        id, draining_.contains(id) || sentences_.contains({.executor = as_executor(id)}) ||
                sentences_.contains({.host = books_.executors[id.slot].host()}));
  }

  Books& books_;
  std::map<Exclusion, Sentence> sentences_;
  /// Those that their cluster manager has asked back.
  std::set<NodeId> draining_;
  /// Failures in a row.
  std::map<Exclusion, std::uint32_t> strikes_;
  /// The hosts of executors that were excluded lately.
  std::vector<std::pair<std::string, Sentence>> convictions_;
  Time next_expiry_ = never;
};

}  // namespace accelsched::detail::stages
