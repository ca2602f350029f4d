#pragma once

// The line that opens a log: its version, and a scheduler's settings.

#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/order.hpp>

#include "json.hpp"

namespace accelsched::io::log {

/// The name of a setting that is the host's own code.
inline constexpr std::string_view custom = "custom";

struct LendingSettings {
  /// measuring, fixed or custom
  std::string estimator = "measuring";
  MeasuringEstimator measuring{};
  FixedEstimator fixed{};
  /// fewest_borrowers or custom
  std::string controller = "fewest_borrowers";
  /// But for its code.
  Lending rest{};
};

struct Header {
  /// Whether the replay calls `decide` by itself.
  bool auto_decide = true;
  std::string order = "fifo";
  FairSharing sharing{};
  std::string policy = "lookahead";
  std::string backfill = "easy";
  std::size_t backfill_depth = Backfill{}.depth;
  /// Only where the name does not give it.
  std::optional<std::size_t> backfill_reservations{};
  std::string defrag = "off";
  std::optional<LendingSettings> lending{};
  /// But for the above, and the observer.
  SchedulerOptions rest{};
};

inline bool is_header(const Json& line) { return line.find("format") != nullptr; }
Header read_header(const Json& line);
Json write_header(Header header);

}  // namespace accelsched::io::log
