#include "support/host.hpp"

namespace accelsched::testing {

using std::chrono::seconds;

Host::Host(SchedulerOptions options, AnyOrder order)
    : scheduler(std::move(options), std::move(order)) {}

Host::~Host() = default;

std::vector<NodeId> Host::add_nodes(int count, int gpu_count, const Labels& labels) {
  std::vector<NodeId> added(static_cast<std::size_t>(count));
  for (NodeId& node : added) {
    node = scheduler.add_node({.name = 'n' + std::to_string(nodes_++),
                               .resources = {cpus(64)},
                               .devices = gpus(gpu_count, "A100", 80_GiB),
                               .labels = labels});
  }
  return added;
}

Host::Record& Host::submit(const std::string& name, const Gang& gang, int runs_for,
                           JobTerms terms) {
  const JobId id = scheduler.submit_gang(now, gang, std::move(terms));
  names_[id] = name;
  return jobs_[name] = {id, runs_for};
}

Host::Record& Host::submit_timed(const std::string& name, const Gang& gang, int runs_for,
                                 JobTerms terms) {
  terms.limit = seconds{runs_for};
  return submit(name, gang, runs_for, std::move(terms));
}

void Host::flood(const std::string& queue, int count, const Gang& gang, JobTerms terms) {
  terms.queue = queue;
  for (; count > 0; --count) submit(queue + std::to_string(jobs_.size()), gang, forever, terms);
}

void Host::decide() {
  const Decisions decisions = scheduler.decide(now);
  for (const Stop& stop : decisions.stops) {
    Record& job = jobs_.at(names_.at(stop.run.job));
    job.stops.push_back(stop);
    if (stop.leaves_job != JobState::running) stopped.push_back(names_.at(stop.run.job));
    const bool is_eviction = stop.cause <= Cause::defragmentation || stop.cause == Cause::elastic;
    if (is_eviction && job.reclaims.empty()) evicted.push_back(names_.at(stop.run.job));
  }
  for (const Start& start : decisions.starts) {
    Record& job = jobs_.at(names_.at(start.run.job));
    job.last_start = start;
    if (start.joins) continue;
    job.starts.push_back(static_cast<int>(now.time_since_epoch() / 1s));
    started.push_back(names_.at(start.run.job));
    ends_.emplace(now + seconds{job.runs_for}, start.run);
  }
  for (const Reclaim& reclaim : decisions.reclaims) {
    Record& job = jobs_.at(names_.at(reclaim.run.job));
    job.reclaims.push_back(reclaim);
    evicted.push_back(names_.at(reclaim.run.job));
    exits_.emplace(now + seconds{job.leaves_after}, reclaim.id);
  }
  withdrawn.insert(withdrawn.end(), decisions.withdrawn.begin(), decisions.withdrawn.end());
  next_call_ = decisions.next_call;
}

void Host::run_until(int until) {
  const Time last{seconds{until}};
  decide();
  while (true) {
    Time next = next_call_.value_or(Time::max());
    if (!ends_.empty()) next = std::min(next, ends_.begin()->first);
    if (!exits_.empty()) next = std::min(next, exits_.begin()->first);
    if (next > last) break;
    now = next;
    for (; !ends_.empty() && ends_.begin()->first <= now; ends_.erase(ends_.begin())) {
      scheduler.finished(now, ends_.begin()->second);
    }
    for (; !exits_.empty() && exits_.begin()->first <= now; exits_.erase(exits_.begin())) {
      scheduler.vacated(now, exits_.begin()->second);
    }
    decide();
  }
  now = last;
}

std::string Host::node_of(const std::string& name) {
  return scheduler.cluster().node(jobs_.at(name).last_start.members.at(0).placement.node).name();
}

}  // namespace accelsched::testing
