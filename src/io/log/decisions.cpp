// Each conversion below binds every field of its argument, so it stops compiling when the
// argument's type gains one.

#include "decisions.hpp"

#include "values.hpp"

namespace accelsched::io::log {
namespace {

std::vector<std::string> texts_of(const std::vector<AllocationId>& ids) {
  std::vector<std::string> texts;
  texts.reserve(ids.size());
  for (const AllocationId id : ids) texts.push_back(text_of(id));
  return texts;
}

Decision with_names(const Stop& stop, const Names& names) {
  const auto& [run, allocations, cause, leaves_job, reclaim] = stop;
  return {.kind = Decision::Kind::stop,
          .id = reclaim ? text_of(*reclaim) : "",
          .job = names.name_of(run.job),
          .attempt = run.attempt,
          .allocations = texts_of(allocations),
          .cause = std::string(to_string(cause)),
          .leaves_job = leaves_job};
}

Decision with_names(const Start& start, const Names& names) {
  const auto& [run, members, allocations, joins, revocable, on_trial] = start;
  Decision decision{.kind = Decision::Kind::start,
                    .job = names.name_of(run.job),
                    .attempt = run.attempt,
                    .joins = joins,
                    .revocable = revocable,
                    .on_trial = on_trial};
  for (std::size_t at = 0; at < members.size(); ++at) {
    decision.members.push_back(
        {names.name_of(members[at].placement.node), text_of(allocations[at]), members[at]});
  }
  return decision;
}

/// The answer is not logged here, since it comes from an `answer` line.
Decision with_names(const Reclaim& reclaim, const Names& names) {
  const auto& [id, run, allocations, whole, cause, deadline, enforced, for_job, answer] = reclaim;
  return {.kind = Decision::Kind::reclaim,
          .id = text_of(id),
          .job = names.name_of(run.job),
          .attempt = run.attempt,
          .allocations = texts_of(allocations),
          .cause = std::string(to_string(cause)),
          .whole = whole,
          .enforced = enforced,
          .deadline = deadline,
          .for_job = for_job ? names.name_of(*for_job) : Name{}};
}

Decision with_names(const Offer& offer, const Names& names) {
  const auto& [id, framework, node, firm, revocable, expires, closes] = offer;
  return {.kind = Decision::Kind::offer,
          .id = text_of(id),
          .framework = names.name_of(framework),
          .node = names.name_of(node),
          .firm = firm,
          .borrowed = revocable,
          .expires = expires,
          .closes = closes};
}

}  // namespace

std::vector<Decision> with_names(const Decisions& decisions, const Names& names) {
  const auto& [stops, starts, reclaims, withdrawn, rescinded, offers, next_call, abandoned] =
      decisions;
  std::vector<Decision> all;
  all.reserve(stops.size() + starts.size() + reclaims.size() + withdrawn.size() + rescinded.size() +
              offers.size() + abandoned.size());
  for (const Stop& stop : stops) all.push_back(with_names(stop, names));
  for (const Start& start : starts) all.push_back(with_names(start, names));
  for (const Reclaim& reclaim : reclaims) all.push_back(with_names(reclaim, names));
  for (const ReclaimId id : withdrawn) all.push_back({Decision::Kind::withdraw, text_of(id)});
  for (const OfferId id : rescinded) all.push_back({Decision::Kind::rescind, text_of(id)});
  for (const Offer& offer : offers) all.push_back(with_names(offer, names));
  for (const JobId id : abandoned)
    all.push_back({.kind = Decision::Kind::abandon, .job = names.name_of(id)});
  return all;
}

Json to_json(Decision decision) { return JsonForm<Decision>::write(decision, {}); }

std::vector<std::string> comparable_lines(const std::vector<Decision>& decisions,
                                          std::optional<Time> next_call) {
  std::vector<std::string> lines;
  lines.reserve(decisions.size() + 1);
  for (const Decision& decision : decisions) lines.push_back(to_line(to_json(decision)));
  if (next_call) lines.push_back(to_line(object_of({{"next_call", scalar(*next_call)}})));
  return lines;
}

}  // namespace accelsched::io::log
