#pragma once

// The settings by which Spark asks YARN for resources.

#include <accelsched/io/yarn.hpp>
#include <accelsched/resource/request.hpp>

#include "settings.hpp"

namespace accelsched::io::spark {

/// YARN's name for a kind of device.
std::string yarn_type_of(const Settings& settings, const std::string& kind);

/// Throws for a `spark.yarn.OWNER.resource.` key that Spark refuses.
void check_yarn_keys(const Settings& settings);

/// The container and the raw requests of `owner`, which is `executor`, `driver` or `am`, before
/// YARN has normalised them.
YarnResources yarn_resources_of(const Request& container, const std::string& owner,
                                const Settings& settings, const YarnConf& yarn);

}  // namespace accelsched::io::spark
