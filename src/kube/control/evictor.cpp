#include "evictor.hpp"

#include <algorithm>

#include "../log.hpp"

namespace accelsched::kube {

bool Evictor::spend(const Run& run, Spending& spending) const {
  const Mirror& mirror = parts_.site.mirror;
  bool do_hold = true;
  for (const auto& [uid, seat] : run.seats) {
    const Pod* pod = mirror.pod(uid);
    if (pod == nullptr || !pod->is_running || pod->is_deleting) continue;  // no budget protects it
    const Labels& labels = seat.wishes->labels;
    std::size_t matches = 0;
    for (auto at = mirror.budgets.lower_bound(pod->space + '/');
         at != mirror.budgets.end() && at->first.starts_with(pod->space + '/'); ++at) {
      const Budget& budget = at->second;
      if (!budget.selector || !std::ranges::all_of(*budget.selector, [&](const LabelRule& it) {
            return it.holds_for(labels);
          }))
        continue;
      // The API server never evicts a pod that has two budgets.
      if (++spending[at->first] > budget.disruptions_allowed || ++matches > 1) do_hold = false;
    }
  }
  return do_hold;
}

Evictor::Spending Evictor::spent_already() {
  Spending spending;
  for (const std::string& name : stopping_) {
    if (const Run* run = parts_.runs.named(name)) spend(*run, spending);
  }
  return spending;
}

bool Evictor::can_afford(const Run& run, Spending& spending, std::set<std::string>& counted) {
  if (!run.stopping.empty()) return true;
  bool can = !counted.insert(run.name).second || spend(run, spending);
  for (const Run* other : parts_.groups.runs_that_fall_with(run)) {
    if (counted.insert(other->name).second)
      can = spend(*other, spending) && (other->terms.preemptible || other->is_shielded) && can;
  }
  return can;
}

void Evictor::preempt(const Decisions& decisions) {
  for (const Reclaim& reclaim : decisions.reclaims) {
    if (reclaim.enforced && reclaim.for_job)
      preemptors_[reclaim.run.job] = parts_.groups.name_of(*reclaim.for_job);
  }
  if (decisions.stops.empty()) return;
  Spending spending = spent_already();
  std::set<std::string> counted;
  bool is_refused = false;
  for (const Stop& order : decisions.stops) {
    Run* run = parts_.runs.of_job(order.run.job);
    if (run == nullptr || is_refused || can_afford(*run, spending, counted)) continue;
    is_refused = run->is_shielded = true;
    shielded_.insert(run->name);
  }
  for (const Stop& order : decisions.stops) {
    Run* run = parts_.runs.of_job(order.run.job);
    if (run == nullptr || !run->stopping.empty()) continue;
    if (is_refused) {
      parts_.runs.withdraw(*run);
      continue;
    }
    const std::string& preemptor = preemptors_[order.run.job];
    const std::string message = "stopped" + (preemptor.empty() ? "" : " for " + preemptor) +
                                "; cause: " + std::string(to_string(order.cause));
    if (order.cause == Cause::trial)
      parts_.setbacks.note_trial_stop(*run->seats.begin()->second.wishes);
    for (Run* other : parts_.groups.runs_that_fall_with(*run))
      begin_stop(*other, stop::preempted, topic::preempted, message);
    begin_stop(*run, stop::preempted, topic::preempted, message);
  }
  std::erase_if(preemptors_,
                [&](const auto& it) { return parts_.runs.of_job(it.first) == nullptr; });
}

void Evictor::undo(Run& run, const std::string& message) {
  begin_stop(run, stop::undone, topic::undone, message);
}

void Evictor::begin_stop(Run& run, const char* why, Topic topic, const std::string& message) {
  if (!run.is_let_go) return parts_.runs.dissolve(run);
  run.stopping = why;
  stopping_.insert(run.name);
  ++(run.stopping == stop::undone ? parts_.site.tally.runs_undone
                                  : parts_.site.tally.runs_preempted);
  log((parts_.site.settings.is_dry_run ? "would stop " : "stopping ") + run.group + ": " + message);
  for (const auto& entry : run.seats) {
    const Pod* pod = parts_.site.mirror.alive_pod(entry.first);
    if (pod != nullptr) parts_.reporter.say(*pod, topic, message);
  }
}

void Evictor::review_shields() {
  if (shielded_.empty()) return;
  const Spending spent = spent_already();
  for (const std::string& name : std::exchange(shielded_, {})) {
    Run* run = parts_.runs.named(name);
    if (run == nullptr) continue;
    Spending spending = spent;
    std::set<std::string> counted;
    run->is_shielded = !can_afford(*run, spending, counted);
    run->is_shielded ? static_cast<void>(shielded_.insert(name)) : parts_.runs.withdraw(*run);
  }
}

void Evictor::step() {
  std::erase_if(stopping_,
                [&](const std::string& name) { return parts_.runs.named(name) == nullptr; });
  // A gang is marked before any of it goes, so that a successor would not leave half of it running.
  std::set<std::string> unmarked;
  for (const std::string& name : stopping_) {
    const Run& run = *parts_.runs.named(name);
    if (!mark(run)) unmarked.insert(run.group);
  }
  for (const std::string& name : stopping_) {
    Run& run = *parts_.runs.named(name);
    if (!unmarked.contains(run.group)) remove_pods(run);
  }
}

bool Evictor::mark(const Run& run) {
  bool is_marked = true;
  for (const auto& [uid, seat] : run.seats) {
    const Pod* pod = parts_.site.mirror.alive_pod(uid);
    if (pod == nullptr || seat.wishes->group_size == 1U) continue;
    // Its gate may be about to be lifted.
    if (pod->is_gated && parts_.writer.is_changing(*pod)) is_marked = false;
    if (pod->is_gated || !pod->stopping.empty() || pod->run.empty() ||
        parts_.writer.is_forbidden(*pod))
      continue;
    parts_.writer.patch(*pod, "",
                        {{"metadata", {{"annotations", {{note::stopping, run.stopping}}}}}});
    is_marked = false;
  }
  return is_marked;
}

void Evictor::remove_pods(Run& run) {
  Writer& writer = parts_.writer;
  std::vector<std::string> still_gated;
  for (const auto& entry : run.seats) {
    const Pod* pod = parts_.site.mirror.alive_pod(entry.first);
    if (pod == nullptr) continue;
    if (!pod->is_gated) run.stopping == stop::undone ? writer.remove(*pod) : writer.evict(*pod);
    if (pod->is_gated && !writer.is_changing(*pod)) still_gated.push_back(pod->uid);
  }
  for (const std::string& uid : still_gated) parts_.runs.unseat(uid);
}

}  // namespace accelsched::kube
