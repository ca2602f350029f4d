#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "queues.hpp"
#include "run.hpp"

namespace accelsched::kube {

/// Who holds room on which node, and the scheduler's jobs for that. Whenever a run changes in a way
/// that the scheduler has no call for, its job is finished and the run is adopted afresh in
/// `settle`.
class Runs {
 public:
  Runs(Site& site, Queues& queues) : site_(site), queues_(queues) {}

  /// Enters a run that the scheduler has started.
  Run& begin(Run run);
  /// Brings the pod's seat in line with the mirror. A gated pod must come after those that were let
  /// go with it.
  void follow_pod(const std::string& uid);
  void follow_claim(const std::string& key);

  /// Takes the runs on a node out of the scheduler until `settle`, so that the node can change.
  void withdraw_from(const std::string& node);
  void withdraw(Run& run);
  /// Gives up the runs on the node that have not been let go.
  void dissolve_on(const std::string& node);
  /// The run's pods wait again. None may have been let go.
  void dissolve(Run& run);
  /// Frees a pod's room. A run goes with its last seat.
  void unseat(const std::string& uid);
  /// Charges each run to the queue that its pods would get now.
  void review_queues();
  /// Tells the scheduler of the runs that it lacks.
  void settle();

  // Each is null if there is none.
  Run* named(const std::string& name);
  Run* of_pod(const std::string& uid);
  Run* of_job(JobId job);

  /// The pods that have lost their seats, and the runs that have gained some, since the last call.
  std::set<std::string> take_unseated() { return std::exchange(unseated_, {}); }
  std::vector<std::string> take_grown() { return std::exchange(grown_, {}); }

 private:
  void seat(const std::string& run_name, const std::string& uid, Seat seat);
  void follow_seated(Run& run, const Pod& pod);
  void follow_unseated(const Pod& pod);
  void follow_ended(Run& run, const std::string& uid);
  [[nodiscard]] Seat seat_for(const Pod& pod, const Seat* old) const;
  void yield_to(const Seat& newcomer);
  [[nodiscard]] std::vector<std::string> runs_on(const std::string& node) const;
  JobTerms terms_now(const Run& run);
  void revise(Run& run);

  Site& site_;
  Queues& queues_;
  std::unordered_map<std::string, Run> runs_;
  std::unordered_map<std::string, std::string> run_of_pod_;
  std::map<JobId, std::string> run_of_job_;
  std::unordered_map<std::string, std::set<std::string>> pods_on_;
  /// The pod whose seat has the claim's devices.
  std::unordered_map<std::string, std::string> holder_of_claim_;
  /// Claims that have left a seat, and may need one of their own.
  std::set<std::string> loose_claims_;
  std::set<std::string> withdrawn_;
  std::set<std::string> unseated_;
  std::vector<std::string> grown_;
};

}  // namespace accelsched::kube
