#pragma once

#include <string>

#include <accelsched/sim/pack.hpp>

namespace accelsched::cli {

std::string summary_text(const std::string& policy, const sim::PackResult& result);
std::string summary_json(const std::string& policy, const sim::PackResult& result);

}  // namespace accelsched::cli
