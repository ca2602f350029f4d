#pragma once

#include <string>

#include "simulate_summary.hpp"

namespace accelsched::cli {

/// One self-contained HTML page.
std::string simulate_report(const Simulation& run);

}  // namespace accelsched::cli
