#include "storm.hpp"

#include <algorithm>
#include <sstream>

#include "oracles.hpp"
#include "specs.hpp"

namespace accelsched::storm {
namespace {

/// Where the two first differ, as a fault of that oracle.
std::optional<Fault> difference(const Transcript& first, const Transcript& second, Oracle oracle,
                                Verdicts& verdicts) {
  ++verdicts.applied[index_of(oracle)];
  if (verdicts.muted[index_of(oracle)]) return std::nullopt;
  for (std::size_t at = 0; at < std::min(first.times.size(), second.times.size()); ++at) {
    if (first.decided[at] != second.decided[at])
      return Fault{oracle, first.times[at], "a decision differs"};
    const std::size_t asked = at / explained_every;
    if (asked < second.explained.size() && first.explained[asked] != second.explained[asked])
      return Fault{oracle, first.times[at], "an answer of `why` differs"};
  }
  if (second.fault) return Fault{oracle, second.fault->time, second.fault->message};
  return std::nullopt;
}

void replace_all(std::string& text, const std::string& old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
}

}  // namespace

std::optional<Fault> find_fault(const Scenario& scenario, Verdicts& verdicts) {
  const Transcript judged = play(scenario, {}, &verdicts);
  if (judged.fault) return judged.fault;
  const Transcript uncached = play(scenario, {.use_caches = false});
  auto fault = difference(judged, uncached, Oracle::caches, verdicts);
  if (fault || judged.snapshots.empty()) return fault;
  // `why` can leave a trace in what the policy saves, so only runs that ask it alike must agree.
  if (!verdicts.muted[index_of(Oracle::caches)] && uncached.snapshots != judged.snapshots &&
      uncached.snapshots != play(scenario).snapshots)
    return Fault{Oracle::caches, judged.times.back(), "a snapshot differs"};
  return difference(judged, play(scenario, {.restarts = false}), Oracle::restarts, verdicts);
}

std::string log_of(const Scenario& scenario, Verdicts verdicts) {
  std::ostringstream out;
  io::Recorder recorder{out, policy_names_of(scenario.settings)};
  const Transcript transcript = play(scenario, {.observer = &recorder}, &verdicts);
  std::string log = out.str();
  if (!transcript.snapshots.empty()) return log;  // after a snapshot, a log names jobs by their ids
  for (const auto& [id, name] : transcript.job_names) {
    const std::string cited = std::to_string(id.slot) + '.' + std::to_string(id.generation);
    for (const char* field : {R"(job": ")", R"(jobs": ")", R"(jobs": [")"})
      replace_all(log, field + cited + '"', field + name + '"');
  }
  return log;
}

std::string to_string(const Fault& fault) {
  return std::string(oracle_names[index_of(fault.oracle)]) + " at " + text_of(fault.time) + ": " +
         fault.message;
}

}  // namespace accelsched::storm
