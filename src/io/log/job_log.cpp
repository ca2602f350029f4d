// An event log as a log of jobs: what was submitted, and for how long it ran.

#include <algorithm>
#include <map>
#include <set>

#include <accelsched/resource/detail/mig.hpp>

#include "../jobs/formats.hpp"
#include "../limits.hpp"
#include "../text.hpp"
#include "events.hpp"
#include "json.hpp"

namespace accelsched::io {
namespace {

namespace calls = detail::calls;

class EventLogReader {
 public:
  void read(std::string_view text) {
    const std::variant<log::Header, log::Event> line = log::read_line(text, names_);
    if (const auto* header = std::get_if<log::Header>(&line)) return take_settings(*header);
    const auto& event = std::get<log::Event>(line);
    now_ = std::max(now_, event.annotations.at);
    if (!event.call) return static_cast<void>(unused_.emplace(event.word));
    std::visit([&](const auto& call) { take(call, event, text); }, *event.call);
  }

  JobLog finish() && {
    for (Entry& entry : entries_) {
      if (entry.has_duration) log_.jobs.push_back(std::move(entry.job));
    }
    log_.skipped = entries_.size() - log_.jobs.size();
    log_.unused.assign(unused_.begin(), unused_.end());
    for (auto& [name, queue] : queues_) log_.queues.push_back(std::move(queue));
    return std::move(log_);
  }

 private:
  struct Entry {
    LoggedJob job;
    bool has_duration = false;
    std::optional<Time> run_began{};
  };

  [[nodiscard]] Time now() const { return now_.value_or(Time{}); }

  void take_settings(const log::Header& header) {
    names_.is_recorded = header.is_recorded;
    log_.cluster.levels = header.options.levels;
    log_.settings = {{"order", header.order},
                     {"backfill", header.backfill},
                     {"policy", header.policy},
                     {"defrag", header.defrag}};
    std::erase_if(log_.settings, [](const auto& setting) { return setting.second == log::custom; });
    const Preemption& preemption = header.options.preemption;
    if (preemption.for_priority || preemption.for_guarantees) log_.settings["preempt"] = "yes";
  }

  template <class Call>
  void take(const Call& /*call*/, const log::Event& event, std::string_view text) {
    constexpr bool ends_run = std::is_same_v<Call, calls::Finished> ||
                              std::is_same_v<Call, calls::Failed> ||
                              std::is_same_v<Call, calls::Cancel>;
    if constexpr (std::is_same_v<Call, calls::Decide>) {
      for (const log::Decision& it :
           event.annotations.decisions.value_or(std::vector<log::Decision>{})) {
        if (it.kind == log::Decision::Kind::start && !it.joins) begin_run(find(it.job));
        if (it.kind == log::Decision::Kind::stop && it.leaves_job != JobState::running)
          end_run(find(it.job));
      }
    } else if constexpr (std::is_same_v<Call, calls::Started>) {
      if (Entry* entry = find(job_in(text)); entry != nullptr && !entry->run_began)
        begin_run(entry);
    } else if constexpr (ends_run) {
      end_run(find(job_in(text)));
    } else {
      unused_.emplace(event.word);
    }
  }

  void take(const calls::SetQueue& call, const log::Event& /*event*/, std::string_view /*text*/) {
    queues_.insert_or_assign(call.spec.name, call.spec);
  }

  void take(const calls::AddNode& call, const log::Event& event, std::string_view text) {
    constexpr std::size_t max_node_bytes = std::size_t{32} << 20U;
    const std::size_t count = event.annotations.count.value_or(1);
    if (count > 1 && (node_bytes_ += count * text.size()) > max_node_bytes)
      throw InvalidInput("the counts of nodes come to over 32 MiB of lines");
    for (std::size_t number = 0; number < count; ++number) {
      NodeSpec spec = call.spec;
      if (event.annotations.count) spec.name += std::to_string(number);
      if (node_names_.insert(spec.name).second) log_.cluster.nodes.push_back(std::move(spec));
    }
  }

  void take(const calls::Submit& call, const log::Event& event, std::string_view /*text*/) {
    const std::string& name = event.annotations.names.front();
    const Entry* earlier = find(name);
    if (earlier != nullptr && !earlier->has_duration && !call.terms.key.empty()) return;
    const JobTerms& terms = call.terms;
    if (!terms.after.empty()) unused_.emplace("after");
    Gang gang = call.gang;
    detail::expect_valid(gang);
    LoggedJob job{.name = earlier != nullptr ? name + '#' + std::to_string(entries_.size()) : name,
                  .submit = std::max(now(), terms.not_before.value_or(now())),
                  .duration = event.annotations.runs_for.value_or(Duration{}),
                  .limit = terms.limit,
                  .queue = terms.queue,
                  .priority = terms.priority,
                  .checkpoint_interval = terms.checkpoint_interval,
                  .best_effort = terms.best_effort,
                  .preemptible = terms.preemptible};
    for (Role& role : gang.roles) {
      if (std::exchange(role.max_count, 0) > role.count) unused_.emplace("max_count");
      if (const DeviceRequest* asked = role.request.devices.find(gpu_kind))
        job.gpus += detail::nominal_share(*asked) * (asked->count * role.count);
    }
    job.gang = std::make_shared<const Gang>(std::move(gang));
    by_name_.insert_or_assign(name, entries_.size());
    entries_.push_back({std::move(job), event.annotations.runs_for.has_value()});
  }

  [[nodiscard]] log::Name job_in(std::string_view text) const {
    const log::Json name = log::parse_json(text).value("job", log::Json{});
    if (!name.is_string())
      return log::is_number(name) ? log::Name{log::digits_of(name)} : std::nullopt;
    return names_.is_recorded ? name.get<std::string>() : composed(name.get<std::string>());
  }

  Entry* find(const log::Name& name) {
    const auto found = name ? by_name_.find(*name) : by_name_.end();
    return found != by_name_.end() ? &entries_[found->second] : nullptr;
  }

  void begin_run(Entry* entry) const {
    if (entry == nullptr) return;
    entry->run_began = now();
    if (!entry->job.started) entry->job.started = now();
  }

  /// A job that was stopped begins again, so its last run is the one that counts.
  void end_run(Entry* entry) const {
    if (entry == nullptr || !entry->run_began) return;
    entry->job.duration = now() - *std::exchange(entry->run_began, std::nullopt);
    entry->has_duration = true;
  }

  JobLog log_;
  log::Names names_;
  std::optional<Time> now_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> by_name_;
  std::map<std::string, QueueSpec> queues_;
  std::set<std::string> node_names_;
  std::size_t node_bytes_ = 0;
  std::set<std::string> unused_;
};

}  // namespace

bool is_event_log(const TextFile& file) {
  std::string_view rest = trimmed(file.text);
  return rest.starts_with('{') && contains(take_line(rest), R"("accelsched log")");
}

JobLog parse_event_log(const TextFile& file, const JobLogOptions& options) {
  if (!options.columns.empty()) throw FileError(file.name, "is an event log, which has no columns");
  expect_few_enough_lines(file);
  EventLogReader reader;
  std::size_t cut_short = 0;
  for (const Line& line : lines_of(file)) {
    at_line(file, line.number, [&] {
      try {
        reader.read(line.text);
      } catch (const log::CutShort&) {
        ++cut_short;
      }
    });
  }
  JobLog log = std::move(reader).finish();
  if (cut_short > 0)
    log.notes.push_back(
        "Lines that were left unfinished, and are skipped: " + std::to_string(cut_short) + '.');
  return log;
}

}  // namespace accelsched::io
