#pragma once

// Single values to and from JSON, with no rounding. Each reader throws `InvalidInput` with the
// cause.

#include <concepts>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <accelsched/resource/device.hpp>
#include <accelsched/scheduling/time.hpp>

#include "../description/words.hpp"
#include "json.hpp"

namespace accelsched::io::log {

/// Unless `holds`, throws that the value needs to be `wanted`, such as "a list".
void expect_type(const Json& json, bool holds, std::string_view wanted);

/// The position of the value among `words`.
std::size_t read_choice(const Json& json, std::span<const std::string_view> words);
detail::Wide read_whole(const Json& json, detail::Wide least, detail::Wide most);

template <std::integral Whole>
void read_scalar(const Json& json, Whole& value) {
  using Limits = std::numeric_limits<Whole>;
  value = static_cast<Whole>(read_whole(json, Limits::min(), Limits::max()));
}
template <std::integral Whole>
Json scalar(Whole value) {
  return value;
}

template <detail::EnumWithWords Enum>
void read_scalar(const Json& json, Enum& value) {
  value = static_cast<Enum>(read_choice(json, detail::all_words<Enum>));
}
template <detail::EnumWithWords Enum>
Json scalar(Enum value) {
  const auto& words = detail::all_words<Enum>;
  const auto number = static_cast<std::size_t>(value);
  return std::string(number < words.size() ? words[number] : "unknown");
}

void read_scalar(const Json& json, bool& value);
void read_scalar(const Json& json, double& value);
void read_scalar(const Json& json, std::string& value);
void read_scalar(const Json& json, Quantity& value);
void read_scalar(const Json& json, Bytes& value);
void read_scalar(const Json& json, Amount& value);
void read_scalar(const Json& json, Duration& value);
void read_scalar(const Json& json, Time& value);
void read_scalar(const Json& json, ComputeCapability& value);
void read_scalar(const Json& json, DeviceSet& value);

Json scalar(double value);
Json scalar(const std::string& value);
Json scalar(Quantity value);
Json scalar(Bytes value);
Json scalar(Amount value);
Json scalar(Duration value);
Json scalar(Time value);
Json scalar(ComputeCapability value);
Json scalar(DeviceSet value);

}  // namespace accelsched::io::log
