#pragma once

// Reading the API's objects, in which almost any field may be missing.

#include <cstdint>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace accelsched::kube {

using Json = nlohmann::json;

inline const Json& at(const Json& value) { return value; }

/// The member at a path of keys; null if it is missing.
template <class... Keys>
const Json& at(const Json& object, std::string_view key, const Keys&... more) {
  static const Json missing;
  const auto found = object.find(key);
  return found != object.end() ? at(*found, more...) : missing;
}

/// Empty unless it is text.
template <class... Keys>
const std::string& text_at(const Json& object, const Keys&... keys) {
  static const std::string missing;
  const Json& value = at(object, keys...);
  return value.is_string() ? value.get_ref<const std::string&>() : missing;
}

inline std::int64_t number_or(const Json& value, std::int64_t otherwise) {
  return value.is_number_integer() ? value.get<std::int64_t>() : otherwise;
}

/// A message that was cut short may end in half a character.
inline std::string as_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace accelsched::kube
