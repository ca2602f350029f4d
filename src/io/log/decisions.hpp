#pragma once

// Decisions by name: what a log holds, and what the command prints.

#include "names.hpp"
#include "requests.hpp"

namespace accelsched::io::log {

/// A member that starts.
struct Seat {
  Name node{};
  std::string allocation{};
  Member member{};
};

/// Any entry of `Decisions`. It uses the fields that its kind has there.
struct Decision {
  enum class Kind : std::uint8_t { stop, start, reclaim, withdraw, rescind, offer };

  Kind kind = Kind::start;
  /// Of a reclaim or an offer.
  std::string id{};
  Name job{};
  std::uint32_t attempt = 1;

  std::vector<Seat> members{};
  bool joins = false;
  bool revocable = false;

  std::vector<std::string> allocations{};
  std::string cause{};
  JobState leaves_job = JobState::gone;
  bool whole = true;
  bool enforced = true;
  std::optional<Time> deadline{};
  Name for_job{};

  Name framework{};
  Name node{};
  Placement firm{};
  Placement borrowed{};
  std::optional<Time> expires{};
  std::optional<Time> closes{};
};

/// In the order in which they are carried out.
std::vector<Decision> named(const Decisions& decisions, const Names& names);

std::string_view word_for(Decision::Kind kind);
std::string_view word_for(JobState state);
void describe(Fields& field, Decision& it);
Json to_json(Decision decision);

}  // namespace accelsched::io::log
