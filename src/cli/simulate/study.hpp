#pragma once

// What one call of `simulate` reads, runs and says.

#include <optional>
#include <string>
#include <vector>

#include <accelsched/sim/replay_figures.hpp>

#include "../caller.hpp"
#include "command.hpp"

namespace accelsched::cli::simulate {

/// One replay of the log.
struct Run {
  std::string order;
  std::string backfill;
  std::string policy;
  /// A position in `Study::clusters`.
  std::size_t cluster = 0;
  sim::Replay replay{};
  sim::ReplayFigures figures{};
};

struct Study {
  const SimulateOptions& options;
  const Caller& caller;
  io::JobLog log{};
  /// Its nodes have moved to `clusters`.
  io::ClusterListing listing{};
  /// The nodes of each size of cluster that is tried.
  std::vector<std::vector<NodeSpec>> clusters{};
  std::vector<QueueSpec> queues{};
  std::string defrag{};
  Time first_submission{};
  sim::Period period{};
  /// The position of the job that `--why` asks about.
  std::optional<std::size_t> asked{};
  std::vector<Run> runs{};
  std::vector<std::string> notes{};
};

/// The first row is the heading.
using Rows = std::vector<std::vector<std::string>>;

// inputs.cpp

/// Reads and checks the files, and lists the runs. Throws `InvalidInput`.
Study read_study(const SimulateOptions& options, const Caller& caller);
/// "a=b" as its two parts. The error says that the text is not `form`.
std::pair<std::string, std::string> name_and_value(std::string_view text, const char* form);

// runs.cpp

/// Replays each of the runs, and fills in its figures.
void run_all(Study& study);

// notes.cpp

/// What was left out of the input, and which settings can make no difference to it.
std::vector<std::string> notes_on(const Study& study);

// summary.cpp

/// "3.2 h"
std::string for_people(double seconds);
/// A date if the log has them, and otherwise the seconds as it counts them.
std::string for_people(const Study& study, Time time);
std::string_view for_people(sim::WaitCause cause);
/// The settings in which the run differs from the others.
std::string name_of(const Study& study, const Run& run);
/// What was run, and how it went, as sentences.
std::vector<std::string> headlines(const Study& study, const Run& run);
Rows wait_rows(const sim::ReplayFigures& figures);
Rows cause_rows(const sim::ReplayFigures& figures);
Rows worst_rows(const Study& study, const Run& run);
Rows comparison_rows(const Study& study);
std::string as_text(const Study& study);

// json.cpp and report.cpp

std::string as_json(const Study& study);
/// One self-contained HTML page.
std::string as_report(const Study& study);

}  // namespace accelsched::cli::simulate
