#pragma once

#include <span>
#include <string>

#include <accelsched/sim/compare.hpp>

namespace accelsched::cli {

/// One HTML page. `figures` must not be empty; `subject` says in plain text what was packed.
std::string pack_report(std::span<const sim::PolicyFigures> figures, const std::string& subject);

}  // namespace accelsched::cli
