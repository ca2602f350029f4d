#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <accelsched/scheduling/scheduler.hpp>
#include <accelsched/sim/random.hpp>
#include <accelsched/sim/replay.hpp>

namespace accelsched::sim {

/// Asks a scheduler why jobs wait and GPUs are idle. Asking about every job after every event would
/// take far longer than the replay, so it asks less often as the total grows.
class WaitSampler {
 public:
  /// A job that waits, and could run.
  struct Waiter {
    JobId id;
    std::size_t job;
    const Gang* gang;
    Quantity gpus;
  };

  WaitSampler(Scheduler& scheduler, Replay& replay) : scheduler_(scheduler), replay_(replay) {}

  void add(const Waiter& waiter);
  /// Does nothing unless the job has been added.
  void remove(JobId id);

  /// The scheduler has been as it is now for this span.
  void sample(Time from, Time until);
  [[nodiscard]] WaitCause cause_of(const Wait& wait, const Gang& gang) const;

 private:
  /// Decides how many samples each span gets, so that each stands for about the same small part of
  /// the total so far.
  class Budget {
   public:
    explicit Budget(double resolution) : resolution_(resolution) {}
    /// The number of samples, up to `most`, and what each stands for.
    std::pair<std::size_t, double> spend(double amount, std::size_t most, Random& random);

   private:
    double resolution_;
    double total_ = 0;
  };

  /// Jobs that ask for the same wait for much the same reason. The smallest come first.
  using Kind = std::pair<Quantity, std::size_t>;

  void sample_waits(double seconds);
  void sample_idle_gpus(Time from, Time until);
  [[nodiscard]] ByCause idle_gpus_by_cause();
  [[nodiscard]] Kind kind_of(const Waiter& waiter);

  Scheduler& scheduler_;
  Replay& replay_;
  std::vector<Waiter> waiters_;
  std::unordered_map<JobId, std::size_t> positions_;
  std::unordered_map<const Gang*, std::size_t> gang_numbers_;
  std::map<Kind, std::map<std::size_t, Waiter>> by_kind_;
  Budget waits_{500};
  Budget idle_{200};
  Random random_{1};
};

}  // namespace accelsched::sim
