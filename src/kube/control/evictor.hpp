#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "groups.hpp"

namespace accelsched::kube {

/// Removes runs' pods: by eviction for a preemptor, and by deletion to undo a gang.
class Evictor {
 public:
  struct Parts {
    Site& site;
    Runs& runs;
    Groups& groups;
    Setbacks& setbacks;
    Writer& writer;
    Reporter& reporter;
  };

  explicit Evictor(Parts parts) : parts_(parts) {}

  /// Carries the stops out, unless they would break a disruption budget. Then it stops nobody, and
  /// shields the run that is protected, so that the next decision looks for other victims.
  void preempt(const Decisions& decisions);
  void undo(Run& run, const std::string& message);
  /// Goes on with a run that an earlier process has marked.
  void resume(const Run& run) { stopping_.insert(run.name); }

  /// Lets the shielded runs be preempted again where their budgets now allow it.
  void review_shields();
  void step();

 private:
  /// How many disruptions are counted against each budget.
  using Spending = std::map<std::string, std::int64_t>;

  /// Counts the run's pods, and says whether their budgets still hold.
  bool spend(const Run& run, Spending& spending) const;
  Spending spent_already();
  /// Whether the run, and the others that fall with it, may be stopped.
  bool can_afford(const Run& run, Spending& spending, std::set<std::string>& counted);
  void begin_stop(Run& run, const char* why, Topic topic, const std::string& message);
  /// Returns whether all of its pods that were let go say that they are being stopped.
  bool mark(const Run& run);
  void remove_pods(Run& run);

  Parts parts_;
  std::set<std::string> stopping_;
  std::set<std::string> shielded_;
  /// The job that each reclaimed job's room is wanted for.
  std::map<JobId, std::string> preemptors_;
};

}  // namespace accelsched::kube
