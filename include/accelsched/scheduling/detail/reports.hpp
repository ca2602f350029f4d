// What the host can ask about its jobs. None of it changes a decision.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <accelsched/scheduling/detail/engine.hpp>
#include <accelsched/scheduling/status.hpp>

namespace accelsched::detail {

inline void describe_run(const Job& job, JobStatus& status) {
  const Run& run = *job.run;
  status.run = job.run_id();
  status.started = run.started;
  status.is_revocable = run.is_revocable;
  status.is_on_trial = run.is_on_trial;
  status.is_stopping = run.stopping.has_value();
  status.reclaims = run.reclaims;
  if (!run.repair_by || run.stopping) return;
  status.repair_by = run.repair_by;
  status.missing = count_in_whole_segments(job.gang(), run.members);
  for (std::size_t at = 0; at < status.missing.size(); ++at) {
    const Role& role = job.gang().roles[at];
    std::size_t segments = role.count - std::min(role.count, status.missing[at]);
    status.missing[at] = segments;
    if (role.segment.size == 0) continue;
    segments /= role.segment.size;
    for (const BrokenSegment& broken : count_segments(job.gang(), at, run.members).broken) {
      if (segments == 0) break;
      --segments;
      status.missing[at] -= role.segment.size - broken.missing;
    }
  }
}

inline JobStatus status_of(const Engine& engine, JobId id) {
  const Job* job = engine.jobs.find(id);
  if (job == nullptr) return {.ending = engine.dependencies.ending_of(id)};
  JobStatus status{.state = job->run ? JobState::running : JobState::waiting,
                   .gang = job->gang(),
                   .terms = job->terms,
                   .submitted = job->submitted,
                   .waited = job->waited_by(engine.clock.now()),
                   .is_foreign = job->is_foreign,
                   .awaits = engine.dependencies.awaited_by(*job),
                   .failures = job->failures,
                   .times_preempted = job->times_preempted};
  if (job->paused_until > engine.clock.now()) status.paused_until = job->paused_until;
  if (job->run) describe_run(*job, status);
  return status;
}

/// See `Scheduler::waiting`. It has the frameworks' declarations too.
inline std::vector<const Job*> waiting_line(Engine& engine) {
  JobList nominated;
  JobList deferred;
  PerQueue<JobList> in_line;
  engine.jobs.for_each([&](JobId /*id*/, const Job& job) {
    if (job.run) return;
    JobList& others = job.phase() == Job::Phase::nominated ? nominated : deferred;
    const bool is_in_line =
        job.phase() == Job::Phase::queued || job.phase() == Job::Phase::unschedulable;
    (is_in_line ? in_line[*job.queue] : others).insert(job.position);
  });
  std::vector<const Job*> line;
  for (const QueuePosition& position : nominated) line.push_back(position.job);

  // Each job is promised its demand as the walk passes it, so that queues take turns.
  QueueWalk walk{engine.queues, engine.jobs, &in_line};
  walk.begin();
  while (const Job* job = walk.next()) {
    line.push_back(job);
    engine.queues.charge(*job->queue, &Account::promised, job->demand(), +1);
    walk.note_start();
  }
  for (std::size_t at = nominated.size(); at < line.size(); ++at)
    engine.queues.charge(*line[at]->queue, &Account::promised, line[at]->demand(), -1);

  for (const QueuePosition& position : deferred) line.push_back(position.job);
  return line;
}

inline WaitSummary waits_in(const Engine& engine, const Queue& queue) {
  std::vector<Duration> waits;
  Wide total = 0;
  engine.jobs.for_each([&](JobId /*id*/, const Job& job) {
    if (!job.in_line_since || job.declared_by || !job.queue->is_within(&queue)) return;
    total += waits.emplace_back(job.waited_by(engine.clock.now())).count();
  });
  if (waits.empty()) return {};
  std::ranges::sort(waits);
  const auto within = [&](std::size_t tenths) {
    return waits[(waits.size() * tenths + 9) / 10 - 1];
  };
  const Duration mean{static_cast<Duration::rep>(total / std::ssize(waits))};
  return {waits.size(), mean, within(5), within(9), waits.back()};
}

}  // namespace accelsched::detail
