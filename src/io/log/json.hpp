#pragma once

// JSON as a log needs it: numbers keep their digits, fields their order, and text any bytes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/error.hpp>

namespace accelsched::io::log {

struct Json {
  enum class Kind : std::uint8_t { null, boolean, number, text, list, object };

  Kind kind = Kind::null;
  /// The bytes of a text; a number or a boolean as it is written.
  std::string text{};
  std::vector<Json> parts{};
  /// Its name, if it is a part of an object.
  std::string key{};

  /// Null if the object has no such field.
  [[nodiscard]] const Json* find(std::string_view name) const;
  void add(std::string_view name, Json part);

  bool operator==(const Json& other) const;
};

/// The text ended inside a value.
class CutShort : public InvalidInput {
 public:
  CutShort() : InvalidInput("the JSON ends too soon; each event must be whole on one line") {}
};

/// Throws `InvalidInput` with the cause.
Json parse_json(std::string_view line);

/// One line of ASCII, so that a crash cannot cut a letter in two.
std::string dump(const Json& json);

/// JSON holds only Unicode, so U+EF80 to U+EFFF stand for the bytes 80 to FF. This gets them back.
std::string bytes_of(std::string_view unicode);

/// For a terminal: control characters and stray bytes become escapes.
std::string printable(std::string_view text);
/// As `shown`, for text that may hold a zero byte, which would end a message.
std::string cited(std::string_view text);

}  // namespace accelsched::io::log
