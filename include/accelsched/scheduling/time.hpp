#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <accelsched/error.hpp>

namespace accelsched {

/// Every length of time is in milliseconds.
using Duration = std::chrono::milliseconds;

/// Whatever clock the host reads. The library reads none, and any epoch will do.
struct HostClock {};
/// A moment on the host's clock: `Time{90s}` is 90 seconds after its epoch.
using Time = std::chrono::time_point<HostClock, Duration>;

/// The longest duration that is accepted: about 1,100 years.
inline constexpr Duration max_duration{std::int64_t{1} << 45U};

namespace detail {

/// The smallest step of time.
inline constexpr Duration tick{1};
/// Before any real time.
inline constexpr Time min_time{-64 * max_duration};
/// After any real time. Plans take a run without a limit to end here.
inline constexpr Time unknown_end{Duration{std::int64_t{1} << 61U}};
/// After every other time, `unknown_end` included.
inline constexpr Time never{Duration{std::int64_t{1} << 62U}};

inline void expect_valid(Duration duration, const char* what) {
  if (duration < Duration::zero()) throw InvalidInput(std::string(what) + " is negative");
  if (duration > max_duration) throw InvalidInput(std::string(what) + " is over 1,100 years");
}

inline void expect_valid(Time time, const char* what) {
  if (time > min_time && time < Time{-min_time.time_since_epoch()}) return;
  throw InvalidInput(std::string(what) + " is over 70,000 years from the epoch");
}

inline double seconds_in(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// The exact number: "90", "0.25".
inline std::string in_seconds(Duration duration) {
  const std::int64_t count = duration.count();
  const std::int64_t size = count < 0 ? -count : count;
  std::string text =
      std::to_string(size / 1000) + '.' + std::to_string(size % 1000 + 1000).substr(1);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return count < 0 ? '-' + text : text;
}

}  // namespace detail
}  // namespace accelsched
