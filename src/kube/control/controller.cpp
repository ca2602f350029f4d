#include "controller.hpp"

#include <algorithm>

#include "../metrics.hpp"

namespace accelsched::kube {

Controller::Controller(Api& api, Mirror& mirror, const Settings& settings)
    : mirror_(mirror), site_(settings, mirror), writer_(api, site_), reporter_(api, site_) {}

void Controller::step(Time now) {
  site_.now = std::max(site_.now, now);
  follow(mirror_.take_changes());
  if (site_.now >= next_chores_) do_chores();
  settle();
  if (site_.is_decision_due()) decide();
  evictor_.step();
  launcher_.step();
  settle();
  groups_.explain();
  reporter_.step();
}

void Controller::follow(const Changes& changes) {
  for (const std::string& name : changes.nodes) nodes_.follow(name);
  if (changes.queues) queues_.follow();
  follow_pods(changes.pods);
  for (const std::string& key : changes.claims) runs_.follow_claim(key);
  for (const std::string& key : changes.sizes) groups_.reconsider(key);
  if (changes.queues) runs_.review_queues();
  if (changes.budgets) evictor_.review_shields();
  if (nodes_.take_news_of_taints() || changes.queues || changes.device_classes)
    groups_.reconsider_all();
}

void Controller::follow_pods(const std::set<std::string>& uids) {
  for (const bool are_gated : {false, true}) {
    for (const std::string& uid : uids) {
      const Pod* pod = mirror_.pod(uid);
      if ((pod != nullptr && pod->is_gated) == are_gated) runs_.follow_pod(uid);
    }
  }
  for (const std::string& uid : uids) {
    groups_.follow_pod(uid);
    launcher_.tidy(uid);
    if (mirror_.pod(uid) == nullptr) reporter_.forget(uid);
  }
}

/// Passes on what has happened to the runs, and leaves the scheduler with all the jobs that it
/// should have.
void Controller::settle() {
  runs_.settle();
  for (const std::string& uid : runs_.take_unseated()) {
    groups_.follow_pod(uid);
    launcher_.tidy(uid);
  }
  for (const std::string& name : runs_.take_grown()) {
    if (const Run* run = runs_.named(name))
      run->stopping.empty() ? launcher_.add(*run) : evictor_.resume(*run);
  }
  groups_.submit();
}

void Controller::decide() {
  const Decisions decisions = site_.decide();
  for (const Start& start : decisions.starts) {
    std::optional<Run> run = groups_.take_start(start);
    if (!run) throw Error("the scheduler has started a job that has no waiting pods");
    site_.tally.pods_placed += runs_.begin(std::move(*run)).seats.size();
  }
  evictor_.preempt(decisions);
  settle();
}

void Controller::do_chores() {
  next_chores_ = site_.now + std::chrono::seconds{5};
  // What holds a group up may be a name that only a new node makes valid.
  groups_.reconsider_held_up();
  writer_.forget_old_calls();
  setbacks_.forget_old_ones();
}

std::string Controller::metrics() const {
  Metrics page;
  const Scheduler& scheduler = site_.scheduler();
  const auto gpus_in = [](const Quota& quota) {
    const auto found = std::ranges::find(quota, gpu_kind, &Resource::name);
    return found != quota.end() ? Quantity::from_units(found->amount.units()).to_double() : 0.0;
  };
  page.gauge("nodes", "Nodes that the scheduler knows.").value(scheduler.cluster().node_count());
  page.gauge("gpus", "GPUs on those nodes.")
      .value(scheduler.cluster().capacity().gpus().to_double());
  page.gauge("waiting_pods", "Gated pods that have no place yet.").value(groups_.waiting_pods());
  page.gauge("longest_wait_seconds", "The wait of the job that has been in line longest.")
      .value(std::chrono::duration<double>(scheduler.waits().longest).count());
  page.gauge("launching_runs", "Runs whose pods are not all bound yet.").value(launcher_.size());
  page.gauge("queues_valid", "Whether the ConfigMap of queues is in force.")
      .value(queues_.fault().empty() ? 1 : 0);
  page.counter("placed_pods", "Pods that were given a node.").value(site_.tally.pods_placed);
  page.counter("preempted_runs", "Runs that were evicted for another job.")
      .value(site_.tally.runs_preempted);
  page.counter("undone_runs", "Runs that were undone because they were not bound in time.")
      .value(site_.tally.runs_undone);

  std::map<std::string, QueueStatus> queues;
  for (const QueueSpec& queue : scheduler.queues()) {
    if (!queue.name.empty()) queues[queue.name] = scheduler.status(queue.name);
  }
  page.gauge("queue_gpus", "GPUs that a queue holds, with those below it.");
  for (const auto& [name, status] : queues) page.value("queue", name, gpus_in(status.used));
  page.gauge("queue_waiting_jobs", "Gangs and lone pods in line.");
  for (const auto& [name, status] : queues) page.value("queue", name, status.waiting);
  page.gauge("queue_running_jobs", "Gangs and lone pods that hold room.");
  for (const auto& [name, status] : queues) page.value("queue", name, status.running);
  return page.text();
}

}  // namespace accelsched::kube
