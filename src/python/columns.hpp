#pragma once

// Results as dictionaries of equally long lists, which a data frame accepts. Times are in seconds.

#include <span>

#include <accelsched/sim/compare.hpp>

#include "../cli/simulate/study.hpp"
#include "interpreter.hpp"

namespace accelsched::python {

nb::dict packing_columns(std::span<const sim::PolicyFigures> figures);
nb::dict placement_columns(std::span<const sim::PolicyFigures> figures);
nb::dict curve_columns(std::span<const sim::PolicyFigures> figures);

nb::dict job_columns(std::span<const io::LoggedJob> jobs, const sim::Replay& replay);
nb::dict schedule_columns(const sim::Replay& replay);
nb::dict timeline_columns(const cli::simulate::Study& study);

}  // namespace accelsched::python
