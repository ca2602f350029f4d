#pragma once

// The line that opens a log: its version, and the settings of a scheduler.

#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/order.hpp>

namespace accelsched::io::log {

/// The name that a header gives to an order, policy, estimator or controller of the host's own.
inline constexpr std::string_view custom = "custom";

/// How each header that a recorder writes begins.
inline constexpr std::string_view header_start = R"({"format")";

/// `Lending`, with names in place of its code.
struct LendingSettings {
  /// "measuring", "fixed" or "custom". Only the named estimator's settings are in the log.
  std::string estimator = "measuring";
  MeasuringEstimator measuring{};
  FixedEstimator fixed{};
  /// "fewest_borrowers" or "custom".
  std::string controller = "fewest_borrowers";
  /// Its estimator and controller are not used.
  Lending options{};
};

struct Header {
  /// Whether the replay calls `decide` by itself, as a log that is written by hand needs.
  bool auto_decide = true;
  std::string order = "fifo";
  /// Used only if the order is "fair".
  FairSharing sharing{};
  std::string policy = "lookahead";
  std::string backfill = "easy";
  std::size_t backfill_depth = Backfill{}.depth;
  /// These three are set only if they do not follow from `backfill`.
  std::optional<std::size_t> backfill_reservations{};
  std::optional<std::uint32_t> backfill_trials{};
  std::optional<Duration> backfill_trial_period{};
  std::string defrag = "off";
  std::optional<LendingSettings> lending{};
  /// The remaining options. Its backfill, defragmentation, lending and observer are not used.
  SchedulerOptions options{};
  /// Whether the line is as a recorder writes it: see `Names::is_recorded`. It is not a field.
  bool is_recorded = false;
};

/// Throws `InvalidInput` with the cause, also if the line is no header; or `CutShort`.
Header read_header(std::string_view line);
std::string header_line(Header header);

}  // namespace accelsched::io::log
