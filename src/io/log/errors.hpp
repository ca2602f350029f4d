#pragma once

// What the messages about a bad line of a log are made of.

#include <string>
#include <string_view>

#include <accelsched/error.hpp>

#include "../text.hpp"

namespace accelsched::io::log {

/// The line ended inside a JSON value, as it does when a crash interrupts the write.
class CutShort : public InvalidInput {
 public:
  CutShort() : InvalidInput("the JSON ends too soon; each event must be whole on one line") {}
};

/// Quotes text from a log for a message, with escapes spelled as the log spells them.
inline std::string cited(std::string_view text) { return shown(text, Escapes::json); }

/// Runs `read`, and puts the field's name before the message of any `InvalidInput` that it throws.
template <class Read>
void in_field(std::string_view key, Read read) {
  try {
    read();
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string(key.substr(0, 40)) + ": " + error.what());
  }
}

}  // namespace accelsched::io::log
