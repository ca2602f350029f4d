#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <accelsched/scheduling/scheduler.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {

using namespace std::chrono_literals;

inline Gang gpu_task(Quantity amount) { return gang_of(1, {.devices = gpu(amount)}); }
inline Gang gpu_gang(std::size_t members, int each = 1) {
  return gang_of(members, {.devices = gpu(each)});
}

/// Runs named jobs for as long as a test says, and notes what the scheduler does to them. Times are
/// whole seconds.
class Host {
 public:
  static constexpr int forever = 1'000'000'000;

  struct Record {
    JobId id{};
    int runs_for = forever;
    /// How soon it obeys a reclaim.
    int leaves_after = forever;
    std::vector<int> starts{};
    std::vector<Reclaim> reclaims{};
    std::vector<Stop> stops{};
    Start last_start{};
  };

  explicit Host(SchedulerOptions options = {}, AnyOrder order = Fifo{});
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  /// Named n0, n1, ...; each has 64 CPUs.
  std::vector<NodeId> add_nodes(int count, int gpu_count, const Labels& labels = {});

  Record& submit(const std::string& name, const Gang& gang, int runs_for = forever,
                 JobTerms terms = {});
  /// With a limit that is just how long it runs.
  Record& submit_timed(const std::string& name, const Gang& gang, int runs_for,
                       JobTerms terms = {});
  /// Named after the queue, and numbered.
  void flood(const std::string& queue, int count, const Gang& gang, JobTerms terms = {});

  void decide();
  /// Decides now, and then at each event up to and at that time.
  void run_until(int until);

  Record& operator[](const std::string& name) { return jobs_.at(name); }
  /// When it first started; -1 if it has not.
  int start_of(const std::string& name) {
    return jobs_.at(name).starts.empty() ? -1 : jobs_.at(name).starts[0];
  }
  std::string why(const std::string& name) {
    return to_string(scheduler.why(jobs_.at(name).id).value());
  }
  std::size_t size_of(const std::string& name) {
    return scheduler.members(jobs_.at(name).id).size();
  }
  std::string node_of(const std::string& name);
  [[nodiscard]] std::size_t running_in(const std::string& queue) const {
    return scheduler.status(queue).running;
  }

  Scheduler scheduler;
  Time now{};
  /// Names, in order.
  std::vector<std::string> started;
  std::vector<std::string> evicted;
  /// Those that a `Stop` ended whole, for any cause.
  std::vector<std::string> stopped;
  std::vector<ReclaimId> withdrawn;

 private:
  std::map<std::string, Record> jobs_;
  std::map<JobId, std::string> names_;
  std::multimap<Time, RunId> ends_;
  std::multimap<Time, ReclaimId> exits_;
  std::optional<Time> next_call_;
  int nodes_ = 0;
};

}  // namespace accelsched::testing
