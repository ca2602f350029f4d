#include "replay_summary.hpp"

#include <array>

#include <fmt/format.h>

namespace accelsched::cli {
namespace {

namespace log = io::log;
using log::scalar;

std::string seconds(Time time) { return detail::in_seconds(time.time_since_epoch()) + " s"; }
std::string shown(const log::Name& name) { return name.value_or("(gone)"); }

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
  std::vector<std::string> seats;
  for (const log::Seat& seat : it.members) {
    if (seats.size() == most_shown) {
      seats.push_back(fmt::format("and {} more", it.members.size() - most_shown));
      break;
    }
    seats.push_back(fmt::format("{} ({})", shown(seat.node), contents(seat.member.placement)));
  }
  return fmt::format("{} {}on {}{}", shown(it.job), it.joins ? "grows " : "",
                     fmt::join(seats, ", "), it.revocable ? ", revocable" : "");
}

std::string decision_text(const log::Decision& it) {
  using Kind = log::Decision::Kind;
  const std::string some = fmt::format("{} of the members of ", it.allocations.size());
  switch (it.kind) {
    case Kind::start: return start_text(it);
    case Kind::stop:
      return fmt::format("{}{} ({}), which is now {}",
                         it.leaves_job == JobState::running ? some : "", shown(it.job), it.cause,
                         log::word_for(it.leaves_job));
    case Kind::reclaim:
      return fmt::format("{}{} by {} ({}{}{}); reclaim {}", it.whole ? "" : some, shown(it.job),
                         seconds(it.deadline.value_or(Time{})), it.cause,
                         it.for_job ? ", for " + *it.for_job : "",
                         it.enforced ? "" : ", not enforced", it.id);
    case Kind::withdraw: return "reclaim " + it.id;
    case Kind::rescind: return "offer " + it.id;
    case Kind::offer: break;
  }
  const bool lends = !it.borrowed.resources.empty() || !it.borrowed.grants.empty();
  return fmt::format("{} ({}{}) to {}; offer {}", shown(it.node), contents(it.firm),
                     lends ? "; revocable " + contents(it.borrowed) : "", shown(it.framework),
                     it.id);
}

std::string answer_text(const sim::Playback::Answer& answer, Time time) {
  std::string text =
      fmt::format("At {}, {} is {}", seconds(time), answer.job, log::word_for(answer.state));
  if (answer.behind) text += " behind " + *answer.behind;
  return log::printable(text + (answer.wait ? ": " + to_string(*answer.wait) : "")) + ".\n";
}

log::Json word(std::string_view text) { return scalar(std::string(text)); }

template <class Value>
log::Json scalar_or_null(const std::optional<Value>& value) {
  return value ? scalar(*value) : log::Json{};
}

log::Json object(std::initializer_list<std::pair<std::string_view, log::Json>> fields) {
  log::Json json{log::Json::Kind::object};
  for (const auto& [key, value] : fields) json.add(key, value);
  return json;
}

log::Json answer_json(const sim::Playback::Answer& answer) {
  constexpr std::array reasons{"never",     "unavailable", "not_before",  "quota",
                               "resources", "reservation", "making_room", "turn"};
  const std::optional<Wait>& wait = answer.wait;
  return object(
      {{"job", scalar(answer.job)},
       {"state", word(log::word_for(answer.state))},
       {"reason", wait ? word(reasons.at(static_cast<std::size_t>(wait->reason))) : log::Json{}},
       {"message", wait ? scalar(to_string(*wait)) : log::Json{}},
       {"behind", scalar_or_null(answer.behind)},
       {"estimated_start", wait ? scalar_or_null(wait->estimated_start) : log::Json{}}});
}

}  // namespace

std::string step_text(const sim::PlaybackStep& step) {
  std::string kind{step.kind};
  std::string text = step.job ? *step.job : fmt::format("line {}: {}", step.line, step.message);
  if (step.decision) {
    kind = log::word_for(step.decision->kind);
    text = decision_text(*step.decision);
  }
  return fmt::format("{:>10}  {:<8}  {}\n", seconds(step.time), kind, log::printable(text));
}

std::string playback_text(const std::vector<std::string>& steps, const sim::Playback& playback) {
  const SchedulerCounters& jobs = playback.counters;
  std::string text =
      fmt::format("{}{}Jobs at {}: {} waiting, {} running, {} finished, {} abandoned.\n",
                  fmt::join(steps, ""), steps.empty() ? "" : "\n", seconds(playback.time),
                  jobs.waiting, jobs.running, jobs.finished, jobs.abandoned);
  for (const std::size_t line : playback.cut_short)
    text += fmt::format("warning: line {} is cut short, and was skipped\n", line);
  if (const auto& difference = playback.difference) {
    text += fmt::format("The decisions first differ at line {}:\n  recorded  {}\n  replayed  {}\n",
                        difference->line, difference->recorded, difference->replayed);
  } else if (playback.matched > 0) {
    text += fmt::format("The decisions are as recorded (calls checked: {}).\n", playback.matched);
  }
  return playback.why ? text + answer_text(*playback.why, playback.time) : text;
}

std::string step_json(const sim::PlaybackStep& step) {
  log::Json json = object({{"at", scalar(step.time)}, {"line", scalar(step.line)}});
  if (step.decision) {
    for (log::Json& part : log::to_json(*step.decision).parts)
      json.parts.push_back(std::move(part));
  } else {
    json.add("kind", word(step.kind));
    step.job ? json.add("job", scalar(*step.job)) : json.add("message", scalar(step.message));
  }
  return dump(json);
}

std::string playback_json(const std::vector<std::string>& steps, const sim::Playback& playback) {
  const SchedulerCounters& jobs = playback.counters;
  log::Json difference;
  if (const auto& first = playback.difference) {
    difference = object({{"line", scalar(first->line)},
                         {"recorded", log::parse_json(first->recorded)},
                         {"replayed", log::parse_json(first->replayed)}});
  }
  log::Json cut_short{log::Json::Kind::list};
  for (const std::size_t line : playback.cut_short) cut_short.parts.push_back(scalar(line));
  const log::Json summary =
      object({{"at", scalar(playback.time)},
              {"jobs", object({{"waiting", scalar(jobs.waiting)},
                               {"running", scalar(jobs.running)},
                               {"finished", scalar(jobs.finished)},
                               {"abandoned", scalar(jobs.abandoned)}})},
              {"matched", scalar(playback.matched)},
              {"difference", difference},
              {"cut_short", cut_short},
              {"why", playback.why ? answer_json(*playback.why) : log::Json{}}});
  std::string text = "{\n";
  for (const log::Json& part : summary.parts)
    text += fmt::format("  \"{}\": {},\n", part.key, dump(part));
  if (steps.empty()) return text + "  \"steps\": []\n}\n";
  return text + fmt::format("  \"steps\": [\n    {}\n  ]\n}}\n", fmt::join(steps, ",\n    "));
}

}  // namespace accelsched::cli
