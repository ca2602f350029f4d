#pragma once

// Dates and clock times, as logs and spreadsheets write them.

#include <optional>
#include <string_view>

#include <accelsched/scheduling/time.hpp>

namespace accelsched::io {

/// Whether the name of a month, or its first three letters, is anywhere in the text.
bool names_month(std::string_view text);

/// A day such as `2024-03-31`, `31 Mar 2024` or `March 31, 2024`, and then perhaps a time such as
/// `17:05`, `5:05:00.5 PM` or `T17:05:00+02:00`. It counts from 1970, in UTC unless it has an
/// offset.
std::optional<Time> date_in(std::string_view text);

/// Slurm's `[D-]HH:MM:SS`, perhaps with a fraction of a second.
std::optional<Duration> clock_duration_in(std::string_view text);

}  // namespace accelsched::io
