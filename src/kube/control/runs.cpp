#include "runs.hpp"

#include <algorithm>

#include "../log.hpp"
#include "adoption.hpp"

namespace accelsched::kube {
namespace {

/// Stands in for a pod's uid, in the seat of a claim.
std::string seat_name_of(const std::string& claim) { return "claim/" + claim; }

bool hold_the_same(const Seat& a, const Seat& b) {
  return a.node == b.node && a.resources == b.resources && a.gpus == b.gpus && a.claims == b.claims;
}

bool share_a_device(const Seat& a, const Seat& b) {
  for (const auto& mine : a.claims) {
    for (const auto& theirs : b.claims) {
      if (std::ranges::find_first_of(mine.second, theirs.second) != mine.second.end()) return true;
    }
  }
  return false;
}

}  // namespace

Run* Runs::named(const std::string& name) {
  const auto found = runs_.find(name);
  return found != runs_.end() ? &found->second : nullptr;
}

Run* Runs::of_pod(const std::string& uid) {
  const std::string* name = Mirror::find(run_of_pod_, uid);
  return name != nullptr ? named(*name) : nullptr;
}

Run* Runs::of_job(JobId job) {
  const auto found = run_of_job_.find(job);
  return found != run_of_job_.end() ? named(found->second) : nullptr;
}

Run& Runs::begin(Run run) {
  auto seats = std::exchange(run.seats, {});
  Run& entered = runs_[run.name] = run;
  run_of_job_[*run.job] = run.name;
  for (auto& [uid, each] : seats) seat(run.name, uid, std::move(each));
  return entered;
}

void Runs::seat(const std::string& run_name, const std::string& uid, Seat seat) {
  run_of_pod_[uid] = run_name;
  pods_on_[seat.node].insert(uid);
  for (const auto& claim : seat.claims) {
    if (uid == seat_name_of(claim.first)) continue;
    holder_of_claim_[claim.first] = uid;
    loose_claims_.insert(claim.first);
  }
  Run& run = runs_.at(run_name);
  run.seats[uid] = std::move(seat);
  if (!run.is_foreign() && (grown_.empty() || grown_.back() != run_name))
    grown_.push_back(run_name);
}

void Runs::unseat(const std::string& uid) {
  Run* run = of_pod(uid);
  if (run == nullptr) return;
  const auto left = run->seats.extract(uid);
  const Seat& seat = left.mapped();
  run_of_pod_.erase(left.key());
  pods_on_[seat.node].erase(left.key());
  if (pods_on_[seat.node].empty()) pods_on_.erase(seat.node);
  for (const auto& claim : seat.claims) {
    if (holder_of_claim_.erase(claim.first) != 0) loose_claims_.insert(claim.first);
  }
  if (!run->is_foreign()) unseated_.insert(left.key());
  if (run->seats.empty()) {
    withdraw(*run);
    runs_.erase(std::string(run->name));
  } else if (seat.allocation) {
    site_.report().member_finished(site_.now, *seat.allocation);
  }
}

void Runs::withdraw(Run& run) {
  withdrawn_.insert(run.name);
  if (!run.job) return;
  if (const auto id = site_.scheduler().run_of(*run.job)) site_.report().finished(site_.now, *id);
  // A run that was being stopped has been requeued.
  if (site_.scheduler().state(*run.job) != JobState::gone)
    site_.report().cancel(site_.now, *run.job);
  run_of_job_.erase(*std::exchange(run.job, std::nullopt));
  for (auto& entry : run.seats) entry.second.allocation.reset();
}

void Runs::dissolve(Run& run) {
  withdraw(run);
  std::vector<std::string> uids;
  uids.reserve(run.seats.size());
  for (const auto& entry : run.seats) uids.push_back(entry.first);
  for (const std::string& uid : uids) unseat(uid);
}

std::vector<std::string> Runs::runs_on(const std::string& node) const {
  std::set<std::string> names;
  if (const auto* uids = Mirror::find(pods_on_, node)) {
    for (const std::string& uid : *uids) names.insert(run_of_pod_.at(uid));
  }
  return {names.begin(), names.end()};
}

void Runs::withdraw_from(const std::string& node) {
  for (const std::string& name : runs_on(node)) withdraw(runs_.at(name));
}

void Runs::dissolve_on(const std::string& node) {
  for (const std::string& name : runs_on(node)) {
    if (!runs_.at(name).is_let_go) dissolve(runs_.at(name));
  }
}

void Runs::follow_pod(const std::string& uid) {
  const Pod* pod = site_.mirror.pod(uid);
  const bool has_ended = pod == nullptr || pod->is_over || (pod->is_deleting && pod->node.empty());
  if (Run* run = of_pod(uid)) has_ended ? follow_ended(*run, uid) : follow_seated(*run, *pod);
  if (!has_ended && of_pod(uid) == nullptr) follow_unseated(*pod);
}

void Runs::follow_ended(Run& run, const std::string& uid) {
  if (!run.is_let_go) return dissolve(run);
  // Until Kubernetes has freed a victim's claim, its preemptor must go on waiting for this run.
  // Otherwise it would find the devices held by nobody whom it may stop, and pick more victims.
  const bool still_holds = std::ranges::any_of(run.seats.at(uid).claims, [&](const auto& entry) {
    const Claim* claim = Mirror::find(site_.mirror.claims, entry.first);
    return claim != nullptr && is_own_claim(*claim, uid);
  });
  if (!still_holds) unseat(uid);
}

void Runs::follow_seated(Run& run, const Pod& pod) {
  Seat& old = run.seats.at(pod.uid);
  Seat fresh = seat_for(pod, &old);
  // An author can take the annotations off, but the pod is ours for as long as we remember it.
  if (!fresh.wishes) fresh.wishes = old.wishes;
  const bool is_in_another = !pod.is_gated && !pod.run.empty() && pod.run != run.name;
  if (!run.is_let_go) {
    const bool is_as_planned = pod.is_gated && hold_the_same(old, fresh) &&
                               fresh.wishes->node_rules == old.wishes->node_rules;
    if (!is_as_planned) dissolve(run);
    return;
  }
  if (is_in_another) return unseat(pod.uid);
  if (!hold_the_same(old, fresh)) {
    Run kept = run;
    kept.seats.clear();
    kept.job.reset();
    withdraw(run);
    unseat(pod.uid);
    runs_.try_emplace(kept.name, kept);
    return seat(kept.name, pod.uid, std::move(fresh));
  }
  const bool may_have_new_terms =
      !run.is_foreign() && (pod.is_deleting || fresh.wishes->terms != old.wishes->terms ||
                            fresh.wishes->queue != old.wishes->queue);
  old.wishes = fresh.wishes;
  if (may_have_new_terms && run.job) revise(run);
}

void Runs::follow_unseated(const Pod& pod) {
  const bool is_ours = !pod.run.empty() && !pod.planned_node.empty();
  if (pod.is_gated) {
    // Its gang was half let go when an earlier process ended.
    const Run* run = is_ours ? named(pod.run) : nullptr;
    if (run == nullptr || !run->is_let_go || !run->stopping.empty()) return;
    // If all that were let go have been deleted, nothing is left to finish.
    const auto is_alive = [&](const auto& entry) {
      return site_.mirror.alive_pod(entry.first) != nullptr;
    };
    if (std::ranges::none_of(run->seats, is_alive)) return;
  } else if (!is_ours && pod.node.empty()) {
    return;
  }
  const std::string name = is_ours ? pod.run : pod.full_name() + '#' + pod.uid.substr(0, 8);
  const std::string group = is_ours ? pod.wishes->group : "";
  const Run* known = named(name);
  // Anyone can write annotations, so a run's name is trusted only within its own group.
  const std::string key = known != nullptr && known->group != group ? name + '#' + pod.uid : name;
  Run& run = runs_
                 .try_emplace(key, Run{.name = key,
                                       .group = group,
                                       .since = pod.started.value_or(site_.now),
                                       .is_let_go = true})
                 .first->second;
  if (run.stopping.empty()) run.stopping = pod.stopping;
  withdraw(run);
  Seat fresh = seat_for(pod, nullptr);
  if (!is_ours) fresh.wishes.reset();
  seat(key, pod.uid, fresh);
  yield_to(fresh);
}

Seat Runs::seat_for(const Pod& pod, const Seat* old) const {
  Seat made{!pod.node.empty() ? pod.node
            : old != nullptr  ? old->node
                              : pod.planned_node,
            pod.resources,
            pod.gpus,
            {},
            pod.wishes};
  if (old != nullptr) made.claims = old->claims;
  if (!pod.wishes) return made;
  for (const std::string& key : pod.claims) {
    const Claim* claim = Mirror::find(site_.mirror.claims, key);
    if (claim != nullptr && is_own_claim(*claim, pod.uid)) {
      made.claims[key] = claim->devices;
    } else if (claim == nullptr || claim->is_allocated) {
      made.claims.erase(key);
    }
  }
  return made;
}

void Runs::follow_claim(const std::string& key) {
  if (const std::string* holder = Mirror::find(holder_of_claim_, key))
    follow_pod(std::string(*holder));
  const Claim* claim = Mirror::find(site_.mirror.claims, key);
  const std::string name = seat_name_of(key);
  if (claim == nullptr || claim->devices.empty() || holder_of_claim_.contains(key))
    return unseat(name);
  const Seat fresh{.node = claim->node, .claims = {{key, claim->devices}}};
  if (const Run* run = named(name); run != nullptr && hold_the_same(run->seats.at(name), fresh))
    return;
  unseat(name);
  withdraw(runs_[name] = {.name = name, .since = site_.now, .is_let_go = true});
  seat(name, name, fresh);
  yield_to(fresh);
}

/// A plan that counted on the newcomer's room is given up while it still can be.
void Runs::yield_to(const Seat& newcomer) {
  const auto node = site_.scheduler().cluster().find_node(newcomer.node);
  const auto& uids = pods_on_.at(newcomer.node);
  if (!node ||
      std::ranges::all_of(uids, [&](const std::string& uid) { return of_pod(uid)->is_let_go; }))
    return;
  const NodeSpec spec = site_.scheduler().cluster().node(*node).spec();
  ResourceVector taken;
  std::size_t gpus = 0;
  bool is_contested = false;
  for (const std::string& uid : uids) {
    const Seat& each = of_pod(uid)->seats.at(uid);
    taken += within(each.resources, spec.resources);
    gpus += each.gpus;
    is_contested = is_contested || (!of_pod(uid)->is_let_go && share_a_device(each, newcomer));
  }
  if (is_contested || gpus > spec.devices.size() || !taken.fits_in(spec.resources))
    dissolve_on(newcomer.node);
}

void Runs::review_queues() {
  for (auto& entry : runs_) {
    if (!entry.second.is_foreign() && entry.second.job) revise(entry.second);
  }
}

JobTerms Runs::terms_now(const Run& run) {
  if (run.is_foreign()) return {.queue = foreign_queue};
  std::vector<const Wishes*> wishes;
  const Pod* some = nullptr;
  bool is_leaving = true;
  for (const auto& [uid, seat] : run.seats) {
    wishes.push_back(seat.wishes.get());
    const Pod* pod = site_.mirror.pod(uid);
    if (some == nullptr && pod != nullptr && pod->wishes) some = pod;
    is_leaving = is_leaving && site_.mirror.alive_pod(uid) == nullptr;
  }
  JobTerms terms = terms_of(wishes);
  terms.preemptible = terms.preemptible && !run.is_shielded;
  // What is on its way out should be a preemptor's first choice, so that nothing else is stopped.
  if (is_leaving || !run.stopping.empty()) {
    terms.priority = INT32_MIN;
    terms.preemptible = true;
  }
  try {
    terms.queue = some != nullptr ? queues_.path_for(*some) : run.terms.queue;
  } catch (const InvalidInput&) {
    terms.queue = run.terms.queue;  // it runs already, and must be charged somewhere
  }
  return terms;
}

void Runs::revise(Run& run) {
  const JobTerms terms = terms_now(run);
  // An update cannot change this, so the run is adopted again.
  if (terms.preemptible != run.terms.preemptible) return withdraw(run);
  if (terms.priority == run.terms.priority && terms.queue == run.terms.queue &&
      terms.limit == run.terms.limit)
    return;
  site_.report().update(site_.now, *run.job,
                        {.priority = terms.priority,
                         .limit = terms.limit,
                         .removes_limit = !terms.limit,
                         .queue = terms.queue});
  run.terms = terms;
}

void Runs::settle() {
  while (!loose_claims_.empty()) follow_claim(loose_claims_.extract(loose_claims_.begin()).value());
  for (const std::string& name : std::exchange(withdrawn_, {})) {
    Run* run = named(name);
    if (run == nullptr || run->job) continue;
    run->terms = terms_now(*run);
    // The space keeps a forged annotation from naming a waiting job's key.
    run->terms.key = "run " + name;
    try {
      adopt(*run, site_);
    } catch (const InvalidInput& error) {
      log("cannot count the pods of " + name + ": " + error.what());
    }
    if (run->job) run_of_job_[*run->job] = name;
  }
}

}  // namespace accelsched::kube
