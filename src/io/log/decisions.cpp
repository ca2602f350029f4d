#include "decisions.hpp"

#include <array>

namespace accelsched::io::log {

using namespace std::string_view_literals;

inline constexpr std::array kind_words{"stop"sv,     "start"sv,   "reclaim"sv,
                                       "withdraw"sv, "rescind"sv, "offer"sv};
inline constexpr std::array state_words{"waiting"sv, "running"sv, "gone"sv};

// clang-format off
template <> struct Form<Decision::Kind> : Choice<Decision::Kind, kind_words> {};
template <> struct Form<JobState> : Choice<JobState, state_words> {};
// clang-format on

std::string_view word_for(Decision::Kind kind) {
  return kind_words[static_cast<std::size_t>(kind)];
}
std::string_view word_for(JobState state) { return state_words[static_cast<std::size_t>(state)]; }

void describe(Fields& field, Seat& it) {
  field.required("node", it.node);
  field("allocation", it.allocation);
  field("role", it.member.role);
  field.include(it.member.placement);
}

void describe(Fields& field, Decision& it) {
  field.required("kind", it.kind);
  field("id", it.id);
  field("job", it.job);
  field("attempt", it.attempt);
  field("members", it.members);
  field("joins", it.joins);
  field("revocable", it.revocable);
  field("allocations", it.allocations);
  field("cause", it.cause);
  field("leaves_job", it.leaves_job);
  field("whole", it.whole);
  field("enforced", it.enforced);
  field("deadline", it.deadline);
  field("for_job", it.for_job);
  field("framework", it.framework);
  field("node", it.node);
  field("firm", it.firm);
  field("borrowed", it.borrowed);
  field("expires", it.expires);
  field("closes", it.closes);
}

Json to_json(Decision decision) { return Form<Decision>::write(decision, {}); }

std::vector<Decision> named(const Decisions& decisions, const Names& names) {
  using Kind = Decision::Kind;
  std::vector<Decision> all;
  const auto add = [&](Kind kind, RunId run) -> Decision& {
    return all.emplace_back(
        Decision{.kind = kind, .job = names.name_of(run.job), .attempt = run.attempt});
  };
  const auto take_back = [&](Kind kind, const auto& order) -> Decision& {
    Decision& it = add(kind, order.run);
    for (const AllocationId id : order.allocations) it.allocations.push_back(text_of(id));
    it.cause = to_string(order.cause);
    return it;
  };

  for (const Stop& stop : decisions.stops) take_back(Kind::stop, stop).leaves_job = stop.leaves_job;
  for (const Start& start : decisions.starts) {
    Decision& it = add(Kind::start, start.run);
    for (std::size_t at = 0; at < start.members.size(); ++at) {
      const Member& member = start.members[at];
      it.members.push_back(
          {names.name_of(member.placement.node), text_of(start.allocations[at]), member});
    }
    it.joins = start.joins;
    it.revocable = start.revocable;
  }
  for (const Reclaim& reclaim : decisions.reclaims) {
    Decision& it = take_back(Kind::reclaim, reclaim);
    it.id = text_of(reclaim.id);
    it.whole = reclaim.whole;
    it.enforced = reclaim.enforced;
    it.deadline = reclaim.deadline;
    if (reclaim.for_job) it.for_job = names.name_of(*reclaim.for_job);
  }
  for (const ReclaimId id : decisions.withdrawn) all.push_back({Kind::withdraw, text_of(id)});
  for (const OfferId id : decisions.rescinded) all.push_back({Kind::rescind, text_of(id)});
  for (const Offer& offer : decisions.offers) {
    all.push_back({.kind = Kind::offer,
                   .id = text_of(offer.id),
                   .framework = names.name_of(offer.framework),
                   .node = names.name_of(offer.node),
                   .firm = offer.firm,
                   .borrowed = offer.revocable,
                   .expires = offer.expires,
                   .closes = offer.closes});
  }
  return all;
}

}  // namespace accelsched::io::log
