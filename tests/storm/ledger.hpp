#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/scheduling/decisions.hpp>
#include <accelsched/scheduling/reservation.hpp>

#include "fit.hpp"

namespace accelsched::storm {

/// When a run without a limit is taken to end, and a time after that.
inline constexpr Time some_day = Time::max() - Duration{1};
inline constexpr Time doomsday = Time::max();

struct Run {
  std::uint32_t attempt = 0;
  /// When the host confirmed it; until then, when it was decided.
  Time started{};
  bool is_revocable = false;
  /// Whether a member has left for good, so that it is neither repaired nor grown.
  bool is_winding_down = false;
  /// Whether it has passed a limit that is enforced, and so is being reclaimed.
  bool has_expired = false;
  /// Whether its use has been reported, which bounds its slack.
  bool is_measured = false;
  /// Since when it has been below its minimum.
  std::optional<Time> short_since{};
  std::vector<Held> members{};
  bool began_on_trial = false;
};

struct Job {
  Submit spec{};
  JobId id{};
  /// Its position among all submissions.
  std::size_t sequence = 0;
  Time submitted{};
  /// `doomsday` while it is held, or waits for another job.
  Time due{};
  std::optional<Duration> limit{};

  JobState state = JobState::waiting;
  std::optional<Run> run{};
  std::uint32_t attempts = 0;
  /// How many `decide` calls there had been when it last began to wait.
  std::size_t waiting_since = 0;
  /// How often it has been stopped whole: for other jobs, and by defragmentation.
  int times_preempted = 0;
  int times_drained = 0;
  int times_stopped_on_trial = 0;
  /// The stops for other jobs that no window called for too.
  int times_only_preempted = 0;
  /// The nodes of the failure since its last start, and those of all its failures.
  NodeSet failed_on = 0;
  NodeSet ever_failed_on = 0;
  /// Whether a reclaim has been opened for it since its last start.
  bool has_victims = false;
  /// The job that it is to run after.
  const Job* after = nullptr;
  bool has_succeeded = false;
  /// When it is due, unless it is held or waits for another job.
  Time not_before{};

  [[nodiscard]] std::string name() const { return 'j' + std::to_string(spec.job); }
  [[nodiscard]] bool is_short() const { return run && run->short_since; }
  [[nodiscard]] Time end_if_started(Time start) const { return limit ? start + *limit : doomsday; }
  [[nodiscard]] Time expected_end() const { return limit ? run->started + *limit : some_day; }
  /// What it lacks of its minimum.
  [[nodiscard]] Demand demand() const {
    return run ? Demand::of(spec.shape, run->members) : Demand::of(spec.shape);
  }
};

struct Window {
  AddWindow spec{};
  ReservationId id{};
  NodeSet nodes = 0;
  Time start{};
  Time end{};

  [[nodiscard]] std::string name() const { return 'w' + std::to_string(spec.window); }
  [[nodiscard]] bool shuts_out(std::size_t queue) const {
    return !spec.queue || !is_within(queue, *spec.queue);
  }
};

struct OpenOffer {
  OfferId id{};
  std::size_t queue = 0;
  std::size_t node = 0;
  /// All that is on offer, firm or not.
  Room room{};
};

/// Members that have left a run before its end.
struct Departure {
  const Job* job = nullptr;
  Cause cause{};
  /// The run as it was, with only the members that left.
  Run run{};
  bool is_whole = false;
  /// The reclaim that asked for them, if the host had heard of one.
  std::optional<Reclaim> reclaim{};
  /// Whether the host reported it, rather than being told.
  bool is_vacated = false;
};

/// Members that have been started.
struct Arrival {
  const Job* job = nullptr;
  std::vector<Held> members{};
  bool joins = false;
  /// What was so just before.
  bool was_short = false;
  std::uint32_t last_attempt = 0;
  NodeSet failed_on = 0;
  bool had_victims = false;
};

/// Whether the cause takes room from one job for another, or might.
bool is_preemption(Cause cause);
NodeSet nodes_of(std::span<const Held> members);

/// What a host knows from its own calls and from the decisions. The oracles only read it.
class Ledger {
 public:
  explicit Ledger(const Settings& given) : settings(given) {}

  [[nodiscard]] Duration beats(int count) const { return count * settings.beat; }
  /// Null if the host has not submitted it.
  [[nodiscard]] Job* find(JobId id) const;
  /// The job with this number in the scenario, even if it is gone. Null before its submission.
  [[nodiscard]] Job* numbered(int number) const;
  /// Null unless that attempt is running.
  [[nodiscard]] Job* find(RunId run) const;
  [[nodiscard]] const Reclaim* find(ReclaimId id) const;
  [[nodiscard]] std::size_t number_of(NodeId id) const;
  /// Whether a window, now or later, shuts the job out of one of the run's nodes.
  [[nodiscard]] bool is_in_a_window(const Job& job, const Run& run) const;

  Job& submit(const Submit& spec, JobId id);
  void start(const Start& start);
  /// The run is over, and the job is left in that state.
  void end(Job& job, JobState state);
  /// Members leave, and the others go on.
  void shrink(Job& job, std::span<const AllocationId> leaving);
  void vacate(const Reclaim& reclaim, JobState state);
  static void note_failure(Job& job, NodeSet nodes);

  void carry_out(const Decisions& decided);
  /// The oracles have seen all that has happened so far.
  void turn_page();

  Settings settings;
  Time now{};
  std::size_t decisions = 0;

  Hardware hardware{};
  std::array<NodeId, max_nodes> node_ids{};
  /// A bit for each GPU that takes no new work. One that is only cordoned keeps what it has.
  std::array<std::uint32_t, max_nodes> failed_devices{};
  NodeSet live = 0;
  NodeSet cordoned = 0;
  std::array<SetQueue, queue_names.size()> queues{};
  std::vector<Window> windows;

  /// Those that wait or run, in order of submission.
  std::vector<Job*> jobs;
  /// By framework's queue: a declaration that may still stand.
  std::map<std::size_t, Job> declarations;
  std::map<FrameworkId, std::size_t> frameworks;
  std::vector<OpenOffer> offers;
  std::vector<Reclaim> reclaims;
  /// The stops that the host has yet to confirm. The jobs above count as stopped already.
  std::vector<Stop> unconfirmed;
  /// Someone else's work, with the id that it was adopted under.
  std::map<JobId, Intrusion> intruders;

  /// Running counts of what can upset a plan. The first is of changes to nodes, windows and quotas.
  std::size_t changes = 0;
  std::size_t cancellations = 0;
  std::size_t early_ends = 0;
  std::size_t late_starts_and_ends = 0;

  /// Since the last `turn_page`.
  std::size_t calls = 0;
  std::vector<Departure> departures;
  std::vector<Arrival> arrivals;

 private:
  void depart(Job& job, std::span<const AllocationId> leaving, JobState state, Departure departure);
  void stop(const Stop& stop);
  void review_size(Job& job) const;

  std::deque<Job> all_jobs_;
  std::map<JobId, Job*> by_id_;
};

}  // namespace accelsched::storm
