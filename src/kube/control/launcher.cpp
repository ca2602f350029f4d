#include "launcher.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

using namespace std::chrono_literals;

/// No further run is begun while kube-scheduler has this many of our pods before it. A long backlog
/// there would look like gangs that cannot be bound, and a pin cannot be taken back.
constexpr std::size_t max_pods_in_flight = 256;

Json notes_for(const Run& run, const Pod& pod) {
  return {{note::run, run.name},
          {note::node, run.seats.at(pod.uid).node},
          {note::uid, pod.uid},
          {note::on_trial, run.is_on_trial ? Json("true") : Json()},
          {note::stopping, nullptr}};
}

/// A pod may go wherever any one term holds, so each must name the node.
Json pinned(Json terms, const std::string& node) {
  const Json pin = term_for(node);
  if (terms.empty()) return Json::array({pin});
  for (Json& term : terms) term["matchFields"].push_back(pin["matchFields"][0]);
  return terms;
}

}  // namespace

void Launcher::add(const Run& run) {
  if (!parts_.site.settings.is_dry_run) {
    if (names_.insert(run.name).second)
      run.is_let_go ? line_.push_front(run.name) : line_.push_back(run.name);
    return;
  }
  if (run.is_let_go) return;
  for (const auto& [uid, seat] : run.seats)
    log("would place " + parts_.site.mirror.pod(uid)->full_name() + " on " + seat.node);
}

void Launcher::tidy(const std::string& uid) {
  const Pod* pod = parts_.site.mirror.pod(uid);
  if (pod != nullptr && !parts_.site.settings.is_dry_run && !remove_old_plan(*pod))
    untidy_.try_emplace(uid, parts_.site.now);
}

/// Returns whether nothing of one is left.
bool Launcher::remove_old_plan(const Pod& pod) {
  if (!pod.is_gated || !pod.is_alive()) return true;
  const Run* run = parts_.runs.of_pod(pod.uid);
  bool is_clean = true;
  for (const std::string& key : pod.claims) {
    const Claim* claim = Mirror::find(parts_.site.mirror.claims, key);
    if (run != nullptr || claim == nullptr || !is_own_claim(*claim, pod.uid)) continue;
    deallocate(*claim, parts_.writer);
    is_clean = false;
  }
  if (pod.run.empty() || (run != nullptr && run->name == pod.run)) return is_clean;
  const Json no_notes{
      {note::run, nullptr}, {note::node, nullptr}, {note::uid, nullptr}, {note::on_trial, nullptr}};
  parts_.writer.patch(
      pod, "/status",
      {{"metadata", {{"annotations", no_notes}}}, {"status", {{"nominatedNodeName", nullptr}}}});
  return false;
}

void Launcher::step() {
  const Time now = parts_.site.now;
  std::erase_if(untidy_, [&](const auto& entry) {
    const Pod* pod = parts_.site.mirror.pod(entry.first);
    return pod == nullptr || remove_old_plan(*pod);
  });
  std::size_t in_flight = 0;
  const auto is_over = [&](Launch& launch) {
    const std::optional<std::size_t> count = advance(launch);
    in_flight += count.value_or(0);
    if (!count) names_.erase(launch.name);
    return !count;
  };
  for (auto at = launches_.begin(); at != launches_.end();)
    at = is_over(*at) ? launches_.erase(at) : std::next(at);
  // An old nomination would make kube-scheduler refuse the pod that now has that room.
  if (std::ranges::any_of(untidy_, [&](const auto& it) { return now < it.second + 5s; })) return;
  for (; !line_.empty() && in_flight < max_pods_in_flight; line_.pop_front()) {
    if (Launch launch{line_.front(), 0, now}; !is_over(launch))
      launches_.push_back(std::move(launch));
  }
}

std::optional<std::size_t> Launcher::advance(Launch& launch) {
  Run* run = parts_.runs.named(launch.name);
  if (run == nullptr || !run->stopping.empty()) return std::nullopt;
  std::vector<const Pod*> unbound;
  std::size_t progress = 0;
  for (const auto& entry : run->seats) {
    const Pod* pod = parts_.site.mirror.alive_pod(entry.first);
    if (pod == nullptr) continue;
    if (pod->node.empty()) unbound.push_back(pod);
    progress += (pod->run == run->name ? 1U : 0U) + (pod->is_gated ? 0U : 1U) +
                (pod->node.empty() ? 0U : 1U);
  }
  if (unbound.empty()) return std::nullopt;
  const Time now = parts_.site.now;
  if (std::exchange(launch.progress, progress) < progress) launch.progress_at = now;
  if (now >= launch.progress_at + parts_.site.settings.bind_timeout) {
    launch.progress_at = now;
    time_out(*run, unbound);
    return 0;
  }
  if (!run->is_let_go) run->is_let_go = prepare(*run);
  std::size_t untried = 0;
  for (const Pod* pod : unbound) {
    if (run->is_let_go && pod->is_gated) let_go(*run, *pod);
    untried += pod->unschedulable.empty() ? 1U : 0U;
  }
  return untried;
}

/// Returns whether the gates may be lifted.
bool Launcher::prepare(const Run& run) {
  const Mirror& mirror = parts_.site.mirror;
  bool is_ready = true;
  for (const auto& [uid, seat] : run.seats) {
    const Pod& pod = *mirror.pod(uid);
    if (run.seats.size() == 1 || pod.run == run.name) continue;
    is_ready = false;
    // The nomination holds the room against other pods of the same priority.
    if (!parts_.writer.is_changing(pod))
      parts_.writer.patch(pod, "/status",
                          {{"metadata", {{"annotations", notes_for(run, pod)}}},
                           {"status", {{"nominatedNodeName", seat.node}}}});
  }
  for (const auto& [uid, seat] : run.seats) {
    for (const auto& [key, devices] : seat.claims) {
      const Claim& claim = mirror.claims.at(key);
      if (claim.is_allocated) continue;
      is_ready = false;
      allocate(claim, *mirror.pod(uid), seat.node, devices, mirror, parts_.writer);
    }
  }
  return is_ready;
}

void Launcher::let_go(const Run& run, const Pod& pod) {
  if (parts_.writer.is_changing(pod)) return;
  const Json required{
      {"nodeSelectorTerms", pinned(pod.wishes->node_terms, run.seats.at(pod.uid).node)}};
  const Json affinity{
      {"nodeAffinity", {{"requiredDuringSchedulingIgnoredDuringExecution", required}}}};
  parts_.writer.patch(pod, "",
                      {{"metadata", {{"annotations", notes_for(run, pod)}}},
                       {"spec", {{"schedulingGates", nullptr}, {"affinity", affinity}}}});
}

void Launcher::time_out(Run& run, const std::vector<const Pod*>& unbound) {
  std::set<std::string> nodes;
  std::string cause = "kube-scheduler has not tried it";
  for (const Pod* pod : unbound) {
    std::string refusal = parts_.writer.refusal_for(pod->path());
    for (const auto& claim : run.seats.at(pod->uid).claims) {
      if (const Claim* given = Mirror::find(parts_.site.mirror.claims, claim.first))
        refusal += parts_.writer.refusal_for(given->path());
    }
    if (!refusal.empty()) cause = "the API server says: " + refusal;
    if (pod->unschedulable.empty()) continue;
    nodes.insert(run.seats.at(pod->uid).node);
    cause = pod->unschedulable;
  }
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(parts_.site.settings.bind_timeout).count();
  const std::string message = fmt::format("{} of {} pods not bound after {} s; {}", unbound.size(),
                                          run.seats.size(), seconds, cause);
  const bool is_part_bound = unbound.size() < run.seats.size();
  // Deleting a pod that nothing will replace loses it, and is worth that only to free a gang's
  // GPUs.
  const bool loses_nothing = std::ranges::all_of(unbound, [&](const Pod* it) {
    return it->is_gated || (!nodes.empty() && !run.seats.at(it->uid).wishes->owner.empty());
  });
  const bool is_undone = is_part_bound || loses_nothing;
  if (!is_undone || !run.is_let_go) {
    for (const Pod* pod : unbound) parts_.reporter.say(*pod, topic::stuck, message);
  }
  if (!is_undone) return;
  parts_.setbacks.note_undo(*run.seats.begin()->second.wishes, nodes);
  parts_.evictor.undo(run, message);
}

}  // namespace accelsched::kube
