#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaims.hpp>

namespace accelsched::detail {

/// Work lost by stopping whole runs, and then by revoking or trimming them, in billionths of the
/// cluster for a tick.
using Loss = std::pair<Wide, Wide>;

/// A whole run, or members that it can do without.
struct Victim {
  Job* job = nullptr;
  /// Positions in the run.
  std::vector<std::size_t> members{};
  bool whole = false;
  std::size_t nodes = 1;
  Wide size = 1;
  Loss loss{};

  bool is_marked = false;
};

/// The victims that one search has looked at. Marking one shows the timeline and the accounts as if
/// it had been asked back; every mark is taken off when the search ends.
class Victims {
 public:
  /// If runs are priced, only whole ones are victims, at that loss.
  using Pricing = std::function<Wide(const Job&)>;

  Victims(Books& books, const Reclaims& reclaims, Pricing pricing = {})
      : books_(books), reclaims_(reclaims), pricing_(std::move(pricing)) {}
  Victims(const Victims&) = delete;
  Victims& operator=(const Victims&) = delete;
  ~Victims() { unmark_all(); }

  /// The run's spare members, newest first, and last the run itself. None if it is stopping anyway.
  std::vector<Victim>& of(Job& job) {
    const auto [entry, is_new] = by_job_.try_emplace(job.id);
    std::vector<Victim>& victims = entry->second;
    if (!is_new || reclaims_.covers_whole(*job.run)) return victims;
    std::vector<std::size_t> staying;
    Members members;
    for (std::size_t at = 0; at < job.run->holdings.size(); ++at) {
      if (job.run->holdings[at].due) continue;
      staying.push_back(at);
      if (job.work->is_elastic && !pricing_) members.push_back(job.run->members[at]);
    }
    const Member* last = nullptr;
    for (const std::size_t spare : shrink(job.work->gang, members, members.size())) {
      const Member& member = members[spare];
      if (last == nullptr || !leave_together(job.work->gang, *last, member))
        victims.push_back({&job});
      victims.back().members.push_back(staying[spare]);
      last = &member;
    }
    victims.push_back({&job, std::move(staying), true});
    for (Victim& victim : victims) weigh(victim);
    return victims;
  }

  void mark(Victim& victim) {
    for (const std::size_t at : victim.members) {
      if (++marks_[victim.job->run->holdings[at].allocation] == 1) show(*victim.job, at, true);
    }
    victim.is_marked = true;
  }

  void unmark(Victim& victim) {
    for (const std::size_t at : victim.members) {
      if (--marks_[victim.job->run->holdings[at].allocation] == 0) show(*victim.job, at, false);
    }
    victim.is_marked = false;
  }

  void unmark_all() {
    for (auto& entry : by_job_) {
      for (Victim& victim : entry.second) {
        if (victim.is_marked) unmark(victim);
      }
    }
  }

 private:
  void weigh(Victim& victim) const {
    const Job& job = *victim.job;
    Wide lost = 1;  // so that fewer victims win where nothing has been done yet
    for (const std::size_t at : victim.members) {
      const Holding& holding = job.run->holdings[at];
      const Wide size = std::max<Wide>(books_.queues.share_beyond({}, holding.usage), 1);
      victim.size += size;
      lost += size * (job.unsaved_at(books_.now(), holding.since) + tick).count();
    }
    const Members& members = job.run->members;
    for (std::size_t at = 1; victim.whole && at < members.size(); ++at) {
      if (members[at].placement.node != members[at - 1].placement.node) ++victim.nodes;
    }
    if (pricing_) lost = pricing_(job);
    victim.loss =
        victim.whole && (pricing_ || !job.run->is_revocable) ? Loss{lost, 0} : Loss{0, lost};
  }

  void show(Job& job, std::size_t at, bool leaving) {
    const Holding& holding = job.run->holdings[at];
    books_.timeline.tenant(job.run->members[at].placement.node.slot, holding.allocation).leaving =
        leaving;
    books_.book(job, &Account::leaving, holding.usage, leaving ? +1 : -1);
  }

  Books& books_;
  const Reclaims& reclaims_;
  Pricing pricing_;
  std::map<JobId, std::vector<Victim>> by_job_;
  std::map<AllocationId, int> marks_;
};

/// One for each run, due after its grace period. The cause is left to the caller.
inline std::map<JobId, Reclaim> reclaims_of(const Books& books,
                                            const std::vector<Victim*>& victims) {
  std::map<JobId, Reclaim> reclaims;
  for (const Victim* victim : victims) {
    const Job& job = *victim->job;
    Reclaim& reclaim = reclaims.try_emplace(job.id, Reclaim{.whole = false}).first->second;
    reclaim.whole = reclaim.whole || victim->whole;
    reclaim.deadline = books.now() + books.grace_of(job);
    for (const std::size_t at : victim->members)
      reclaim.allocations.push_back(job.run->holdings[at].allocation);
  }
  return reclaims;
}

}  // namespace accelsched::detail
