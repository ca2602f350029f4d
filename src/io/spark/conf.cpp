#include <accelsched/io/spark_conf.hpp>

#include <algorithm>
#include <charconv>

#include "../limits.hpp"
#include "../text.hpp"

namespace accelsched::io {
namespace {

constexpr std::string_view blanks = " \t\f";

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// Takes one line off `rest`. Its end is kept as it is, since a blank after a backslash matters.
std::string_view take_piece(std::string_view& rest) { return without_indent(take_line(rest)); }

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

/// Takes the four digits that follow `\u` off `rest`.
std::uint32_t take_code_unit(std::string_view& rest) {
  const std::string_view digits = rest.substr(0, 4);
  std::uint32_t unit = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr !=
          digits.data() + digits.size() ||
      digits.size() != 4) {
    throw InvalidInput(R"(\u needs four hexadecimal digits; write \\ for a backslash)");
  }
  rest.remove_prefix(4);
  return unit;
}

/// As `take_code_unit`, with the other half of a surrogate pair, and in UTF-8.
std::string take_letter(std::string_view& rest) {
  std::uint32_t code = take_code_unit(rest);
  if (std::string_view after = rest; code >> 10U == 0x36 && after.starts_with("\\u")) {
    after.remove_prefix(2);
    if (const std::uint32_t low = take_code_unit(after); low >> 10U == 0x37) {
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (low & 0x3ffU);
      rest = after;
    }
  }
  if (code >> 11U == 0x1b) return "?";  // half a pair, as Java writes it
  if (code < 0x80) return {static_cast<char>(code)};
  std::string bytes;
  for (std::uint32_t room = 0x40; code >= room; room >>= 1U, code >>= 6U) {
    bytes.insert(bytes.begin(), static_cast<char>(0x80U | (code & 0x3fU)));
  }
  return static_cast<char>((0xff80U >> bytes.size() | code) & 0xffU) + bytes;
}

/// Takes text off `rest`, up to the first of `ends` that is not escaped.
std::string take_unescaped(std::string_view& rest, std::string_view ends) {
  const auto take = [&] {
    const char letter = rest.front();
    rest.remove_prefix(1);
    return letter;
  };
  std::string text;
  while (!rest.empty() && ends.find(rest.front()) == std::string_view::npos) {
    if (const char letter = take(); letter != '\\' || rest.empty()) {
      text += letter;
    } else if (const char escape = take(); escape == 'u') {
      text += take_letter(rest);
    } else {
      const std::size_t control = std::string_view{"tnrf"}.find(escape);
      text += control == std::string_view::npos ? escape : "\t\n\r\f"[control];
    }
  }
  return text;
}

void add(SparkConf& conf, const std::string& key, SparkSetting setting) {
  const auto warn = [&](const std::string& cause) {
    const std::string place = setting.file + ':' + std::to_string(setting.line) + ": ";
    conf.warnings.push_back((setting.line == 0 ? "" : place) + cause);
  };
  if (!key.starts_with("spark.")) {
    return warn(shown(key) + " is ignored, as a key must start with 'spark.'");
  }
  const auto is_stray = [](unsigned char letter) {
    return letter > '~' || contains(" ,;\"'", std::string(1, static_cast<char>(letter)));
  };
  if (std::any_of(key.begin(), key.end(), is_stray)) {
    warn("all of " + shown(key) + " is read as a key; put a plain space or = before the value");
  }
  SparkSetting& kept = conf.settings[key];
  if (kept.line != 0 && setting.line != 0 && kept.value != setting.value) {
    warn(key + " replaces the value on line " + std::to_string(kept.line));
  }
  kept = std::move(setting);
}

}  // namespace

void SparkConf::set(std::string_view pair) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string_view::npos) throw InvalidInput(shown(pair) + " is not like KEY=VALUE");
  add(*this, std::string(pair.substr(0, equals)), {std::string(pair.substr(equals + 1))});
}

SparkConf parse_spark_conf(const TextFile& file) {
  expect_within(file, max_settings_mib);
  SparkConf conf;
  std::string_view rest = file.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view piece = take_piece(rest);
    if (piece.empty() || piece.starts_with('#') || piece.starts_with('!')) continue;
    const std::size_t first = number;
    std::string joined;
    for (; is_continued(piece); piece = take_piece(rest), ++number) {
      joined += piece.substr(0, piece.size() - 1);
    }
    joined += piece;
    at_line(file, first, [&] {
      std::string_view line = joined;
      const std::string key = take_unescaped(line, " \t\f=:");
      line = without_indent(line);
      if (line.starts_with('=') || line.starts_with(':')) line = without_indent(line.substr(1));
      std::string value{without_indent(take_unescaped(line, {}))};
      value.erase(value.find_last_not_of(blanks) + 1);
      add(conf, key, {std::move(value), file.name, first});
    });
  }
  if (conf.settings.empty()) conf.warnings.push_back(file.name + " has no settings");
  return conf;
}

}  // namespace accelsched::io
