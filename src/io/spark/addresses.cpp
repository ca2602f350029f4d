#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include <accelsched/io/spark.hpp>

#include "../limits.hpp"
#include "../text.hpp"

namespace accelsched::io {
namespace {

using Json = nlohmann::json;

/// Checks the first value before it is parsed, since the parser has no limit on depth and takes
/// memory for every level.
bool nests_too_deeply(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= max_nesting; ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (text[at] == '\\') {
      ++at;
    } else if (!in_string && (text[at] == '[' || text[at] == '{')) {
      ++depth;
    } else if (!in_string && (text[at] == ']' || text[at] == '}') && depth-- <= 1) {
      return false;
    }
  }
  return depth > max_nesting;
}

/// Reads the first JSON value and, like Spark, ignores what follows it.
Json read_json(const TextFile& file) {
  expect_within(file, max_settings_mib);
  if (nests_too_deeply(file.text)) throw FileError(file.name, "is nested over 32 levels deep");
  Json json;
  try {
    std::istringstream{file.text} >> json;
  } catch (const Json::parse_error& error) {
    throw FileError(file.name, line_at(file, static_cast<std::ptrdiff_t>(error.byte) - 1), 0,
                    "the JSON is broken or cut short, or other text comes before it");
  } catch (const Json::out_of_range&) {
    throw FileError(file.name, "has a number that is too large");
  }
  return json;
}

const Json& field(const Json& object, const char* name, Json::value_t type) {
  const auto found = object.find(name);
  if (found != object.end() && found->type() == type) return *found;
  throw InvalidInput("needs an object with the " + std::string(Json(type).type_name()) + " \"" +
                     name + '"');
}

std::string text_field(const Json& object, const std::string& name) {
  auto text = field(object, name.c_str(), Json::value_t::string).get<std::string>();
  if (text.empty() ||
      std::ranges::any_of(text, [](unsigned char letter) { return letter <= ' '; })) {
    throw InvalidInput('"' + name + "\" is empty, or has a blank or a control character");
  }
  return text;
}

/// Reads a name, and refuses a misspelling of `expected`. Spark would take that for another name,
/// and the devices would silently go unused.
std::string name_field(const Json& object, const std::string& name, std::string_view expected) {
  std::string text = text_field(object, name);
  if (text == expected || loose_spelling(text) != loose_spelling(expected)) return text;
  throw InvalidInput(shown(text) + " should be spelt " + shown(expected));
}

void add_devices(const Json& entry, const std::string& kind, std::vector<Device>& devices) {
  for (const Json& address : field(entry, "addresses", Json::value_t::array)) {
    const Device device{kind, address.is_string() ? address.get<std::string>() : address.dump()};
    if (!(address.is_string() || address.is_number()) || device.address.empty()) {
      throw InvalidInput(shown(address.dump()) + " is not an address");
    }
    // Addresses are joined by commas for CUDA_VISIBLE_DEVICES, where "0,1" would be two devices.
    if (std::ranges::any_of(device.address,
                            [](unsigned char letter) { return letter < ' ' || letter == ','; })) {
      throw InvalidInput("the address " + shown(device.address) +
                         " has a comma or a control character; give each its own quotes");
    }
    if (std::find(devices.begin(), devices.end(), device) != devices.end()) {
      throw InvalidInput("lists the " + kind + " address " + shown(device.address) + " twice");
    }
    if (devices.size() == max_devices_per_node) throw InvalidInput("lists over 64 devices");
    devices.push_back(device);
  }
}

}  // namespace

std::vector<Device> parse_spark_discovery(const TextFile& output, const DeviceRequest& wanted) {
  const Json json = read_json(output);
  std::vector<Device> devices;
  at_line(output, 0, [&] {
    if (const std::string name = text_field(json, "name"); name != wanted.kind) {
      throw InvalidInput("names " + shown(name) + ", and not " + shown(wanted.kind));
    }
    add_devices(json, wanted.kind, devices);
    if (devices.size() >= wanted.count) return;
    throw InvalidInput("lists " + std::to_string(devices.size()) + " of the " +
                       std::to_string(wanted.count) + ' ' + wanted.kind + " addresses needed");
  });
  return devices;
}

std::vector<Device> parse_spark_resources(const TextFile& file, std::string_view component) {
  if (component != "spark.executor" && component != "spark.driver" && component != "spark.worker") {
    throw InvalidInput(shown(component) + " is not spark.executor, spark.driver or spark.worker");
  }
  const Json json = read_json(file);
  if (!json.is_array()) throw FileError(file.name, "should be a JSON array");
  std::vector<Device> devices;
  for (std::size_t at = 0; at < json.size(); ++at) {
    try {
      const Json& id = field(json[at], "id", Json::value_t::object);
      if (name_field(id, "componentName", component) != component) continue;
      add_devices(json[at], name_field(id, "resourceName", gpu_kind), devices);
    } catch (const InvalidInput& error) {
      throw FileError(file.name, "entry " + std::to_string(at + 1) + ": " + error.what());
    }
  }
  return devices;
}

}  // namespace accelsched::io
