#include "json_file.hpp"

#include <algorithm>

#include "limits.hpp"
#include "text.hpp"

namespace accelsched::io {

bool is_json_object(const TextFile& file) { return trimmed(file.text).starts_with('{'); }

nlohmann::json for_each_item(const TextFile& file, std::string_view key,
                             std::span<const std::string_view> skipped,
                             const std::function<void(const nlohmann::json&)>& visit) {
  using Event = nlohmann::json::parse_event_t;
  bool is_in_list = false;
  std::size_t count = 0;
  const auto keeps = [&](int depth, Event event, const nlohmann::json& value) {
    if (std::cmp_greater(depth, max_nesting)) throw FileError(file.name, "is nested over 32 deep");
    if (event == Event::key) {
      const auto& name = value.get_ref<const std::string&>();
      if (depth == 1) is_in_list = name == key;
      return std::ranges::find(skipped, name) == skipped.end();
    }
    if (!is_in_list || depth != 2 || event == Event::object_start) return true;
    try {
      ++count;
      if (event != Event::object_end) throw InvalidInput("it is no object");
      visit(value);
    } catch (const InvalidInput& error) {
      throw FileError(file.name,
                      "item " + std::to_string(count) + " of " + shown(key) + ": " + error.what());
    }
    return false;
  };
  try {
    return nlohmann::json::parse(file.text, keeps);
  } catch (const nlohmann::json::parse_error& error) {
    const bool is_cut = error.byte > file.text.size();
    throw FileError(file.name, line_at(file, static_cast<std::ptrdiff_t>(error.byte)), 0,
                    is_cut ? "the JSON is cut short" : "the JSON is malformed");
  } catch (const nlohmann::json::out_of_range&) {
    throw FileError(file.name, "has a number that is out of range");
  }
}

const nlohmann::json& member_at(const nlohmann::json& object, std::string_view path) {
  static const nlohmann::json missing;
  const std::size_t slash = path.find('/');
  const auto found = object.find(path.substr(0, slash));
  if (found == object.end()) return missing;
  return slash == std::string_view::npos ? *found : member_at(*found, path.substr(slash + 1));
}

std::string text_at(const nlohmann::json& object, std::string_view path) {
  const nlohmann::json& value = member_at(object, path);
  if (value.is_null()) return {};
  if (!value.is_string()) throw InvalidInput(shown(path) + " is no text");
  return value.get<std::string>();
}

std::optional<std::uint64_t> count_at(const nlohmann::json& object, std::string_view path,
                                      std::uint64_t most) {
  const nlohmann::json* value = &member_at(object, path);
  if (value->contains("number")) {
    if (member_at(*value, "set") == false || member_at(*value, "infinite") == true)
      return std::nullopt;
    value = &member_at(*value, "number");
  }
  if (value->is_null()) return std::nullopt;
  if (!value->is_number_unsigned() || value->get<std::uint64_t>() > most)
    throw InvalidInput(shown(path) + " is not a whole number up to " + std::to_string(most));
  return value->get<std::uint64_t>();
}

std::vector<std::string> texts_at(const nlohmann::json& object, std::string_view path) {
  const nlohmann::json& value = member_at(object, path);
  if (!value.is_array()) return names_in(text_at(object, path), ",");
  std::vector<std::string> texts;
  for (const nlohmann::json& each : value) {
    if (!each.is_string()) throw InvalidInput(shown(path) + " is no list of texts");
    texts.push_back(each.get<std::string>());
  }
  return texts;
}

}  // namespace accelsched::io
