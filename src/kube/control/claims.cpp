#include "claims.hpp"

#include <algorithm>

namespace accelsched::kube {
namespace {

[[noreturn]] void cannot_judge(const Claim& claim, const std::string& cause) {
  throw InvalidInput("cannot judge claim " + claim.name + ", which " + cause +
                     "; remove the gate to leave the pod to kube-scheduler");
}

/// The product that a class's selectors and a request's come to; empty if any GPU will do.
const std::string& model_of(const Claim& claim, const Selection& wide, const Selection& narrow) {
  for (const Selection* each : {&wide, &narrow}) {
    if (!each->not_understood.empty()) cannot_judge(claim, "selects by " + each->not_understood);
  }
  const auto differ = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  if (wide.driver.empty() && narrow.driver.empty()) cannot_judge(claim, "names no driver");
  if (differ(wide.driver, narrow.driver)) cannot_judge(claim, "names two drivers");
  if (differ(wide.model, narrow.model)) cannot_judge(claim, "names two products");
  return wide.model.empty() ? narrow.model : wide.model;
}

void add_needs(const std::string& key, const Claim& claim, const Mirror& mirror,
               ClaimNeeds& needs) {
  std::size_t for_others = 0;
  for (const ClaimRequest& request : claim.requests) {
    if (request.device_class.empty()) cannot_judge(claim, "has " + claim.complication);
    const DeviceClass* kind = Mirror::find(mirror.device_classes, request.device_class);
    if (kind == nullptr) {
      needs.delay = "there is no DeviceClass " + request.device_class;
      return;
    }
    const Selection& wide = kind->selection;
    const Selection& narrow = request.selection;
    const std::string& driver = wide.driver.empty() ? narrow.driver : wide.driver;
    if (!driver.empty() && driver != mirror.dra_driver) {
      ++for_others;
      continue;
    }
    const std::string& model = model_of(claim, wide, narrow);
    if (!needs.counts.empty() && model != needs.model)
      cannot_judge(claim, "asks for other GPUs than the pod's other requests");
    needs.model = model;
    needs.counts[key] += request.count;
  }
  if (!needs.counts.contains(key)) return;
  if (for_others != 0) cannot_judge(claim, "is also for another driver's devices");
  if (!claim.complication.empty()) cannot_judge(claim, "has " + claim.complication);
  if (mirror.claimants.at(key).size() > 1) cannot_judge(claim, "is shared by several pods");
}

/// The driver gets the settings of the classes, and then those of the claim.
Json config_of(const Claim& claim, const Mirror& mirror) {
  Json config = Json::array();
  for (const ClaimRequest& request : claim.requests) {
    const DeviceClass* kind = Mirror::find(mirror.device_classes, request.device_class);
    if (kind == nullptr) continue;
    for (const Json& entry : kind->config)
      config.push_back({{"source", "FromClass"},
                        {"requests", Json::array({request.name})},
                        {"opaque", at(entry, "opaque")}});
  }
  for (const Json& entry : claim.config) {
    config.push_back(entry);
    config.back()["source"] = "FromClaim";
  }
  return config;
}

}  // namespace

std::size_t ClaimNeeds::gpus() const {
  std::size_t sum = 0;
  for (const auto& entry : counts) sum += entry.second;
  return sum;
}

ClaimNeeds needs_of_claims(const Pod& pod, const Mirror& mirror) {
  ClaimNeeds needs;
  for (const std::string& key : std::set<std::string>{pod.claims.begin(), pod.claims.end()}) {
    const Claim* claim = Mirror::find(mirror.claims, key);
    if (claim == nullptr || claim->is_deleting) {
      needs.delay =
          key.empty() ? "its claim has yet to be made" : "there is no ResourceClaim " + key;
    } else if (is_own_claim(*claim, pod.uid)) {
      needs.delay = "its claim has devices from an earlier plan";
    } else if (!claim->is_allocated) {
      add_needs(key, *claim, mirror, needs);
    } else if (!claim->node.empty()) {
      needs.nodes.push_back(claim->node);
    }
  }
  if (!needs.counts.empty() && pod.gpus != 0)
    throw InvalidInput("it asks for GPUs both by a claim and as nvidia.com/gpu");
  return needs;
}

bool is_own_claim(const Claim& claim, const std::string& uid) {
  return !claim.devices.empty() && claim.users.size() == 1 && claim.users.front() == uid;
}

void allocate(const Claim& claim, const Pod& pod, const std::string& node,
              const std::vector<std::string>& devices, const Mirror& mirror, Writer& writer) {
  // Without the finalizer, Kubernetes would not free the devices when the pod ends.
  const Json finalizer = "resource.kubernetes.io/delete-protection";
  if (std::find(claim.finalizers.begin(), claim.finalizers.end(), finalizer) ==
      claim.finalizers.end()) {
    Json finalizers = claim.finalizers;
    finalizers.push_back(finalizer);
    return writer.patch(claim, "", {{"metadata", {{"finalizers", finalizers}}}});
  }
  Json results = Json::array();
  for (const ClaimRequest& request : claim.requests) {
    for (std::size_t given = 0; given < request.count && results.size() < devices.size(); ++given) {
      const std::string& address = devices[results.size()];
      const std::size_t slash = address.rfind('/');
      results.push_back({{"request", request.name},
                         {"driver", mirror.dra_driver},
                         {"pool", address.substr(0, slash)},
                         {"device", address.substr(slash + 1)}});
    }
  }
  const Json allocation{{"devices", {{"results", results}, {"config", config_of(claim, mirror)}}},
                        {"nodeSelector", {{"nodeSelectorTerms", Json::array({term_for(node)})}}}};
  const Json user{{"resource", "pods"}, {"name", pod.name}, {"uid", pod.uid}};
  writer.patch(claim, "/status",
               {{"status", {{"allocation", allocation}, {"reservedFor", Json::array({user})}}}});
}

void deallocate(const Claim& claim, Writer& writer) {
  writer.patch(
      claim, "/status",
      {{"status", {{"allocation", nullptr}, {"reservedFor", nullptr}, {"devices", nullptr}}}});
}

}  // namespace accelsched::kube
