#include <algorithm>

#include "../text.hpp"
#include "../xml.hpp"
#include "types.hpp"

namespace accelsched::io {
namespace {

struct Property {
  std::string key;
  std::string value;
  const TextFile* file = nullptr;
  std::size_t line = 0;
  bool used = false;

  [[noreturn]] void fail(const std::string& cause) const {
    throw FileError(file->name, line, 0, key + ": " + cause);
  }

  [[nodiscard]] std::int64_t number() const {
    const auto read = whole_number(value, INT64_MAX);
    if (!read) fail(shown(value) + " is not a whole number from 0 to 2^63-1");
    return static_cast<std::int64_t>(*read);
  }

  [[nodiscard]] std::int64_t amount(const std::string& text, const std::string& units) const {
    try {
      return parse_yarn_amount(text, units);
    } catch (const InvalidInput& error) {
      fail(error.what());
    }
  }
};

using Properties = std::map<std::string, Property>;

void read_properties(const TextFile& file, Properties& into) {
  const XmlElement root = read_xml(file, "configuration");
  for (const XmlElement& element : root.children) {
    const XmlElement* name = element.child("name");
    const XmlElement* value = element.child("value");
    const auto count = [&](std::string_view tag) {
      return std::ranges::count(element.children, tag, &XmlElement::tag);
    };
    if (element.tag != "property" || count("name") != 1 || count("value") > 1) {
      throw FileError(file.name, element.line, 0,
                      '<' + element.tag + "> should be a <property> with one <name> and <value>");
    }
    into[name->text] = {name->text, value != nullptr ? value->text : "", &file, element.line};
  }
}

/// Finds a property, and marks it as used. Null if it is missing or empty.
const Property* use(Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return nullptr;
  found->second.used = true;
  return found->second.value.empty() ? nullptr : &found->second;
}

bool is_type_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  const auto pieces = split(lower, '/');
  if (pieces.size() > 2 || words_of(name).size() != 1) return false;
  if (pieces.size() == 2) {
    for (const std::string_view label : split(name.substr(0, name.find('/')), '.')) {
      if (label.empty() || label.starts_with('-') || label.ends_with('-') ||
          label.find_first_not_of(letters + "0123456789-") != std::string_view::npos) {
        return false;
      }
    }
  }
  return pieces.back().find_first_of(letters) == 0 &&
         pieces.back().find_first_not_of(letters + "0123456789._-") == std::string_view::npos;
}

void declare_types(const Property& list, YarnConf& yarn) {
  for (const std::string_view name : split(list.value, ',')) {
    if (name.empty()) continue;
    if (name == "memory" || name == yarn_memory || name == yarn_vcores) {
      list.fail(shown(name) + " is built in; leave it out");
    }
    if (!is_type_name(name)) list.fail(shown(name) + " is not a name like gpu or yarn.io/gpu");
    if (!yarn.types.try_emplace(std::string(name)).second) {
      list.fail(shown(name) + " is listed twice");
    }
  }
}

void read_type(Properties& properties, const std::string& name, YarnResourceType& type) {
  const bool is_built_in = name == yarn_memory || name == yarn_vcores;
  if (const Property* units = is_built_in ? nullptr : use(properties, type_key(name, "units"))) {
    if (name == yarn_gpu || name == yarn_fpga) units->fail("must be empty");
    static_cast<void>(units->amount("0", units->value));
    type.units = units->value;
  }
  const auto limit = [&](const std::string& which) {
    const Property* own = use(properties, type_key(name, which + "-allocation"));
    return own != nullptr ? own : use(properties, limit_key(name, which));
  };
  const Property* minimum = limit("minimum");
  const Property* maximum = limit("maximum");
  if (minimum != nullptr) type.minimum = minimum->number();
  if (maximum != nullptr) type.maximum = maximum->number();
  if (type.minimum > maximum_of(name, type)) {
    (maximum != nullptr ? maximum : minimum)
        ->fail("the minimum of " + std::to_string(type.minimum) + " is above the maximum of " +
               std::to_string(maximum_of(name, type)));
  }
  if (const Property* step = limit("increment")) {
    const bool is_bare = whole_number(step->value, INT64_MAX).has_value();
    type.increment = is_bare ? step->number() : step->amount(step->value, type.units);
  }
}

void read_scheduler(Properties& properties, YarnConf& yarn) {
  const auto names = [&](const std::string& key, std::string_view name) {
    const Property* property = use(properties, key);
    return property != nullptr && property->value.ends_with(name);
  };
  if (names("yarn.resourcemanager.scheduler.class", "FairScheduler")) {
    yarn.scheduler = YarnScheduler::fair;
  } else if (names(calculator_key, "DefaultResourceCalculator")) {
    yarn.scheduler = YarnScheduler::capacity_memory_only;
  } else {
    yarn.assumes_calculator = !names(calculator_key, "DominantResourceCalculator");
  }
}

}  // namespace

YarnConf parse_yarn_conf(std::span<const TextFile> files) {
  Properties properties;
  for (const TextFile& file : files) read_properties(file, properties);
  YarnConf yarn;
  read_scheduler(properties, yarn);
  if (const Property* list = use(properties, "yarn.resource-types")) declare_types(*list, yarn);
  for (auto& [name, type] : yarn.types) read_type(properties, name, type);
  for (const auto& [key, property] : properties) {
    if (property.used || !key.starts_with("yarn.resource-type")) continue;
    yarn.warnings.push_back(property.file->name + ':' + std::to_string(property.line) + ": " + key +
                            " has no effect: it is not the units or a limit of a type that " +
                            "yarn.resource-types lists");
  }
  return yarn;
}

}  // namespace accelsched::io
