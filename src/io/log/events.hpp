#pragma once

// The lines after a log's header: a call each, or a snapshot.

#include <accelsched/scheduling/detail/calls.hpp>

#include "decisions.hpp"

namespace accelsched::io::log {

/// What a line has besides the arguments of its call.
struct Notes {
  std::optional<Time> at{};
  /// For the jobs, or the reservation, that the call makes.
  std::vector<std::string> names{};
  std::optional<Duration> runs_for{};
  /// How many numbered nodes to add.
  std::optional<std::uint32_t> count{};
  std::optional<std::vector<Decision>> decisions{};
  std::optional<Time> next_call{};
};

struct Event {
  std::string_view name{};
  /// Its time is in the notes. A snapshot has none.
  std::optional<detail::calls::Any> call{};
  Notes notes{};
  std::string snapshot{};
};

Event read_event(const Json& line, const Names& names);

/// The arguments are written apart, since they name what the call may end.
Json write_arguments(detail::calls::Any call, const Names& names);
Json write_event(const detail::calls::Any& call, Json arguments, Notes notes);
Json write_snapshot_event(std::string_view bytes);

}  // namespace accelsched::io::log
