#include "replay_summary.hpp"
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../io/log/values.hpp"

namespace accelsched::cli {
namespace {

namespace log = io::log;
using log::scalar;

std::string seconds(Time time) { return detail::in_seconds(time.time_since_epoch()) + " s"; }
std::string shown(const log::Name& name) { return name.value_or("(gone)"); }

std::string escaped_for_terminal(std::string_view text) {
  return io::printable(text, io::Escapes::json);
}

std::string contents(const Placement& placement) {
  std::vector<std::string> parts;
  if (!placement.resources.empty()) parts.push_back(to_string(placement.resources));
  for (const DeviceGrant& grant : placement.grants) {
    parts.push_back(fmt::format("{}{} {}", grant.share == 1 ? "" : to_string(grant.share) + " of ",
                                grant.devices.size() == 1 ? "device" : "devices",
                                to_string(grant.devices)));
  }
  return parts.empty() ? "nothing" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string start_text(const log::Decision& it) {
  constexpr std::size_t most_shown = 8;
  std::vector<std::string> members;
  for (const log::StartedMember& started : it.members) {
    if (members.size() == most_shown) {
      members.push_back(fmt::format("and {} more", it.members.size() - most_shown));
      break;
    }
    members.push_back(
        fmt::format("{} ({})", shown(started.node), contents(started.member.placement)));
  }
  return fmt::format("{} {}on {}{}", shown(it.job), it.joins ? "grows " : "",
                     fmt::join(members, ", "),
                     it.revocable  ? ", revocable"
                     : it.on_trial ? ", on trial"
                                   : "");
}

std::string decision_text(const log::Decision& it) {
  using Kind = log::Decision::Kind;
  const std::string some = fmt::format("{} of the members of ", it.allocations.size());
  switch (it.kind) {
    case Kind::start: return start_text(it);
    case Kind::stop:
      return fmt::format("{}{} ({}), which is {} {}",
                         it.leaves_job == JobState::running ? some : "", shown(it.job), it.cause,
                         it.id.empty() ? "now" : "once vacated", detail::word_for(it.leaves_job));
    case Kind::reclaim:
      return fmt::format("{}{} by {} ({}{}{}); reclaim {}", it.whole ? "" : some, shown(it.job),
                         seconds(it.deadline.value_or(Time{})), it.cause,
                         it.for_job ? ", for " + *it.for_job : "",
                         it.enforced ? "" : ", not enforced", it.id);
    case Kind::withdraw: return "reclaim " + it.id;
    case Kind::rescind: return "offer " + it.id;
    case Kind::abandon:
      return shown(it.job) + ", since a job that it was to run after has not succeeded";
    case Kind::offer: break;
  }
  const bool lends = !it.borrowed.resources.empty() || !it.borrowed.grants.empty();
  return fmt::format("{} ({}{}) to {}; offer {}", shown(it.node), contents(it.firm),
                     lends ? "; revocable " + contents(it.borrowed) : "", shown(it.framework),
                     it.id);
}

std::string answer_text(const sim::Playback::Answer& answer, Time time) {
  std::string text =
      fmt::format("At {}, {} is {}", seconds(time), answer.job, detail::word_for(answer.state));
  if (answer.behind) text += " behind " + *answer.behind;
  if (answer.held_for) text += " for " + *answer.held_for;
  if (!answer.missing.empty()) {
    text +=
        fmt::format(" under repair: it lacks {} of its members until {} at the latest",
                    std::accumulate(answer.missing.begin(), answer.missing.end(), std::size_t{0}),
                    seconds(answer.repair_by.value_or(time)));
  }
  return escaped_for_terminal(text + (answer.wait ? ": " + to_string(*answer.wait) : "")) + ".\n";
}

template <class Value>
log::Json scalar_or_null(const std::optional<Value>& value) {
  return value ? scalar(*value) : log::Json();
}

log::Json answer_json(const sim::Playback::Answer& answer) {
  const std::optional<Wait>& wait = answer.wait;
  return {{"job", answer.job},
          {"state", scalar(answer.state)},
          {"reason", wait ? scalar(wait->reason) : log::Json()},
          {"message", wait ? scalar(to_string(*wait)) : log::Json()},
          {"behind", scalar_or_null(answer.behind)},
          {"held_for", scalar_or_null(answer.held_for)},
          {"missing", answer.missing},
          {"estimated_start", wait ? scalar_or_null(wait->estimated_start) : log::Json()}};
}

}  // namespace

std::string step_text(const sim::PlaybackStep& step) {
  std::string kind{step.kind};
  std::string text = step.job ? *step.job : fmt::format("line {}: {}", step.line, step.message);
  if (step.decision) {
    kind = log::word_for(step.decision->kind);
    text = decision_text(*step.decision);
  }
  return fmt::format("{:>10}  {:<8}  {}\n", seconds(step.time), kind, escaped_for_terminal(text));
}

std::string playback_text(const std::vector<std::string>& steps, const sim::Playback& playback) {
  const SchedulerCounters& jobs = playback.counters;
  std::string text =
      fmt::format("{}{}Jobs at {}: {} waiting, {} running, {} finished, {} abandoned.\n",
                  fmt::join(steps, ""), steps.empty() ? "" : "\n", seconds(playback.time),
                  jobs.waiting, jobs.running, jobs.finished, jobs.abandoned);
  for (const std::size_t line : playback.cut_short)
    text += fmt::format("warning: line {} is cut short, and was skipped\n", line);
  for (const UnknownName& unknown : playback.unknown_names)
    text += "warning: " + escaped_for_terminal(to_string(unknown)) + '\n';
  if (const auto& difference = playback.difference) {
    text += fmt::format("The decisions first differ at line {}:\n  recorded  {}\n  replayed  {}\n",
                        difference->line, difference->recorded, difference->replayed);
  } else if (playback.matched > 0) {
    text += fmt::format("The decisions are as recorded (calls checked: {}).\n", playback.matched);
  }
  return playback.why ? text + answer_text(*playback.why, playback.time) : text;
}

std::string step_json(const sim::PlaybackStep& step) {
  log::Json json{{"at", scalar(step.time)}, {"line", step.line}};
  if (step.decision) {
    json.update(log::to_json(*step.decision));
  } else {
    json["kind"] = std::string(step.kind);
    json[step.job ? "job" : "message"] = step.job.value_or(step.message);
  }
  return log::to_line(json);
}

std::string playback_json(const std::vector<std::string>& steps, const sim::Playback& playback) {
  const SchedulerCounters& jobs = playback.counters;
  log::Json difference;
  if (const auto& first = playback.difference) {
    difference = {{"line", first->line},
                  {"recorded", log::parse_json(first->recorded)},
                  {"replayed", log::parse_json(first->replayed)}};
  }
  log::Json unknown_names = log::Json::array();
  for (const UnknownName& it : playback.unknown_names) {
    unknown_names.push_back(
        {{"kind", to_string(it.kind)}, {"name", it.name}, {"message", to_string(it)}});
  }
  const log::Json summary{{"at", scalar(playback.time)},
                          {"jobs",
                           {{"waiting", jobs.waiting},
                            {"running", jobs.running},
                            {"finished", jobs.finished},
                            {"abandoned", jobs.abandoned}}},
                          {"matched", playback.matched},
                          {"difference", difference},
                          {"cut_short", playback.cut_short},
                          {"unknown_names", unknown_names},
                          {"why", playback.why ? answer_json(*playback.why) : log::Json()}};
  std::string text = "{\n";
  for (const auto& field : summary.items())
    text += fmt::format("  \"{}\": {},\n", field.key(), log::to_line(field.value()));
  if (steps.empty()) return text + "  \"steps\": []\n}\n";
  return text + fmt::format("  \"steps\": [\n    {}\n  ]\n}}\n", fmt::join(steps, ",\n    "));
}

}  // namespace accelsched::cli
