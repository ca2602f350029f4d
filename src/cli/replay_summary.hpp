#pragma once

#include <string>
#include <vector>

#include "../sim/playback/steps.hpp"

namespace accelsched::cli {

// The output of `accelsched replay`, as text and as JSON. Each step is formatted as it happens, and
// `playback_text` or `playback_json` puts the formatted steps together with the result.

std::string step_text(const sim::PlaybackStep& step);
std::string playback_text(const std::vector<std::string>& steps, const sim::Playback& playback);

std::string step_json(const sim::PlaybackStep& step);
std::string playback_json(const std::vector<std::string>& steps, const sim::Playback& playback);

}  // namespace accelsched::cli
