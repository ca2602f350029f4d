#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/calls.hpp>
#include <accelsched/scheduling/detail/engine.hpp>

namespace accelsched::detail {

/// Hands each call to the parts that it concerns. The time has been set already.
class Clerk {
 public:
  explicit Clerk(Engine& engine) : engine_(engine), books_(engine.books) {}

  Decisions operator()(const calls::Decide& /*call*/) { return engine_.decide(); }

  JobId operator()(const calls::Submit& call) {
    return engine_.intake.admit(call.gang, call.terms);
  }

  bool operator()(const calls::Cancel& call) {
    return with(books_.jobs.find(call.job), [&](Job& job) {
      if (job.run)
        return engine_.runs.interrupt(job, Cause::cancelled, JobState::gone, Runs::Notice::stop);
      engine_.lines.leave(job);
      engine_.runs.abandon(job, Cause::cancelled);
    });
  }

  bool operator()(const calls::Started& call) {
    Job* found = running(call.run);
    return with(found != nullptr && !found->run->is_confirmed ? found : nullptr, [&](Job& job) {
      if (engine_.runs.confirm(job)) engine_.planner.forget_all();
    });
  }

  bool operator()(const calls::Finished& call) {
    return with(running(call.run), [&](Job& job) { engine_.runs.finish(job); });
  }

  bool operator()(const calls::Failed& call) {
    return with(running(call.run), [&](Job& job) {
      engine_.runs.interrupt(job, Cause::failed, job.count_failure(), Runs::Notice::none);
    });
  }

  bool operator()(const calls::MemberFailed& call) {
    return with(holder_of(call.member),
                [&](Job& job) { engine_.runs.lose(job, {call.member}, Cause::failed); });
  }

  bool operator()(const calls::MemberFinished& call) {
    return with(holder_of(call.member), [&](Job& job) { engine_.runs.dismiss(job, call.member); });
  }

  bool operator()(const calls::Trim& call) {
    Job* job = holder_of(call.member);
    return books_.heeds(job != nullptr) && engine_.runs.trim(*job, call.member, call.kept);
  }

  bool operator()(const calls::ReportUse& call) {
    return with(holder_of(call.member),
                [&](Job& /*job*/) { engine_.lender.report(call.member, call.sample); });
  }

  bool operator()(const calls::Vacated& call) {
    return with(engine_.reclaims.find(call.reclaim),
                [&](const Reclaim& open) { engine_.runs.settle(open.id, Runs::Notice::none); });
  }

  bool operator()(const calls::AnswerReclaim& call) {
    const Reclaim* found = engine_.reclaims.find(call.reclaim);
    return with(found != nullptr && found->answer == Reclaim::Answer::none ? found : nullptr,
                [&](const Reclaim& open) { engine_.reclaims.answer(open.id, call.accepts); });
  }

  NodeId operator()(const calls::AddNode& call) { return engine_.nodes.add(call.spec); }
  std::optional<Refusal> operator()(const calls::ResizeNode& call) {
    return engine_.nodes.resize(call.node, call.spec);
  }
  bool operator()(const calls::SetCordoned& call) {
    return engine_.nodes.set_cordoned(call.node, call.cordoned);
  }
  bool operator()(const calls::LoseNode& call) { return engine_.nodes.lose(call.node); }
  bool operator()(const calls::FailDevice& call) {
    return engine_.nodes.fail_device(call.node, call.device);
  }
  bool operator()(const calls::RestoreDevice& call) {
    return engine_.nodes.restore_device(call.node, call.device);
  }

  bool operator()(const calls::SetQueue& call) {
    engine_.shedder.note_change(books_.queues.set(call.spec));
    books_.note_windfall();
    engine_.lines.wake_parked(true);
    return true;
  }
  Outcome<ReservationId> operator()(const calls::Reserve& call) {
    return engine_.reservations.add(call.spec);
  }
  Outcome<ReservationId> operator()(const calls::ScheduleMaintenance& call) {
    return engine_.reservations.add(call.window);
  }
  bool operator()(const calls::CancelReservation& call) {
    return engine_.reservations.remove(call.reservation);
  }

  FrameworkId operator()(const calls::AddFramework& call) {
    return engine_.frameworks.add(call.spec);
  }
  bool operator()(const calls::RemoveFramework& call) {
    return with(call.framework, &Frameworks::remove);
  }
  bool operator()(const calls::Suppress& call) {
    return with(call.framework, &Frameworks::suppress);
  }
  bool operator()(const calls::Revive& call) { return with(call.framework, &Frameworks::revive); }
  bool operator()(const calls::Retract& call) {
    return with(call.framework, &Frameworks::drop_claim);
  }
  bool operator()(const calls::Declare& call) {
    return with(engine_.offer_book.frameworks.find(call.framework), [&](Framework& framework) {
      engine_.frameworks.claim(framework, call.largest, call.priority);
    });
  }

  Outcome<std::vector<Start>> operator()(const calls::Accept& call) {
    if (!is_open(call.offer, call.refuse_for)) return refusal_by(Rule::stale);
    return engine_.frameworks.accept(call.offer, call.tasks, call.refuse_for);
  }
  bool operator()(const calls::Decline& call) {
    if (!is_open(call.offer, call.refuse_for)) return false;
    engine_.frameworks.decline(call.offer, call.refuse_for);
    return true;
  }

 private:
  /// Counts the call as ignored if its subject is null.
  template <class Subject, class Action>
  bool with(Subject* subject, Action action) {
    if (subject != nullptr) action(*subject);
    return books_.heeds(subject != nullptr);
  }

  bool with(FrameworkId id, void (Frameworks::*action)(Framework&)) {
    return with(engine_.offer_book.frameworks.find(id),
                [&](Framework& framework) { std::invoke(action, engine_.frameworks, framework); });
  }

  bool is_open(OfferId id, Duration refuse_for) {
    expect_valid(refuse_for, "the time to refuse for");
    return books_.heeds(engine_.offer_book.find(id) != nullptr);
  }

  [[nodiscard]] Job* running(RunId run) const {
    Job* job = books_.jobs.find(run.job);
    return job != nullptr && job->run && job->attempts == run.attempt ? job : nullptr;
  }

  [[nodiscard]] Job* holder_of(AllocationId member) const {
    if (!books_.cluster.contains(member)) return nullptr;
    return books_.jobs.find(job_of(books_.cluster.allocation(member).terms.owner));
  }

  Engine& engine_;
  Books& books_;
};

}  // namespace accelsched::detail
