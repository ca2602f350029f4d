#include "settings.hpp"

#include <algorithm>

#include "../text.hpp"

namespace accelsched::io::spark {

std::optional<std::string> Settings::text(const std::string& key) const {
  keys_read_.insert(key);
  const auto found = conf_->settings.find(key);
  if (found == conf_->settings.end()) return std::nullopt;
  return std::string(trimmed(found->second.value));
}

std::optional<bool> Settings::flag(const std::string& key) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const std::string word = lower_case(*value);
  if (word != "true" && word != "false") fail(key, shown(*value) + " is not true or false");
  return word == "true";
}

std::optional<std::uint32_t> Settings::whole(const std::string& key, std::uint32_t least) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto number = whole_number(value->substr(value->starts_with('+') ? 1 : 0), INT32_MAX);
  if (!number || *number < least) {
    fail(key,
         shown(*value) + " is not a whole number from " + std::to_string(least) + " to 2^31-1");
  }
  return static_cast<std::uint32_t>(*number);
}

std::optional<double> Settings::real(const std::string& key) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto number = real_number(*value);
  if (!number || *number < 0 || *number > 1e6) {
    fail(key, shown(*value) + " is not a number like 0.25, from 0 to a million");
  }
  return number;
}

std::optional<Bytes> Settings::size(const std::string& key, Bytes unit) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const Bytes bytes = at_key(key, [&] { return parse_spark_size(*value, unit); });
  if (bytes > 1024_TiB) fail(key, shown(*value) + " is " + to_string(bytes) + ", above 1 PiB");
  return bytes;
}

std::optional<Duration> Settings::time(const std::string& key, Duration unit) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  return std::min(at_key(key, [&] { return parse_spark_time(*value, unit); }), max_duration);
}

std::vector<std::string> Settings::keys_under(const std::string& prefix) const {
  std::vector<std::string> keys;
  for (auto at = conf_->settings.lower_bound(prefix);
       at != conf_->settings.end() && at->first.starts_with(prefix); ++at) {
    keys.push_back(at->first);
  }
  return keys;
}

void Settings::fail(const std::string& key, const std::string& cause) const {
  std::string message = key + ": " + cause;
  const auto found = conf_->settings.find(key);
  if (found == conf_->settings.end() || found->second.line == 0) throw InvalidInput(message);
  const SparkSetting& setting = found->second;
  if (contains(setting.value, "#")) message += "; a comment needs a line of its own";
  if (setting.value.find_first_of("\"'") == 0) message += "; quotes are part of the value";
  throw FileError(setting.file, setting.line, 0, message);
}

}  // namespace accelsched::io::spark
