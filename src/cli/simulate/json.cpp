#include <nlohmann/json.hpp>

#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

using Json = nlohmann::ordered_json;

double seconds_at(Time time) { return detail::seconds_in(time.time_since_epoch()); }

Json waits_json(const sim::WaitFigures& waits) {
  return {{"jobs", waits.jobs},
          {"mean_wait", waits.mean_wait},
          {"p95_wait", waits.p95_wait},
          {"longest_wait", waits.longest_wait},
          {"mean_completion", waits.mean_completion},
          {"bounded_slowdown", waits.bounded_slowdown}};
}

Json groups_json(const std::vector<sim::WaitFigures>& groups, const char* key) {
  Json list = Json::array();
  for (const sim::WaitFigures& group : groups) {
    list.push_back({{key, group.group}});
    list.back().update(waits_json(group));
  }
  return list;
}

Json table_json(const sim::WaitTable& table) {
  return {{"finished", waits_json(table.all)},
          {"by_size", groups_json(table.by_size, "gpu_range")},
          {"by_queue", groups_json(table.by_queue, "queue")}};
}

Json causes_json(const sim::ByCause& parts, sim::WaitCause left_out) {
  Json causes = Json::object();
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const auto cause = static_cast<sim::WaitCause>(at);
    if (cause != left_out) causes[std::string(to_string(cause))] = parts[at];
  }
  return causes;
}

Json why_json(const Study& study, const Run& run) {
  Json waits = Json::array();
  for (const sim::WaitSpell& spell : run.replay.spells) {
    waits.push_back({{"from", seconds_at(spell.from)},
                     {"until", seconds_at(spell.until)},
                     {"cause", to_string(spell.cause)},
                     {"reason", spell.reason},
                     {"behind", spell.behind ? Json(study.log.jobs[*spell.behind].name) : Json{}}});
  }
  return {{"job", study.options.why}, {"waits", waits}};
}

Json run_json(const Study& study, const Run& run) {
  const sim::ReplayFigures& figures = run.figures;
  const std::vector<io::LoggedJob>& jobs = study.log.jobs;
  const Quantity gpus = run.replay.gpus;
  const bool is_whole = gpus.units() % Quantity::units_per_whole == 0;
  Json json{
      {"order", run.order},
      {"backfill", run.backfill},
      {"policy", run.policy},
      {"defrag", study.defrag},
      {"nodes", study.clusters[run.cluster].size()},
      {"gpus", is_whole ? Json(gpus.units() / Quantity::units_per_whole) : Json(gpus.to_double())},
      {"jobs", jobs.size()},
      {"skipped_lines", study.log.skipped},
      {"backfilled", run.replay.counters.backfilled},
      {"stopped", run.replay.counters.requeued},
      {"from", seconds_at(figures.from)},
      {"makespan", figures.makespan},
      {"utilisation_percent", figures.utilisation},
      {"idle_gpu_seconds", figures.idle_gpu_time},
      {"lost_gpu_seconds", figures.lost_gpu_time},
      {"borrowed_gpu_seconds", figures.borrowed_gpu_time}};
  json.update(table_json(figures));
  json["observed"] = figures.observed.all.jobs > 0 ? table_json(figures.observed) : Json{};
  json["wait_by_cause"] = causes_json(figures.wait_by_cause, sim::WaitCause::no_demand);
  json["idle_by_cause"] = causes_json(figures.idle_by_cause, sim::WaitCause::no_room);
  json["worst"] = Json::array();
  for (const auto& [job, wait] : figures.worst)
    json["worst"].push_back({{"job", jobs[job].name}, {"wait", wait}});
  json["never_started"] = Json::array();
  for (const auto& [job, why] : run.replay.stuck)
    json["never_started"].push_back({{"job", jobs[job].name}, {"reason", why}});
  return json;
}

}  // namespace

std::string as_json(const Study& study) {
  Json json =
      study.options.compare ? Json{{"runs", Json::array()}} : run_json(study, study.runs.front());
  for (const Run& run : study.runs) {
    if (study.options.compare) json["runs"].push_back(run_json(study, run));
  }
  if (study.asked) json["why"] = why_json(study, study.runs.front());
  json["unused_columns"] = study.log.unused;
  json["notes"] = study.notes;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace accelsched::cli::simulate
