#pragma once

// Decisions with names in place of handles: what a log holds, and what the command prints.

#include <accelsched/detail/description.hpp>

#include "names.hpp"

namespace accelsched::io::log {

/// One member of a `Start`.
struct StartedMember {
  Name node{};
  std::string allocation{};
  Member member{};
};

constexpr auto description(detail::Of<StartedMember> /*type*/) {
  return detail::FieldList{
      detail::Required<&StartedMember::node>{"node"},
      detail::Field<&StartedMember::allocation>{"allocation"},
      detail::Flattened<&StartedMember::member>{},
  };
}

/// Any one entry of `Decisions`. Each kind uses the fields that its own type has.
struct Decision {
  enum class Kind : std::uint8_t { stop, start, reclaim, withdraw, rescind, offer, abandon };

  Kind kind = Kind::start;
  /// The handle of the reclaim or the offer; for a stop, `Stop::reclaim`.
  std::string id{};
  Name job{};
  std::uint32_t attempt = 1;

  // Starts
  std::vector<StartedMember> members{};
  bool joins = false;
  bool revocable = false;
  bool on_trial = false;

  // Stops and reclaims
  std::vector<std::string> allocations{};
  std::string cause{};
  JobState leaves_job = JobState::gone;
  bool whole = true;
  bool enforced = true;
  std::optional<Time> deadline{};
  Name for_job{};

  // Offers
  Name framework{};
  Name node{};
  Placement firm{};
  /// `Offer::revocable`.
  Placement borrowed{};
  std::optional<Time> expires{};
  std::optional<Time> closes{};
};

constexpr auto description(detail::Of<Decision> /*type*/) {
  return detail::FieldList{
      detail::Required<&Decision::kind>{"kind"},
      detail::Field<&Decision::id>{"id"},
      detail::Field<&Decision::job>{"job"},
      detail::Field<&Decision::attempt>{"attempt"},
      detail::Field<&Decision::members>{"members"},
      detail::Field<&Decision::joins>{"joins"},
      detail::Field<&Decision::revocable>{"revocable"},
      detail::Field<&Decision::on_trial>{"on_trial"},
      detail::Field<&Decision::allocations>{"allocations"},
      detail::Field<&Decision::cause>{"cause"},
      detail::Field<&Decision::leaves_job>{"leaves_job"},
      detail::Field<&Decision::whole>{"whole"},
      detail::Field<&Decision::enforced>{"enforced"},
      detail::Field<&Decision::deadline>{"deadline"},
      detail::Field<&Decision::for_job>{"for_job"},
      detail::Field<&Decision::framework>{"framework"},
      detail::Field<&Decision::node>{"node"},
      detail::Field<&Decision::firm>{"firm"},
      detail::Field<&Decision::borrowed>{"borrowed"},
      detail::Field<&Decision::expires>{"expires"},
      detail::Field<&Decision::closes>{"closes"},
  };
}

constexpr std::string_view word_for(Decision::Kind kind) {
  switch (kind) {
    case Decision::Kind::stop: return "stop";
    case Decision::Kind::start: return "start";
    case Decision::Kind::reclaim: return "reclaim";
    case Decision::Kind::withdraw: return "withdraw";
    case Decision::Kind::rescind: return "rescind";
    case Decision::Kind::offer: return "offer";
    case Decision::Kind::abandon: return "abandon";
  }
  return {};
}

/// The entries, in the order in which the host carries them out.
std::vector<Decision> with_names(const Decisions& decisions, const Names& names);

/// Each decision as a line of JSON, and then `next_call` if it is set. Equal decisions give equal
/// lines, however their log spelled them.
std::vector<std::string> comparable_lines(const std::vector<Decision>& decisions,
                                          std::optional<Time> next_call);

}  // namespace accelsched::io::log
