#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kube/control/controller.hpp"

namespace accelsched::testing {

/// A gated pod that asks for whole GPUs. `more` is merged into it.
kube::Json gated_pod(const std::string& name, int gpu_count,
                     const kube::Json& more = kube::Json::object());

/// For `more`: the labels of a member of a group.
kube::Json in_group(const std::string& name, int size);

/// An API server and a kube-scheduler in memory, with a controller on them.
class FakePlane : public kube::Api {
 public:
  using Json = kube::Json;

  explicit FakePlane(kube::Settings given = {});

  void add_node(const std::string& name, int gpu_count, const Json& more = Json::object());
  /// Makes the object, or merges this into the one of that name.
  void put(kube::Kind kind, const Json& object);
  void add(const Json& pod) { put(kube::Kind::pods, pod); }
  void add_gang(const std::string& name, int size, int gpu_count,
                const Json& more = Json::object());
  void set_phase(const std::string& pod, const std::string& phase);
  void erase(kube::Kind kind, const std::string& name);
  /// Removes the pods that are being deleted, as their kubelets would.
  void finish_deleting();

  /// One round of the controller, after which some of its calls are answered.
  void step(std::size_t calls = SIZE_MAX);
  void run_for(Duration time);
  /// The controller is killed, and a new one reads everything afresh.
  void restart();

  [[nodiscard]] const std::map<std::string, Json>& all(kube::Kind kind) { return objects_[kind]; }
  [[nodiscard]] const Json& pod(const std::string& name) { return all(kube::Kind::pods).at(name); }
  /// Empty if it is not bound.
  std::string node_of(const std::string& name) {
    return kube::text_at(pod(name), "spec", "nodeName");
  }
  bool is_gated(const std::string& name) { return pod(name)["spec"].contains("schedulingGates"); }
  bool is_deleting(const std::string& name) {
    return pod(name)["metadata"].contains("deletionTimestamp");
  }
  /// The messages of the pod's Events.
  std::string events_of(const std::string& name);
  /// What the pods that are bound to it leave.
  int free_gpus_on(const std::string& node);

  void send(kube::Call call, Done done) override {
    calls_.emplace_back(std::move(call), std::move(done));
  }

  /// Gives the status with which a call fails, or 200.
  std::function<long(const kube::Call&)> interfere = [](const kube::Call& /*call*/) { return 200; };
  bool is_binding = true;
  /// The pods that were evicted, and those that were deleted outright.
  std::vector<std::string> evicted;
  std::vector<std::string> deleted;

 private:
  long serve(const kube::Call& call);
  void bind();

  kube::Settings settings_;
  std::map<kube::Kind, std::map<std::string, Json>> objects_;
  /// By the Event's name.
  std::map<std::string, Json> events_;
  std::deque<std::pair<kube::Call, Done>> calls_;
  std::unique_ptr<kube::Mirror> mirror_;
  std::unique_ptr<kube::Controller> controller_;
  int version_ = 0;
  Time now_{std::chrono::hours{1}};
};

}  // namespace accelsched::testing
