#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaims.hpp>

namespace accelsched::detail {

/// Work lost by stopping whole runs, and then by trimming elastic ones, in billionths of the
/// cluster for a tick.
using Loss = std::pair<Wide, Wide>;

/// A whole run, or members that it can do without.
struct Victim {
  Job* job = nullptr;
  /// Positions in the run.
  std::vector<std::size_t> members{};
  bool whole = false;
  Wide size = 1;
  Loss loss{};

  bool is_marked = false;
};

/// The victims that one search has looked at. Marking one shows the timeline and the accounts as if
/// it had been asked back; every mark is taken off when the search ends.
class Victims {
 public:
  Victims(Books& books, const Reclaims& reclaims) : books_(books), reclaims_(reclaims) {}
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
      if (job.work->is_elastic) members.push_back(job.run->members[at]);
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
    victim.loss = victim.whole ? Loss{lost, 0} : Loss{0, lost};
  }

  void show(Job& job, std::size_t at, bool leaving) {
    const Holding& holding = job.run->holdings[at];
    books_.timeline.tenant(job.run->members[at].placement.node.slot, holding.allocation).leaving =
        leaving;
    books_.queues.book(*job.queue, &Account::leaving, holding.usage, leaving ? +1 : -1,
                       books_.now());
  }

  Books& books_;
  const Reclaims& reclaims_;
  std::map<JobId, std::vector<Victim>> by_job_;
  std::map<AllocationId, int> marks_;
};

}  // namespace accelsched::detail
