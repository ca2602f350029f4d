#include "accounting.hpp"

#include <algorithm>
#include <map>

#include <accelsched/resource/detail/mig.hpp>

#include "../text.hpp"

namespace accelsched::io::sacct {
namespace {

/// Slurm gives a job in a partition without a limit this one.
constexpr Duration a_year = std::chrono::days{365};

/// A model that a job was merely given does not bind it. But a job that ran on MIG instances has
/// not held whole GPUs.
std::vector<std::string> models_of(Record& record) {
  const std::vector<std::string>& given = record.allocated.models;
  const bool had_instances = std::ranges::any_of(given, detail::is_instance_model);
  return std::move(had_instances ? record.allocated.models : record.requested.models);
}

void add_component(LoggedJob& whole, LoggedJob component) {
  whole.submit = std::max(whole.submit, component.submit);
  whole.duration = std::max(whole.duration, component.duration);
  whole.limit =
      whole.limit && component.limit ? std::max(whole.limit, component.limit) : std::nullopt;
  whole.gpus += component.gpus;
  whole.cpus += component.cpus;
  whole.memory += component.memory;
  whole.components.push_back(std::move(component));
}

}  // namespace

std::vector<std::string> queue_fields(const JobLogOptions& options) {
  const auto given = options.columns.find("queue");
  const bool is_given = given != options.columns.end();
  std::vector<std::string> fields = names_in(is_given ? lower_case(given->second) : "account", "/");
  std::erase(fields, "-");
  const auto is_known = [](const std::string& field) {
    return field == "account" || field == "user" || field == "partition" || field == "qos";
  };
  if (options.columns.size() == (is_given ? 1 : 0) && std::ranges::all_of(fields, is_known))
    return fields;
  throw InvalidInput(
      "in sacct's output only the queue can be chosen: account, user, partition, qos, or a path "
      "such as account/user");
}

Accounting::Accounting(std::size_t expected) {
  log_.has_dates = true;
  log_.jobs.reserve(expected);
  runs_.reserve(expected);
}

void Accounting::add(Record record) {
  const bool is_allocated = record.allocated.is_given;
  // Some releases give a job that was cancelled as it waited a start, at the time of its end.
  if (!record.start || (!is_allocated && record.elapsed == Duration{})) {
    ++log_.skipped;
    return;
  }
  if (!record.submit && !record.eligible) throw InvalidInput("the job has no time of submission");
  if (!is_allocated && !record.requested.is_given) throw InvalidInput("the job has no resources");
  const slurm::Tres& held = is_allocated ? record.allocated : record.requested;
  LoggedJob job{
      .name = std::move(record.id),
      .submit = std::min(record.eligible ? *record.eligible : *record.submit, *record.start),
      .duration = record.elapsed,
      .gpus = std::max(held.plain_gpus, held.typed_gpus),
      .limit = record.limit < a_year ? record.limit : std::nullopt,
      .queue = std::move(record.queue),
      .cpus = held.cpus,
      .memory = held.memory,
      .nodes = held.nodes != 0 ? held.nodes : record.nodes,
      .shards = held.shards,
      .models = models_of(record),
      .partitions = names_in(record.partition, ","),
      .labels = slurm::read_constraint(record.constraint),
      .started = record.start};
  if (job.limit == Duration{}) job.limit.reset();
  if (!name_run(job)) return;
  running_ += record.is_running ? 1 : 0;
  only_requested_ += is_allocated ? 0 : 1;
  log_.jobs.push_back(std::move(job));
}

bool Accounting::name_run(LoggedJob& job) {
  // Exports of spans that overlap repeat a run. Of the many runs of a job, only the latest can
  // recur.
  constexpr std::size_t most_compared = 16;
  const std::string id = job.name;
  if (runs_.try_emplace(id, log_.jobs.size()).second) return true;
  std::size_t& count = run_counts_.try_emplace(id, 1).first->second;
  const auto name_of = [&](std::size_t run) {
    return run == 1 ? id : id + '#' + std::to_string(run);
  };
  for (std::size_t run = count; run > 0 && run + most_compared > count; --run) {
    LoggedJob& earlier = log_.jobs[runs_.at(name_of(run))];
    if (earlier.started != job.started) continue;
    earlier.duration = std::max(earlier.duration, job.duration);
    ++repeated_;
    return false;
  }
  job.name = name_of(++count);
  runs_.insert_or_assign(job.name, log_.jobs.size());
  return true;
}

void Accounting::join_components() {
  std::map<std::pair<std::string, Time>, std::size_t> wholes;
  std::size_t kept = 0;
  for (LoggedJob& job : log_.jobs) {
    const std::size_t plus = job.name.find('+');
    if (plus == std::string::npos) {
      if (&job != &log_.jobs[kept]) log_.jobs[kept] = std::move(job);
      ++kept;
      continue;
    }
    LoggedJob component = std::move(job);
    const std::string id = component.name.substr(0, plus);
    const auto [whole, is_new] = wholes.try_emplace({id, *component.started}, kept);
    if (is_new) {
      const std::size_t run = ++run_counts_[id + '+'];
      log_.jobs[kept++] = {.name = run == 1 ? id : id + '#' + std::to_string(run),
                           .submit = component.submit,
                           .limit = component.limit,
                           .queue = component.queue,
                           .started = component.started};
    }
    add_component(log_.jobs[whole->second], std::move(component));
  }
  log_.jobs.resize(kept);
}

JobLog Accounting::finish() && {
  join_components();
  const auto note = [&](std::size_t count, const char* what) {
    if (count != 0) log_.notes.push_back(what + std::to_string(count) + '.');
  };
  note(running_, "Jobs that were still running, and count for as long as they had run: ");
  note(repeated_, "Runs that are listed twice, and count once: ");
  note(only_requested_,
       "Jobs without AllocTRES, which count for what they asked for and may have held more: ");
  const auto has_gpus = [](const LoggedJob& job) { return !job.gpus.is_zero() || job.shards != 0; };
  if (std::ranges::none_of(log_.jobs, has_gpus))
    log_.notes.emplace_back(
        "No job has a GPU. Slurm records GPUs only if gres/gpu is in AccountingStorageTRES.");
  return std::move(log_);
}

}  // namespace accelsched::io::sacct
