#include "yarn_keys.hpp"

#include "../text.hpp"
#include "../yarn/types.hpp"
#include "whole_amounts.hpp"

namespace accelsched::io::spark {
namespace {

constexpr std::string_view amount_suffix = ".amount";

std::string prefix_of(const std::string& owner) { return "spark.yarn." + owner + ".resource."; }

/// The type that a key names, with or without its suffix.
std::string type_in(const std::string& key, const std::string& owner) {
  std::string type = key.substr(prefix_of(owner).size());
  if (type.ends_with(amount_suffix)) type.resize(type.size() - amount_suffix.size());
  return type;
}

/// For a YARN type that Spark lets you set only through a key of its own, that key. Otherwise
/// empty.
std::string own_key_of(const Settings& settings, const std::string& owner,
                       const std::string& type) {
  const std::string prefix = owner == "am" ? "spark.yarn.am." : "spark." + owner + '.';
  if (type == "memory" || type == "mb" || type == yarn_memory) return prefix + "memory";
  if (type == "cores" || type == yarn_vcores || type == "cpu-vcores") return prefix + "cores";
  for (const std::string kind : {"gpu", "fpga"}) {
    if (owner != "am" && type == yarn_type_of(settings, kind)) return resource_key(owner, kind);
  }
  return {};
}

std::int64_t amount_at(const Settings& settings, const std::string& key, const std::string& units) {
  std::string text = *settings.text(key);
  if (text.ends_with('g') || text.ends_with('t') || text.ends_with('p')) text.back() += 'A' - 'a';
  return settings.at_key(key, [&] { return parse_yarn_amount(text, units); });
}

void check_key(const Settings& settings, const std::string& owner, const std::string& key) {
  const std::string own_key = own_key_of(settings, owner, type_in(key, owner));
  const std::string advice = "; set " + (own_key.empty() ? key + ".amount" : own_key) + '=' +
                             *settings.text(key) + " instead";
  if (!key.ends_with(amount_suffix)) {
    settings.fail(key, std::string("the key lacks .amount") +
                           (own_key.empty() ? "" : ", and even with it Spark refuses this type") +
                           advice);
  }
  if (!own_key.empty()) settings.fail(key, "Spark asks YARN for this type itself" + advice);
  amount_at(settings, key, "P");  // the largest unit, as only the form is checked here
}

}  // namespace

std::string yarn_type_of(const Settings& settings, const std::string& kind) {
  if (kind == "gpu") return settings.text("spark.yarn.resourceGpuDeviceName").value_or(yarn_gpu);
  if (kind == "fpga") return settings.text("spark.yarn.resourceFpgaDeviceName").value_or(yarn_fpga);
  return kind;
}

void check_yarn_keys(const Settings& settings) {
  for (const std::string owner : {"executor", "driver", "am"}) {
    for (const std::string& key : settings.keys_under(prefix_of(owner))) {
      check_key(settings, owner, key);
    }
  }
}

YarnResources yarn_resources_of(const Request& container, const std::string& owner,
                                const Settings& settings, const YarnConf& yarn) {
  const auto units_of = [&](const std::string& type) {
    const auto found = yarn.types.find(type);
    return found != yarn.types.end() ? found->second.units : "";
  };
  YarnResources request{{yarn_memory, mebibytes_in(container.resources.memory())},
                        {yarn_vcores, wholes_in(container.resources.cpus())}};
  for (const Resource& named : container.resources.named()) {
    const std::int64_t step =
        std::max<std::int64_t>(parse_yarn_amount('1' + units_of(named.name), ""), 1);
    request[named.name] = named.amount.unit() == Unit::bytes ? steps_in(named.amount.units(), step)
                                                             : wholes_in(named.amount);
  }
  for (const DeviceRequest& devices : container.devices) {
    request[yarn_type_of(settings, devices.kind)] = static_cast<std::int64_t>(devices.count);
  }
  for (const std::string& key : settings.keys_under(prefix_of(owner))) {
    check_key(settings, owner, key);
    const std::string type = type_in(key, owner);
    request.try_emplace(type, amount_at(settings, key, units_of(type)));
  }
  return request;
}

}  // namespace accelsched::io::spark
