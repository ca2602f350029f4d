#pragma once

#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/admission.hpp>
#include <accelsched/scheduling/detail/offers/open_offers.hpp>

namespace accelsched::detail {

/// A framework's largest waiting request stands in its queue as a job, so that room is booked,
/// preempted or drained for it. This makes and removes those jobs.
class Declarations {
 public:
  struct Parts {
    JobTable& jobs;
    Admission& admission;
    PendingJobs& pending;
    FrameworkTable& frameworks;
    OpenOffers& offers;
  };

  explicit Declarations(Parts parts) : parts_(parts) {}

  /// Replaces the framework's declaration. An equal one keeps its place in the queue.
  void declare(const Framework& framework, const Request& request, std::int32_t priority) {
    const Gang gang = gang_of(1, request);
    const Job* old = parts_.jobs.find(framework.declaration);
    if (old != nullptr && old->gang() == gang && old->terms.priority == priority) return;
    const Job& job = parts_.admission.admit(
        gang, {.terms = {.queue = framework.queue->name, .priority = priority},
               .declared_by = framework.id});
    retract(framework);
    parts_.frameworks.set_declaration(framework.id, job.id);
  }

  void retract(const Framework& framework) {
    Job* job = parts_.jobs.find(framework.declaration);
    parts_.frameworks.set_declaration(framework.id, {});
    if (job == nullptr) return;
    parts_.pending.dequeue(*job);
    parts_.jobs.erase(*job);
  }

  /// The job could start in `room`, so its framework is offered that. The scheduling cycle still
  /// reads the job, which therefore stays until `remove_met`.
  void meet(Job& job, const Placement& room) {
    parts_.pending.dequeue(job);
    parts_.offers.make(
        parts_.frameworks[*job.declared_by],
        {.offer = {.node = room.node, .firm = room, .revocable = {.node = room.node}},
         .is_declared = true});
    met_.push_back(*job.declared_by);
  }

  void remove_met() {
    for (const FrameworkId id : std::exchange(met_, {})) retract(parts_.frameworks[id]);
  }

 private:
  Parts parts_;
  std::vector<FrameworkId> met_;
};

}  // namespace accelsched::detail
