#pragma once

#include <algorithm>
#include <utility>

#include <accelsched/scheduling/detail/lines.hpp>

namespace accelsched::detail {

/// Checks a submission, and gives it its place in the order.
class Intake {
 public:
  Intake(Books& books, Lines& lines) : books_(books), lines_(lines) {}

  static void expect_valid_terms(const JobTerms& terms) {
    if (terms.min_run_time) expect_valid(*terms.min_run_time, "a job's minimum run time");
    if (terms.limit) expect_valid(*terms.limit, "a job's limit");
    if (terms.not_before) expect_valid(*terms.not_before, "a job's not_before");
    if (terms.grace) expect_valid(*terms.grace, "a job's grace period");
    if (terms.checkpoint_interval)
      expect_valid(*terms.checkpoint_interval, "a job's checkpoint interval");
  }

  [[nodiscard]] OrderKey key_of(const Gang& gang, const JobTerms& terms, Time submitted) const {
    return books_.order.key(facts_of(gang, terms, submitted));
  }

  /// Given a key, it calls none of the host's code.
  JobId admit(const Gang& gang, const JobTerms& terms, std::optional<FrameworkId> claimant = {},
              std::optional<OrderKey> key = {}) {
    expect_valid_terms(terms);
    Queue& queue = books_.queues.named(terms.queue);
    if (const auto known = books_.jobs_by_key.find(terms.key); known != books_.jobs_by_key.end()) {
      const Job& first = books_.jobs[known->second.slot];
      if (first.work->gang != gang || first.terms != terms) {
        throw InvalidInput("key '" + terms.key + "' belongs to a different job");
      }
      ++books_.counters.ignored;
      return first.id;
    }

    Work& work = books_.works.of(gang, books_.queues.meter);
    try {
      lines_.is_viable(work, books_.viewer_for(&queue));
      if (!key) key = key_of(gang, terms, books_.now());
    } catch (...) {
      books_.works.let_go(work);
      throw;
    }
    const JobId id = books_.jobs.insert({.work = &work,
                                         .queue = &queue,
                                         .claimant = claimant,
                                         .id = books_.jobs.next_id(),
                                         .submitted = books_.now(),
                                         .ticket = {*key, books_.submissions++},
                                         .terms = terms});
    Job& job = books_.jobs[id.slot];
    enlist(job);
    if (!claimant) ++books_.counters.submitted;
    books_.tell(JobEvent::Kind::submitted, job);
    lines_.enter(job);
    return id;
  }

  /// For a job that has just been put in the table.
  void enlist(Job& job) {
    ++job.work->jobs;
    job.ticket.job = &job;
    if (job.terms.limit) job.span = std::max(*job.terms.limit, tick);
    if (!job.terms.key.empty()) books_.jobs_by_key.emplace(job.terms.key, job.id);
  }

 private:
  static JobFacts facts_of(const Gang& gang, const JobTerms& terms, Time now) {
    JobFacts facts{
        .submitted = now, .priority = terms.priority, .limit = terms.limit, .members = 0};
    for (const Role& role : gang.roles) {
      facts.members += role.count;
      facts.cpus += static_cast<double>(role.count) * role.request.resources.cpus().to_double();
      for (const DeviceRequest& request : role.request.devices) {
        // A request for memory alone takes a share that is not known yet, and counts as a whole
        // one.
        const double share = request.share.is_zero() ? 1 : request.share.to_double();
        facts.devices += static_cast<double>(role.count * request.count) * share;
      }
    }
    return facts;
  }

  Books& books_;
  Lines& lines_;
};

}  // namespace accelsched::detail
