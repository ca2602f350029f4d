#pragma once

// Single values, exactly. Each reader throws `InvalidInput` with the cause.

#include <concepts>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <accelsched/resource/device.hpp>
#include <accelsched/scheduling/time.hpp>

#include "json.hpp"

namespace accelsched::io::log {

void expect_kind(const Json& json, Json::Kind kind);
/// "a, b, c"
std::string listed(std::span<const std::string_view> words);
std::size_t position_among(const Json& json, std::span<const std::string_view> words);

/// Runs `read`, and names the field in any `InvalidInput` that it throws.
template <class Read>
void within(std::string_view key, Read read) {
  try {
    read();
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string(key.substr(0, 40)) + ": " + error.what());
  }
}

detail::Wide read_whole(const Json& json, detail::Wide least, detail::Wide most);

template <std::integral Whole>
void read_scalar(const Json& json, Whole& value) {
  using Limits = std::numeric_limits<Whole>;
  value = static_cast<Whole>(read_whole(json, Limits::min(), Limits::max()));
}
template <std::integral Whole>
Json scalar(Whole value) {
  return {Json::Kind::number, std::to_string(value)};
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

Json scalar(bool value);
Json scalar(double value);
Json scalar(const std::string& value);
Json scalar(Quantity value);
Json scalar(Bytes value);
Json scalar(Amount value);
Json scalar(Duration value);
Json scalar(Time value);
Json scalar(ComputeCapability value);
Json scalar(DeviceSet value);

/// Two digits for each byte.
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

}  // namespace accelsched::io::log
