#include "json.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "../text.hpp"

namespace accelsched::io::log {
namespace {

constexpr std::uint32_t stand_ins = 0xef00;

bool is_stand_in(std::uint32_t code) {
  return code >= stand_ins + 0x80 && code <= stand_ins + 0xff;
}

struct Letter {
  std::uint32_t code = 0;
  /// Zero if the bytes are not UTF-8.
  std::size_t size = 0;
};

Letter first_letter(std::string_view text) {
  const auto byte = [&](std::size_t at) -> std::uint32_t {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  if (byte(0) < 0x80) return {byte(0), 1};
  if (byte(0) < 0xc0 || byte(0) >= 0xf8) return {};
  const std::size_t size = std::size_t{2} + (byte(0) >= 0xe0 ? 1 : 0) + (byte(0) >= 0xf0 ? 1 : 0);
  std::uint32_t code = byte(0) & (0x7fU >> size);
  for (std::size_t at = 1; at < size; ++at) {
    if (byte(at) >> 6U != 2) return {};
    code = code << 6U | (byte(at) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  if (code < least[size - 2] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {code, size};
}

void escape(std::uint32_t code, std::string& out) {
  if (code > 0xffff) {
    escape(0xd800 + ((code - 0x10000) >> 10U), out);
    return escape(0xdc00 + (code & 0x3ffU), out);
  }
  out += "\\u";
  for (const unsigned shift : {12U, 8U, 4U, 0U}) out += "0123456789abcdef"[code >> shift & 0xfU];
}

template <class IsPlain>
void append_escaped(std::string_view text, std::string& out, IsPlain is_plain) {
  while (!text.empty()) {
    Letter letter = first_letter(text);
    if (letter.size == 0 || is_stand_in(letter.code))
      letter = {stand_ins + static_cast<unsigned char>(text.front()), 1};
    if (is_plain(letter.code)) {
      out += text.substr(0, letter.size);
    } else {
      escape(letter.code, out);
    }
    text.remove_prefix(letter.size);
  }
}

void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  append_escaped(text, out, [](std::uint32_t code) {
    return code >= ' ' && code <= '~' && code != '"' && code != '\\';
  });
  out += '"';
}

void append(const Json& json, std::string& out) {
  if (json.kind == Json::Kind::text) return append_quoted(json.text, out);
  const bool is_object = json.kind == Json::Kind::object;
  if (!is_object && json.kind != Json::Kind::list) {
    out += json.kind == Json::Kind::null ? "null" : json.text;
    return;
  }
  out += is_object ? '{' : '[';
  for (const Json& part : json.parts) {
    if (&part != json.parts.data()) out += ", ";
    if (is_object) {
      append_quoted(part.key, out);
      out += ": ";
    }
    append(part, out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

const Json* Json::find(std::string_view name) const {
  const auto found =
      std::find_if(parts.begin(), parts.end(), [&](const Json& part) { return part.key == name; });
  return found != parts.end() ? &*found : nullptr;
}

void Json::add(std::string_view name, Json part) {
  part.key = name;
  parts.push_back(std::move(part));
}

// Clang 14 crashes on the defaulted one.
bool Json::operator==(const Json& other) const {
  return kind == other.kind && text == other.text && key == other.key && parts == other.parts;
}

std::string dump(const Json& json) {
  std::string out;
  append(json, out);
  return out;
}

std::string bytes_of(std::string_view unicode) {
  std::string bytes;
  while (!unicode.empty()) {
    const Letter letter = first_letter(unicode);
    const std::size_t size = std::max<std::size_t>(letter.size, 1);
    if (is_stand_in(letter.code)) {
      bytes += static_cast<char>(letter.code - stand_ins);
    } else {
      bytes += unicode.substr(0, size);
    }
    unicode.remove_prefix(size);
  }
  return bytes;
}

std::string printable(std::string_view text) {
  std::string out;
  append_escaped(text, out, [](std::uint32_t code) {
    const bool is_control = code < ' ' || (code > '~' && code < 0xa0);
    const bool moves_text =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !moves_text && !is_stand_in(code);
  });
  return out;
}

std::string cited(std::string_view text) { return printable(shown(text)); }

}  // namespace accelsched::io::log
