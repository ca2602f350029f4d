#pragma once

// The objects of dynamic resource allocation (DRA), as far as whole GPUs need them.

#include <cstdint>
#include <string>
#include <vector>

#include <accelsched/resource/device.hpp>

#include "../json.hpp"

namespace accelsched::kube {

/// What some CEL selectors come to, if they only compare the driver, the type and the product.
struct Selection {
  std::string driver{};
  std::string model{};
  /// The first part of an expression that says anything else.
  std::string not_understood{};

  void add(const Json& selectors);
};

struct DeviceClass {
  Selection selection{};
  Json config{};
};

struct ClaimRequest {
  std::string name{};
  std::string device_class{};
  std::size_t count = 1;
  Selection selection{};
};

struct Claim {
  std::string space{};
  std::string name{};
  std::string version{};
  Json finalizers{};
  std::vector<ClaimRequest> requests{};
  Json config{};
  /// The first thing in it that is beyond whole devices by count; empty if there is none.
  std::string complication{};
  bool is_deleting = false;

  bool is_allocated = false;
  /// The addresses of the GPUs that it has, and their node, if it names one.
  std::vector<std::string> devices{};
  std::string node{};
  /// The uids of the pods that it is reserved for.
  std::vector<std::string> users{};

  [[nodiscard]] std::string path() const {
    return "/apis/resource.k8s.io/v1/namespaces/" + space + "/resourceclaims/" + name;
  }
};

/// Some of a node's GPUs. A device's address is "pool/name".
struct Slice {
  std::string node{};
  std::string pool{};
  std::int64_t generation = 0;
  std::vector<Device> devices{};
};

DeviceClass read_device_class(const Json& object);
/// `driver` is the one whose devices are GPUs.
Claim read_claim(const Json& object, const std::string& driver);
Slice read_slice(const Json& object, const std::string& driver);

/// A selector's term for the node of this name.
Json term_for(const std::string& node);

}  // namespace accelsched::kube
