#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <accelsched/detail/spelling.hpp>
#include <accelsched/sim/policies.hpp>

#include "../../io/jobs/cells.hpp"
#include "../../io/limits.hpp"
#include "../../io/table.hpp"
#include "../../io/text.hpp"
#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

constexpr std::size_t max_runs = 1000;

/// The `--column`s for the jobs, and those for the nodes.
std::pair<io::JobLogOptions, io::ClusterOptions> formats_of(const SimulateOptions& options) {
  constexpr std::string_view for_nodes = "nodes.";
  const std::map<std::string, std::string> openb{
      {"sn", "name"}, {"gpu", "gpus"}, {"cpu_milli", "cpus"}, {"memory_mib", "memory"}};
  io::JobLogOptions jobs;
  io::ClusterOptions nodes;
  for (const std::string& text : options.columns) {
    auto [field, column] = name_and_value(text, "FIELD=COLUMN[:UNIT]");
    const bool is_for_nodes =
        field.starts_with(for_nodes) || (openb.contains(field) && !options.nodes.empty());
    if (field.starts_with(for_nodes)) field.erase(0, for_nodes.size());
    if (is_for_nodes && field == "cpu_milli" && !io::contains(column, ":")) column += ":milli";
    if (is_for_nodes && openb.contains(field)) field = openb.at(field);
    if (!(is_for_nodes ? nodes.columns : jobs.columns).emplace(field, column).second)
      throw InvalidInput("--column names " + io::shown(field) + " twice");
  }
  if (!nodes.columns.empty() && options.nodes.empty())
    throw InvalidInput("--column names a field of the nodes, and there is no --nodes");
  return {jobs, nodes};
}

std::vector<NodeSpec> uniform_nodes(const std::string& text) {
  const std::string shape = io::lower_case(text);
  const auto parts = io::split(shape, 'x');
  const auto count = io::whole_number(parts.front(), 1'000'000).value_or(0);
  const auto each = io::whole_number(parts.back(), max_devices_per_node).value_or(0);
  if (parts.size() != 2 || count == 0 || each == 0) {
    throw InvalidInput("--cluster " + io::shown(text) +
                       " is not like 20x8: up to a million nodes of 1 to 64 GPUs");
  }
  io::expect_cluster_size(count, count * each);
  std::vector<NodeSpec> nodes;
  nodes.reserve(count);
  for (std::size_t number = 0; number < count; ++number) {
    nodes.push_back({.name = fmt::format("n{}", number), .devices = gpus(static_cast<int>(each))});
  }
  return nodes;
}

void list_clusters(Study& study) {
  const SimulateOptions& options = study.options;
  std::vector<NodeSpec> listed = std::move(study.listing.nodes);
  for (const std::string& shape : options.clusters) study.clusters.push_back(uniform_nodes(shape));
  if (!study.clusters.empty()) return;
  if (listed.empty()) throw InvalidInput("give the cluster with --nodes or --cluster");
  std::size_t devices = 0;
  for (const NodeSpec& node : listed) devices += node.devices.size();
  for (const std::size_t count : options.node_counts) {
    io::expect_cluster_size(count, devices * count / listed.size());
    study.clusters.push_back(count == listed.size() ? listed : sim::scale_nodes(listed, count));
  }
  if (study.clusters.empty()) study.clusters.push_back(std::move(listed));
}

void choose_levels(Study& study) {
  std::set<std::string> keys;
  for (const NodeSpec& node : study.clusters.front()) {
    for (const auto& label : node.labels) keys.insert(label.first);
  }
  std::vector<std::string>& levels = study.listing.levels;
  if (!study.options.levels.empty()) levels.clear();
  for (const std::string& given : study.options.levels) {
    const std::string& level =
        levels.emplace_back(keys.contains(given) ? given : io::column_name(given));
    if (!keys.contains(level))
      throw InvalidInput("--levels: no node has the label " + io::shown(given) +
                         detail::did_you_mean(detail::meant_by(level, keys)));
  }
}

QueueSpec queue_from(std::string_view text) {
  constexpr const char* form = "NAME:weight=W,guarantee=GPUS,limit=GPUS";
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos)
    throw InvalidInput(fmt::format("{} is not {}", io::shown(text), form));
  QueueSpec queue{.name = io::composed(io::trimmed(text.substr(0, colon)))};
  for (const std::string_view setting : io::split(text.substr(colon + 1), ',')) {
    const auto [name, value] = name_and_value(setting, "a setting such as weight=2");
    const Quantity amount = io::read_number(value, {});
    if (name == "weight") {
      queue.weight = amount;
    } else if (name == "guarantee" || name == "limit") {
      (name == "limit" ? queue.limit : queue.guarantee)
          .push_back(resource(std::string(gpu_kind), amount));
    } else {
      throw InvalidInput(fmt::format("a queue has no setting {}; write {}", io::shown(name), form));
    }
  }
  return queue;
}

void check_queue_names(const Study& study) {
  constexpr std::size_t max_queues = 100'000;  // each has its own curve in the figures
  std::set<std::string> names;
  for (const io::LoggedJob& job : study.log.jobs) {
    names.insert(job.queue);
    if (names.size() > max_queues) throw InvalidInput("the jobs are in over 100,000 queues");
  }
  warn_of_similar_names("queues", names, study.caller.warn);
}

void check_model_and_partition_names(const Study& study) {
  std::set<std::string> models;
  std::set<std::string> partitions;
  for (const NodeSpec& node : study.clusters.front()) {
    for (const Device& device : node.devices) models.insert(device.model);
    for (const auto& [key, value] : node.labels) {
      if (key.starts_with(io::partition_prefix))
        partitions.insert(key.substr(io::partition_prefix.size()));
    }
  }
  for (const io::LoggedJob& job : study.log.jobs) {
    models.insert(job.models.begin(), job.models.end());
    partitions.insert(job.partitions.begin(), job.partitions.end());
  }
  warn_of_similar_names("models", models, study.caller.warn);
  warn_of_similar_names("partitions", partitions, study.caller.warn);
}

/// A periodic policy is called every few minutes, so a time in the wrong unit would run for hours.
void expect_within_a_century(const io::JobLog& log) {
  Time first = Time::max();
  Time last = Time::min();
  for (const io::LoggedJob& job : log.jobs) {
    first = std::min(first, job.submit);
    last = std::max(last, job.submit + job.duration);
  }
  if (last - first <= std::chrono::years{100}) return;
  throw InvalidInput(
      "the jobs span over 100 years, too long for --defrag periodic; are their units right?");
}

/// Refuses a `--queue` that no job is in, since a misspelt name would silently have no effect.
void expect_queues_in_use(const std::vector<QueueSpec>& queues, const io::JobLog& log) {
  for (const QueueSpec& queue : queues) {
    const auto is_in = [&](const io::LoggedJob& job) {
      return queue.name.empty() || job.queue == queue.name ||
             job.queue.starts_with(queue.name + '/');
    };
    if (std::any_of(log.jobs.begin(), log.jobs.end(), is_in)) continue;
    std::set<std::string_view> names;
    for (const io::LoggedJob& job : log.jobs) names.insert(job.queue);
    throw InvalidInput("no job is in queue " + io::shown(queue.name) +
                       detail::did_you_mean(detail::meant_by(queue.name, names)));
  }
}

/// A date, a time after the first submission such as `2d`, or when a percentage of the jobs have
/// come.
Time moment_from(const std::string& text, const Study& study) {
  if (io::is_date(text)) {
    if (!study.log.has_dates)
      throw InvalidInput(io::shown(text) + " is a date, and the log has none");
    return io::read_time(text, {});
  }
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view unit = io::trimmed(std::string_view{text}.substr(end));
  if (end == 0 || unit.empty())
    throw InvalidInput(io::shown(text) +
                       " is not a date, a time after the first job such as 2d, or a percentage");
  if (unit != "%")
    return study.first_submission + io::read_duration(text.substr(0, end), {io::time_unit(unit)});
  const double percent = io::read_number(text.substr(0, end), {});
  if (percent < 0 || percent > 100) throw InvalidInput(io::shown(text) + " is not from 0% to 100%");
  std::vector<Time> times(study.log.jobs.size());
  std::ranges::transform(study.log.jobs, times.begin(), &io::LoggedJob::submit);
  const auto at =
      times.begin() + std::llround(percent / 100 * static_cast<double>(times.size() - 1));
  std::nth_element(times.begin(), at, times.end());
  return *at;
}

void choose_period(Study& study) {
  const auto [first, last] =
      std::ranges::minmax_element(study.log.jobs, {}, &io::LoggedJob::submit);
  study.first_submission = first->submit;
  sim::Period& period = study.period;
  if (!study.options.from.empty()) period.from = moment_from(study.options.from, study);
  if (!study.options.until.empty()) period.until = moment_from(study.options.until, study);
  if (std::ranges::any_of(study.log.jobs,
                          [&](const io::LoggedJob& job) { return period.contains(job.submit); }))
    return;
  throw InvalidInput(fmt::format(
      "no job was submitted between --from and --until; the first was at {}, and the last at {}",
      for_people(study, first->submit), for_people(study, last->submit)));
}

std::size_t position_of(const std::string& name, const io::JobLog& log) {
  const auto found = std::ranges::find(log.jobs, name, &io::LoggedJob::name);
  if (found == log.jobs.end())
    throw InvalidInput("--why: the log has no job " + io::shown(name) + " that has run");
  return static_cast<std::size_t>(found - log.jobs.begin());
}

/// The names that were given; or else an event log's own, or else the usual one.
std::vector<std::string> chosen(std::vector<std::string> given, const Study& study,
                                const char* setting, const std::string& usual) {
  const auto logged = study.log.settings.find(setting);
  std::erase(given, "");
  if (given.empty()) given.push_back(logged != study.log.settings.end() ? logged->second : usual);
  return given;
}

void list_runs(Study& study) {
  const SimulateOptions& options = study.options;
  auto orders = chosen(options.orders, study, "order", "fifo");
  auto backfills = chosen(options.backfills, study, "backfill", "easy");
  const auto policies = chosen(options.policies, study, "policy", sim::policy_names().front());
  if (options.compare && options.widens_lone_run &&
      orders.size() * backfills.size() * policies.size() * study.clusters.size() == 1) {
    if (options.orders.empty()) orders = sim::order_names();
    if (options.backfills.empty()) backfills = {"easy", "trial"};
  }
  for (std::size_t cluster = 0; cluster < study.clusters.size(); ++cluster) {
    for (const std::string& order : orders) {
      for (const std::string& backfill : backfills) {
        for (const std::string& policy : policies)
          study.runs.push_back({order, backfill, policy, cluster});
        if (study.runs.size() > max_runs) throw InvalidInput("the lists make over 1,000 runs");
      }
    }
  }
  if (study.runs.size() > 1 && !options.compare)
    throw InvalidInput("several orders, backfills, policies or sizes need --compare");
}

}  // namespace

std::pair<std::string, std::string> name_and_value(std::string_view text, const char* form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw InvalidInput(fmt::format("{} is not {}", io::shown(text), form));
  return {std::string(io::trimmed(text.substr(0, equals))),
          std::string(io::trimmed(text.substr(equals + 1)))};
}

Study read_study(const SimulateOptions& options, const Caller& caller) {
  Study study{options, caller};
  auto [job_format, node_format] = formats_of(options);
  if (!options.nodes.empty()) {
    std::vector<io::TextFile> files;
    files.reserve(options.nodes.size());
    for (const std::string& path : options.nodes) files.push_back(caller.read(path));
    study.listing = io::parse_cluster(files, node_format);
  }
  job_format.labels = study.listing.label_columns;
  study.log = io::parse_job_log(caller.read(options.jobs), job_format);
  if (options.nodes.empty() && options.clusters.empty())
    study.listing = std::move(study.log.cluster);
  io::apply_partition_limits(study.log, study.listing);
  list_clusters(study);
  choose_levels(study);
  check_queue_names(study);

  check_model_and_partition_names(study);
  study.queues = caller.queues;
  for (const std::string& queue : options.queues) study.queues.push_back(queue_from(queue));
  expect_queues_in_use(study.queues, study.log);
  study.queues.insert(study.queues.begin(), study.log.queues.begin(), study.log.queues.end());
  study.defrag = chosen({options.defrag}, study, "defrag", "off").front();
  if (study.defrag == "periodic") expect_within_a_century(study.log);
  choose_period(study);
  if (!options.why.empty()) study.asked = position_of(options.why, study.log);
  list_runs(study);
  study.notes = notes_on(study);
  return study;
}

}  // namespace accelsched::cli::simulate
