#pragma once

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>

namespace accelsched::detail {

/// Starts the jobs for which room has been kept outside their queue: nominated and migrating ones.
class KeptRoomStarter {
 public:
  struct Parts {
    BackfillPlanner& planner;
    const Reclaims& reclaims;
    Nominations& nominations;
    Migrations& migrations;
    PendingJobs& pending;
    JobLauncher& launcher;
  };

  explicit KeptRoomStarter(Parts parts) : parts_(parts) {}

  /// A nominated job takes any room that it can get, not only its own. If there is none, and no
  /// more is being cleared for it, it goes back to its queue.
  void start_nominated_jobs() {
    for (Job* job : parts_.nominations.jobs()) {
      const Nomination& nomination = *parts_.nominations.find(*job);
      // Runs have been stopped for a preemptor, so bookings made since must not keep it out.
      if (!nomination.is_drain) parts_.planner.drop_all();
      parts_.nominations.with_room_freed(*job, [&] {
        if (parts_.launcher.try_start(*job) == Fit::fits) return;
        if (!parts_.nominations.is_under_way(nomination)) parts_.pending.reclassify(*job);
      });
    }
  }

  /// A job that was stopped in order to move starts again, ahead of its queue.
  void restart_migrating_jobs() {
    for (Job* job : parts_.migrations.jobs()) {
      if (job->run && parts_.reclaims.stops_whole(*job->run)) continue;  // it has yet to stop
      parts_.migrations.drop_target(*job);
      if (job->phase() == Job::Phase::queued) parts_.launcher.try_start(*job);
    }
  }

 private:
  Parts parts_;
};

}  // namespace accelsched::detail
