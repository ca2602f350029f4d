#include "text.hpp"

#include <algorithm>
#include <locale>

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace accelsched::io {
namespace {

constexpr auto is_space = [](char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
};

}  // namespace

std::string_view take_line(std::string_view& rest) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  const std::string_view line{rest.begin(), std::find_if(rest.begin(), rest.end(), ends_line)};
  rest.remove_prefix(line.size());
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::vector<Line> lines_of(const TextFile& file, std::string_view comment) {
  std::vector<Line> lines;
  std::string_view rest = file.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view text = take_line(rest);
    if (!comment.empty()) text = text.substr(0, text.find(comment));
    if (!trimmed(text).empty()) lines.push_back({number, trimmed(text)});
  }
  return lines;
}

std::size_t line_at(const TextFile& file, std::ptrdiff_t offset) {
  const auto end = file.text.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(file.text));
  return static_cast<std::size_t>(std::count(file.text.begin(), end, '\n')) + 1;
}

std::string_view trimmed(std::string_view text) { return boost::trim_copy_if(text, is_space); }

std::string lower_case(std::string_view text) {
  static const auto& ascii = std::use_facet<std::ctype<char>>(std::locale::classic());
  std::string lower{text};
  ascii.tolower(lower.data(), lower.data() + lower.size());
  return lower;
}

std::string loose_spelling(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return contains(" ._-", {&letter, 1}); });
  return letters;
}

std::string composed(std::string_view name) {
  std::string result;
  icu::StringByteSink<std::string> sink{&result};
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(status))
    form->normalizeUTF8(0, {name.data(), static_cast<std::int32_t>(name.size())}, sink, nullptr,
                        status);
  if (U_FAILURE(status) != 0) throw Error(std::string("ICU has failed: ") + u_errorName(status));
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  text = trimmed(text);
  if (!text.empty()) boost::split(words, text, is_space, boost::token_compress_on);
  return words;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  boost::split(pieces, text, [&](char letter) { return letter == separator; });
  std::transform(pieces.begin(), pieces.end(), pieces.begin(), trimmed);
  return pieces;
}

std::vector<std::string> names_in(std::string_view text, std::string_view separators) {
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!trimmed(piece).empty()) names.push_back(composed(trimmed(piece)));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return names;
}

}  // namespace accelsched::io
