#pragma once

// What every form of `sacct`'s output says, and the jobs that it comes to.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <accelsched/io/job_log.hpp>

#include "../slurm/gres.hpp"

namespace accelsched::io::sacct {

/// The end of each message about something that the file lacks.
inline constexpr std::string_view advice =
    "; export the jobs with: SLURM_TIME_FORMAT=%s sacct -a -X -D -P --noconvert -S FROM -E TO -o "
    "JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,ElapsedRaw,TimelimitRaw,ReqTRES,"
    "AllocTRES,Constraints";

/// One run of one job, or of one component of a heterogeneous job.
struct Record {
  /// As `sacct` prints it: `7`, `7_3` or `15+1`.
  std::string id{};
  std::string queue{};
  std::string_view partition{};
  std::string_view constraint{};
  std::optional<Time> submit{};
  std::optional<Time> eligible{};
  std::optional<Time> start{};
  Duration elapsed{};
  bool is_running = false;
  std::optional<Duration> limit{};
  /// For an export whose resources do not say.
  std::size_t nodes = 0;
  slurm::Tres requested{};
  slurm::Tres allocated{};
};

/// The fields that make a job's queue, in order: by default the account. Throws `InvalidInput` if
/// the options choose anything else than that.
std::vector<std::string> queue_fields(const JobLogOptions& options);

/// Collects records as jobs.
class Accounting {
 public:
  explicit Accounting(std::size_t expected = 0);

  /// Throws `InvalidInput`.
  void add(Record record);
  JobLog finish() &&;

 private:
  /// Returns false if the run is listed already. A later run of a job gets a name of its own.
  bool name_run(LoggedJob& job);
  void join_components();

  JobLog log_;
  /// By name, the position of the run.
  std::unordered_map<std::string, std::size_t> runs_;
  /// By id, for a job that was requeued: how many runs it has had.
  std::unordered_map<std::string, std::size_t> run_counts_;
  std::size_t running_ = 0;
  std::size_t repeated_ = 0;
  std::size_t only_requested_ = 0;
};

/// Whether the text has the header of `sacct`'s delimited or fixed-width output.
bool is_text(const TextFile& file, const JobLogOptions& options);
JobLog parse_text(const TextFile& file, const JobLogOptions& options);
JobLog parse_json(const TextFile& file, const JobLogOptions& options);

}  // namespace accelsched::io::sacct
