#include "pod.hpp"

#include <algorithm>
#include <map>

#include <accelsched/io/kubernetes.hpp>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

/// Amounts by the library's names. Sums stop at the largest amount, which no node has.
class Amounts {
 public:
  Amounts() = default;
  explicit Amounts(const Json& list) {
    for (const auto& entry : list.items()) {
      const Resource given = io::parse_kubernetes_resource(entry.key(), text_at(entry.value()));
      amounts_[given.name] = given.amount;
    }
  }

  Amounts& add(const Amounts& other) {
    return combine(other,
                   [](std::int64_t a, std::int64_t b) { return a + std::min(b, INT64_MAX - a); });
  }
  Amounts& raise_to(const Amounts& other) {
    return combine(other, [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
  }
  Amounts& replace_with(const Amounts& other) {
    return combine(other, [](std::int64_t /*old*/, std::int64_t b) { return b; });
  }

  void enter_in(Pod& pod) const {
    for (const auto& [name, amount] : amounts_) {
      if (name == gpu_kind) {
        pod.gpus = static_cast<std::size_t>(amount.units() / Quantity::units_per_whole);
      } else if (amount.units() != 0) {
        pod.resources.set({name, amount});
      }
    }
  }

 private:
  template <class Operation>
  Amounts& combine(const Amounts& other, Operation operation) {
    for (const auto& [name, amount] : other.amounts_)
      amounts_[name] =
          Amount::from_units(operation(amounts_[name].units(), amount.units()), amount.unit());
    return *this;
  }

  std::map<std::string, Amount> amounts_;
};

/// While a container is resized, it takes the larger of what it wants and what it has.
Amounts taken_by(const Json& container, const Json& statuses) {
  Amounts amounts{at(container, "resources", "requests")};
  for (const Json& status : statuses) {
    if (text_at(status, "name") != text_at(container, "name")) continue;
    amounts.raise_to(Amounts{at(status, "resources", "requests")})
        .raise_to(Amounts{at(status, "allocatedResources")});
  }
  return amounts;
}

/// Init containers run one at a time, each beside the sidecars before it. Sidecars run on with the
/// main containers.
void read_requests(const Json& spec, const Json& status, Pod& pod) {
  Amounts lasting;
  Amounts peak;
  for (const Json& container : at(spec, "initContainers")) {
    Amounts own = taken_by(container, at(status, "initContainerStatuses"));
    text_at(container, "restartPolicy") == "Always" ? lasting.add(own)
                                                    : peak.raise_to(own.add(lasting));
  }
  for (const Json& container : at(spec, "containers"))
    lasting.add(taken_by(container, at(status, "containerStatuses")));
  lasting.raise_to(peak)
      .replace_with(Amounts{at(spec, "resources", "requests")})
      .add(Amounts{at(spec, "overhead")})
      .enter_in(pod);
}

void read_claim_names(const Json& spec, const Json& status, Pod& pod) {
  for (const Json& claim : at(spec, "resourceClaims")) {
    std::string name = text_at(claim, "resourceClaimName");
    bool is_needed = true;
    for (const Json& made : at(status, "resourceClaimStatuses")) {
      if (text_at(made, "name") != text_at(claim, "name")) continue;
      name = text_at(made, "resourceClaimName");
      is_needed = !name.empty();
    }
    if (is_needed) pod.claims.push_back(name.empty() ? "" : pod.space + '/' + name);
  }
}

void read_state(const Json& spec, const Json& status, Pod& pod) {
  for (const Json& gate : at(spec, "schedulingGates")) {
    text_at(gate, "name") == gate_name ? static_cast<void>(pod.is_gated = true)
                                       : static_cast<void>(pod.other_gate = text_at(gate, "name"));
  }
  for (const Json& condition : at(status, "conditions")) {
    if (text_at(condition, "reason") == "Unschedulable" && pod.node.empty())
      pod.unschedulable = "kube-scheduler says: " + text_at(condition, "message");
  }
  pod.started = time_in(text_at(status, "startTime"));
  const std::string& phase = text_at(status, "phase");
  pod.is_running = phase == "Running";
  pod.has_succeeded = phase == "Succeeded";
  pod.is_over = pod.has_succeeded || phase == "Failed";
}

}  // namespace

Pod read_pod(const Json& object) {
  const Json& metadata = at(object, "metadata");
  const Json& spec = at(object, "spec");
  const Json& status = at(object, "status");
  Pod pod{.uid = text_at(metadata, "uid"),
          .space = text_at(metadata, "namespace"),
          .name = text_at(metadata, "name"),
          .version = text_at(metadata, "resourceVersion"),
          .resources = {resource("pods", 1)},
          .node = text_at(spec, "nodeName"),
          .is_deleting = metadata.contains("deletionTimestamp")};
  read_state(spec, status, pod);
  read_claim_names(spec, status, pod);
  if (const Json& notes = at(metadata, "annotations"); text_at(notes, note::uid) == pod.uid) {
    pod.run = text_at(notes, note::run);
    pod.planned_node = text_at(notes, note::node);
    pod.stopping = text_at(notes, note::stopping);
  }
  const auto noting_faults = [&](auto read) {
    try {
      read();
    } catch (const InvalidInput& error) {
      pod.fault = error.what();
    }
  };
  if (!pod.is_over) noting_faults([&] { read_requests(spec, status, pod); });
  if (!pod.is_gated && pod.run.empty()) return pod;
  Wishes wishes;
  noting_faults([&] { read_wishes(object, wishes); });
  pod.wishes = std::make_shared<const Wishes>(std::move(wishes));
  return pod;
}

}  // namespace accelsched::kube
