#include "replay_command.hpp"

#include <accelsched/sim/replay.hpp>

#include "../io/log/scalars.hpp"
#include "../sim/playback/settings.hpp"
#include "replay_summary.hpp"

namespace accelsched::cli {
namespace {

Time time_from(const std::string& text) {
  Time time;
  try {
    io::log::read_scalar(io::log::parse_json(text), time);
  } catch (const InvalidInput&) {
    throw InvalidInput("--at " + io::log::cited(text) + " is not a number of seconds");
  }
  return time;
}

sim::PlaybackOptions playback_options(const ReplayOptions& options) {
  sim::PlaybackOptions playback{.preempt = options.preempt, .why = options.why};
  if (!options.order.empty()) playback.order = sim::make_order(options.order);
  if (!options.policy.empty()) playback.policy = sim::make_online_policy(options.policy);
  if (!options.backfill.empty())
    playback.backfill = sim::make_backfill(options.backfill, options.depth);
  if (!options.defrag.empty()) playback.defrag = sim::make_defrag(options.defrag);
  if (!options.at.empty()) playback.until = time_from(options.at);
  return playback;
}

}  // namespace

ReplayOutput run_replay(const ReplayOptions& options) {
  const sim::PlaybackOptions settings = playback_options(options);
  std::vector<std::string> steps;
  const sim::Playback playback =
      sim::play_log(io::read_text(options.log), settings, [&](const sim::PlaybackStep& step) {
        steps.push_back(options.json ? step_json(step) : step_text(step));
      });
  return {options.json ? playback_json(steps, playback) : playback_text(steps, playback),
          playback.difference.has_value()};
}

}  // namespace accelsched::cli
