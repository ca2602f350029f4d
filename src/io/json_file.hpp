#pragma once

// JSON that another program wrote: one object, with one long list in it.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

bool is_json_object(const TextFile& file);

/// Calls `visit` for each item of the list under `key`, and keeps none, so that memory does not
/// grow with the list. Members with a name in `skipped` are left out. Returns the object's other
/// members. Throws `FileError`, which numbers the item, if the JSON is malformed or `visit` throws.
nlohmann::json for_each_item(const TextFile& file, std::string_view key,
                             std::span<const std::string_view> skipped,
                             const std::function<void(const nlohmann::json&)>& visit);

/// The value at a path such as "time/start"; null if it is missing.
const nlohmann::json& member_at(const nlohmann::json& object, std::string_view path);

/// Empty if it is missing. Throws `InvalidInput` if it is no text.
std::string text_at(const nlohmann::json& object, std::string_view path);

/// A whole number, or Slurm's `{"set", "infinite", "number"}`. Nothing if it is missing, unset or
/// infinite. Throws `InvalidInput` for anything else, or above `most`.
std::optional<std::uint64_t> count_at(const nlohmann::json& object, std::string_view path,
                                      std::uint64_t most);

/// A list of texts, or one text with commas.
std::vector<std::string> texts_at(const nlohmann::json& object, std::string_view path);

}  // namespace accelsched::io
