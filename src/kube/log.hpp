#pragma once

#include <optional>
#include <string>

#include <accelsched/scheduling/time.hpp>

namespace accelsched::kube {

/// The system's clock, which counts from 1970.
Time wall_time();

/// As Kubernetes writes a time, in UTC. A Lease wants it `with_micros`.
std::string timestamp(Time time, bool with_micros = false);

/// Reads such a time, to the second.
std::optional<Time> time_in(const std::string& text);

/// One line on standard error, after the time.
void log(const std::string& text);

}  // namespace accelsched::kube
