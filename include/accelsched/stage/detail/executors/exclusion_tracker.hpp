#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/map.hpp>

#include <accelsched/scheduling/detail/shell.hpp>
#include <accelsched/stage/detail/executors/executor_table.hpp>

namespace accelsched::detail::stages {

/// Counts failures against the narrowest thing that can be blamed, and keeps new tasks off it:
/// first a device, then its executor, then the executor's host.
class ExclusionTracker {
 public:
  ExclusionTracker(const ExclusionRules& rules, const Clock& clock, ExecutorTable& executors)
      : rules_(rules), clock_(clock), executors_(executors) {}

  [[nodiscard]] std::vector<Exclusion> all() const {
    return entries_ | ranges::views::keys | ranges::to<std::vector>();
  }

  /// When `expire` may next have something to do.
  [[nodiscard]] std::optional<Time> next_expiry() const {
    return next_expiry_ != never ? std::optional{next_expiry_} : std::nullopt;
  }

  // The host's word

  /// Lasts until `readmit`. False if the executor has gone.
  bool exclude(const Exclusion& what) {
    if (!exists(what)) return false;
    impose(what, {});
    return true;
  }

  bool readmit(const Exclusion& what) { return exists(what) && lift(what); }

  /// A drain is kept apart from the exclusions, so that the end of one leaves the other in force.
  void set_draining(NodeId id, bool is_draining) {
    if (is_draining ? draining_.insert(id).second : draining_.erase(id) != 0) apply_to(id);
  }

  /// A drain that never ends.
  void decommission(NodeId id) {
    if (decommissioned_.insert(id).second) apply_to(id);
  }

  [[nodiscard]] bool is_draining(NodeId id) const {
    return draining_.contains(id) || decommissioned_.contains(id);
  }

  // Tasks and executors

  void note_success(const Placement& placement) {
    if (failure_counts_.empty()) return;
    failure_counts_.erase({.executor = as_executor(placement.node)});
    for (const std::size_t device : placement.devices()) {
      failure_counts_.erase({.executor = as_executor(placement.node), .device = device});
    }
  }

  void note_failure(const Placement& placement, StageId stage) {
    const ExclusionEntry entry{clock_.now() + rules_.timeout, stage};
    const NodeId id = placement.node;
    const Exclusion executor{.executor = as_executor(id)};
    bool is_executor_bad = placement.devices().empty() && reaches_limit(executor);
    for (const std::size_t position : placement.devices()) {
      const Exclusion device{.executor = as_executor(id), .device = position};
      if (!reaches_limit(device)) continue;
      impose(device, entry);
      is_executor_bad = is_executor_bad || has_too_few_devices(id);
    }
    if (!is_executor_bad || entries_.contains(executor)) return;
    impose(executor, entry);
    count_against_host(executors_[id.slot].host(), entry);
  }

  void note_arrival(NodeId id) {
    if (entries_.contains({.host = executors_[id.slot].host()})) executors_.exclude_on_arrival(id);
  }

  void note_departure(NodeId id) {
    const auto forget = [id](auto& table) {
      table.erase(table.lower_bound({.executor = as_executor(id)}),
                  table.upper_bound({.executor = as_executor(id), .device = max_devices_per_node}));
    };
    forget(entries_);
    forget(failure_counts_);
    draining_.erase(id);
    decommissioned_.erase(id);
  }

  // Lifting what failures have led to

  /// For a stage that has failed for good, which makes it a likelier cause than the hardware.
  void lift_caused_by(StageId stage) {
    lift_if([&](const Exclusion&, const ExclusionEntry& entry) { return entry.cause == stage; });
    std::erase_if(host_marks_, [&](const HostMark& mark) { return mark.entry.cause == stage; });
  }

  /// For a stage that has nowhere else to run: lifts those that touch an executor whose slot
  /// passes `is_wanted`. False if there was none.
  template <class Predicate>
  bool lift_on(Predicate is_wanted) {
    return lift_if([&](const Exclusion& what, const ExclusionEntry& entry) {
      if (!entry.until) return false;
      if (what.host.empty()) return is_wanted(what.executor.slot);
      return std::ranges::any_of(executors_.named(Locality::host, what.host), is_wanted);
    });
  }

  void expire() {
    const Time now = clock_.now();
    if (next_expiry_ > now) return;
    lift_if([&](const Exclusion&, const ExclusionEntry& entry) { return entry.expiry() <= now; });
    std::erase_if(host_marks_, [&](const HostMark& mark) { return mark.entry.expiry() <= now; });
    find_next_expiry();
  }

 private:
  /// Both fields are unset if the host asked for the exclusion.
  struct ExclusionEntry {
    std::optional<Time> until{};
    /// The stage whose task failed last.
    std::optional<StageId> cause{};

    [[nodiscard]] Time expiry() const { return until.value_or(never); }
  };

  /// An executor on this host was excluded. The mark outlives the executor, which may be replaced.
  struct HostMark {
    std::string host;
    ExclusionEntry entry;
  };

  /// Throws if `what` is malformed. Any host counts as existing.
  [[nodiscard]] bool exists(const Exclusion& what) const {
    const bool names_executor = what.executor != ExecutorId{};
    if (what.host.empty() != names_executor || (what.device && !names_executor)) {
      throw InvalidInput("an exclusion names a host, or an executor, or an executor and a device");
    }
    const Cluster& cluster = executors_.cluster();
    if (!names_executor || !cluster.contains(as_node(what.executor))) return !names_executor;
    if (what.device) static_cast<void>(cluster.node(as_node(what.executor)).device(*what.device));
    return true;
  }

  /// Counts one more failure. True if that makes enough in a row, and the count then starts over.
  bool reaches_limit(const Exclusion& what) {
    if (rules_.failures == 0 || ++failure_counts_[what] < rules_.failures) return false;
    failure_counts_.erase(what);
    return true;
  }

  /// Whether `devices_per_executor` of its devices are excluded, or all that it has.
  [[nodiscard]] bool has_too_few_devices(NodeId id) const {
    const std::uint32_t limit = rules_.devices_per_executor;
    const Hardware& hardware = executors_.cluster().node(id).hardware();
    const std::size_t excluded =
        hardware.device_count() - hardware.healthy().size() - executors_[id.slot].broken.size();
    return limit != 0 && (excluded >= limit || hardware.healthy().empty());
  }

  void count_against_host(const std::string& host, const ExclusionEntry& entry) {
    if (rules_.executors_per_host == 0) return;
    host_marks_.push_back({host, entry});
    if (std::ranges::count(host_marks_, host, &HostMark::host) < rules_.executors_per_host) return;
    std::erase_if(host_marks_, [&](const HostMark& mark) { return mark.host == host; });
    impose({.host = host}, entry);
  }

  /// An exclusion that the host asked for is never replaced by one that expires.
  void impose(const Exclusion& what, const ExclusionEntry& entry) {
    const auto [found, is_new] = entries_.try_emplace(what, entry);
    if (found->second.until) found->second = entry;
    next_expiry_ = std::min(next_expiry_, found->second.expiry());
    if (is_new) apply(what);
  }

  bool lift(const Exclusion& what) {
    if (entries_.erase(what) == 0) return false;
    apply(what);
    return true;
  }

  template <class Predicate>
  bool lift_if(Predicate is_lifted) {
    std::vector<Exclusion> lifted;
    for (const auto& [what, entry] : entries_) {
      if (is_lifted(what, entry)) lifted.push_back(what);
    }
    for (const Exclusion& what : lifted) lift(what);
    if (!lifted.empty()) find_next_expiry();
    return !lifted.empty();
  }

  void find_next_expiry() {
    next_expiry_ = never;
    for (const ExclusionEntry& entry : entries_ | ranges::views::values) {
      next_expiry_ = std::min(next_expiry_, entry.expiry());
    }
    for (const HostMark& mark : host_marks_) {
      next_expiry_ = std::min(next_expiry_, mark.entry.expiry());
    }
  }

  /// Brings the executor table in line with the entry for `what`, or with its absence.
  void apply(const Exclusion& what) {
    if (what.device) {
      executors_.set_device_excluded(as_node(what.executor), *what.device, entries_.contains(what));
    } else if (what.host.empty()) {
      apply_to(as_node(what.executor));
    } else {
      for (const std::uint32_t slot : executors_.named(Locality::host, what.host)) {
        apply_to(executors_.cluster().id_at(slot));
      }
    }
  }

  void apply_to(NodeId id) {
    executors_.set_excluded(id, is_draining(id) ||
                                    entries_.contains({.executor = as_executor(id)}) ||
                                    entries_.contains({.host = executors_[id.slot].host()}));
  }

  const ExclusionRules& rules_;
  const Clock& clock_;
  ExecutorTable& executors_;

  std::map<Exclusion, ExclusionEntry> entries_;
  /// The executors that their cluster manager has asked back.
  std::set<NodeId> draining_;
  std::set<NodeId> decommissioned_;
  /// Failures since the last success, by device or executor.
  std::map<Exclusion, std::uint32_t> failure_counts_;
  std::vector<HostMark> host_marks_;
  Time next_expiry_ = never;
};

}  // namespace accelsched::detail::stages
