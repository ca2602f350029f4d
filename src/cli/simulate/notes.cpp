#include <algorithm>

#include <fmt/format.h>

#include "../../io/text.hpp"
#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

template <class Value>
bool varies(const io::JobLog& log, Value io::LoggedJob::*field) {
  return std::ranges::any_of(
      log.jobs, [&](const io::LoggedJob& job) { return job.*field != log.jobs.front().*field; });
}

bool uses(const Study& study, std::string Run::*setting, std::string_view name) {
  return std::ranges::any_of(study.runs, [&](const Run& run) { return run.*setting == name; });
}

std::vector<std::string> unused_node_columns(const Study& study) {
  std::vector<std::string> unused = study.listing.label_columns;
  std::erase_if(unused, [&](const std::string& key) {
    const auto selects_on_it = [&](const io::LoggedJob& job) {
      return std::ranges::count(job.labels, key, &LabelRule::key) != 0;
    };
    return std::ranges::count(study.listing.levels, key) != 0 ||
           std::ranges::any_of(study.log.jobs, selects_on_it);
  });
  return unused;
}

void note_idle_settings(const Study& study, std::vector<std::string>& notes) {
  const io::JobLog& log = study.log;
  const bool has_limits =
      std::ranges::any_of(log.jobs, [](const io::LoggedJob& job) { return job.limit.has_value(); });
  const bool by_limit = varies(log, &io::LoggedJob::limit);
  const bool by_priority = varies(log, &io::LoggedJob::priority);
  const bool by_queue = varies(log, &io::LoggedJob::queue);
  const char* const limits =
      has_limits ? "all jobs have the same time limit" : "no job has a time limit";
  const auto note = [&](bool differs, std::string_view order, std::string_view same_as,
                        std::string_view cause) {
    if (!differs && uses(study, &Run::order, order))
      notes.push_back(
          fmt::format("The order {} can make no difference from {}: {}.", order, same_as, cause));
  };
  const char* const plain = by_priority ? "priority" : "fifo";
  note(by_priority, "priority", "fifo", "all jobs have the same priority");
  note(by_limit, "sjf", "fifo", limits);
  note(by_limit, "balanced", plain, limits);
  note(by_queue, "fair", plain, "all jobs are in one queue");
  note(by_queue || by_priority || varies(log, &io::LoggedJob::gpus), "multifactor", "fifo",
       "all jobs have the same queue, priority and size");
  const bool books =
      uses(study, &Run::backfill, "easy") || uses(study, &Run::backfill, "conservative");
  if (!has_limits && books && !uses(study, &Run::backfill, "trial"))
    notes.emplace_back(
        "No job has a time limit, so none can start on booked room. Try --backfill trial.");
}

}  // namespace

std::vector<std::string> notes_on(const Study& study) {
  const io::JobLog& log = study.log;
  std::vector<std::string> notes = log.notes;
  notes.insert(notes.end(), study.listing.notes.begin(), study.listing.notes.end());
  if (log.skipped > 0)
    notes.push_back(fmt::format(
        "Skipped, since they never ran, have no run time or size, or are pieces of a job: {}.",
        log.skipped));
  const auto list = [&](const char* what, const std::vector<std::string>& names) {
    if (!names.empty()) notes.push_back(what + io::joined(names) + '.');
  };
  list("Not used from the jobs' file: ", log.unused);
  list("Not used from the nodes' file: ", unused_node_columns(study));
  list("The nodes do not say, so the jobs' needs for these are ignored: ",
       sim::ignored_needs(study.clusters.front(), log.jobs));
  note_idle_settings(study, notes);
  return notes;
}

}  // namespace accelsched::cli::simulate
