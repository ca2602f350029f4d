#include "dra.hpp"

#include <regex>

#include <boost/algorithm/string.hpp>

#include <accelsched/io/kubernetes.hpp>

namespace accelsched::kube {
namespace {

const std::string& attribute_of(const Json& device, const std::string& driver,
                                const std::string& name) {
  const Json& attributes = at(device, "attributes");
  return text_at(attributes, attributes.contains(name) ? name : driver + '/' + name, "string");
}

std::string complication_in(const Json& request) {
  const Json& exactly = at(request, "exactly");
  if (exactly.is_null()) return "firstAvailable";
  if (text_at(exactly, "allocationMode") == "All") return "allocationMode: All";
  if (at(exactly, "adminAccess") == true) return "adminAccess";
  return exactly.contains("capacity") ? "a share of a device" : "";
}

}  // namespace

void Selection::add(const Json& selectors) {
  constexpr std::size_t max_length = 256;  // std::regex recurses on each letter
  static const std::regex comparison{
      R"(device\.(driver|attributes\[['"][^'"]+['"]\]\.(type|productName))\s*==\s*['"]([^'"\\]+)['"])"};
  for (const Json& selector : selectors) {
    const std::string& expression = text_at(selector, "cel", "expression");
    std::vector<std::string> parts;
    boost::iter_split(parts, expression, boost::first_finder("&&"));
    // With alternatives, no one part binds.
    if (expression.find_first_of("|?") != std::string::npos) parts = {expression};
    for (std::string& part : parts) {
      boost::trim(part);
      std::smatch match;
      const bool is_comparison =
          part.size() <= max_length && std::regex_match(part, match, comparison);
      std::string type = "gpu";
      std::string& bound = match[1] == "driver" ? driver : match[2] == "productName" ? model : type;
      if (is_comparison && (bound.empty() || bound == match[3])) {
        bound = match[3];
      } else if (not_understood.empty()) {
        not_understood = part.substr(0, max_length);
      }
    }
  }
}

DeviceClass read_device_class(const Json& object) {
  DeviceClass made{.config = at(object, "spec", "config")};
  made.selection.add(at(object, "spec", "selectors"));
  return made;
}

Claim read_claim(const Json& object, const std::string& driver) {
  const Json& metadata = at(object, "metadata");
  const Json& asked = at(object, "spec", "devices");
  const Json& allocation = at(object, "status", "allocation");
  Claim claim{.space = text_at(metadata, "namespace"),
              .name = text_at(metadata, "name"),
              .version = text_at(metadata, "resourceVersion"),
              .finalizers = at(metadata, "finalizers"),
              .config = at(asked, "config"),
              .complication = at(asked, "constraints").empty() ? "" : "constraints",
              .is_deleting = metadata.contains("deletionTimestamp"),
              .is_allocated = !allocation.is_null()};
  for (const Json& request : at(asked, "requests")) {
    const Json& exactly = at(request, "exactly");
    if (claim.complication.empty()) claim.complication = complication_in(request);
    claim.requests.push_back({text_at(request, "name"), text_at(exactly, "deviceClassName"),
                              static_cast<std::size_t>(number_or(at(exactly, "count"), 1))});
    claim.requests.back().selection.add(at(exactly, "selectors"));
  }
  for (const Json& result : at(allocation, "devices", "results")) {
    if (text_at(result, "driver") == driver && at(result, "adminAccess") != true)
      claim.devices.push_back(text_at(result, "pool") + '/' + text_at(result, "device"));
  }
  for (const Json& term : at(allocation, "nodeSelector", "nodeSelectorTerms")) {
    for (const Json& field : at(term, "matchFields")) {
      if (at(field, "values").size() == 1) claim.node = text_at(at(field, "values").front());
    }
  }
  for (const Json& user : at(object, "status", "reservedFor"))
    claim.users.push_back(text_at(user, "uid"));
  return claim;
}

Slice read_slice(const Json& object, const std::string& driver) {
  const Json& spec = at(object, "spec");
  if (text_at(spec, "driver") != driver) return {};
  Slice slice{text_at(spec, "nodeName"), text_at(spec, "pool", "name"),
              number_or(at(spec, "pool", "generation"), 0)};
  for (const Json& given : at(spec, "devices")) {
    const std::string& type = attribute_of(given, driver, "type");
    if (!type.empty() && type != "gpu") continue;
    Device& device =
        slice.devices.emplace_back(Device{.address = slice.pool + '/' + text_at(given, "name"),
                                          .model = attribute_of(given, driver, "productName")});
    const std::string& size = text_at(given, "capacity", "memory", "value");
    if (!size.empty())
      device.memory = Bytes{io::parse_kubernetes_resource("memory", size).amount.units()};
    // Whether such a device is free depends on more than the claims that name it.
    for (const char* field : {"taints", "consumesCounters", "bindingConditions"}) {
      if (!at(given, field).empty()) device.health = Health::cordoned;
    }
    if (at(given, "allowMultipleAllocations") == true) device.health = Health::cordoned;
  }
  return slice;
}

Json term_for(const std::string& node) {
  return {{"matchFields",
           Json::array(
               {{{"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({node})}}})}};
}

}  // namespace accelsched::kube
