#pragma once

// The written form of resources, requests, gangs and nodes.

#include <accelsched/cluster/node.hpp>
#include <accelsched/placement/gang.hpp>

#include "fields.hpp"

namespace accelsched::io::log {

void describe(Fields& field, ResourceVector& it);
void describe(Fields& field, Request& it);
void describe(Fields& field, Gang& it);
void describe(Fields& field, DeviceGrant& it);
/// Without its node.
void describe(Fields& field, Placement& it);
/// Without its name.
void describe(Fields& field, NodeSpec& it);

/// A quota or a sample: an object of amounts in which `gpus` means `gpu`. What that cannot say is a
/// list of names and amounts.
template <>
struct Form<std::vector<Resource>> {
  static void read(const Json& json, std::vector<Resource>& all, const Names& names);
  static Json write(std::vector<Resource>& all, const Names& names);
};

}  // namespace accelsched::io::log
