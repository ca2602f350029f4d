#include "fake_plane.hpp"

namespace accelsched::testing {

using kube::at;
using kube::Json;
using kube::Kind;
using kube::text_at;

namespace {

int gpus_of_pod(const Json& pod) {
  return std::stoi(
      text_at(pod["spec"]["containers"][0], "resources", "requests", "nvidia.com/gpu"));
}

Json named(const std::string& name, const Json& more) {
  Json object = more;
  object["metadata"]["name"] = name;
  return object;
}

}  // namespace

Json gated_pod(const std::string& name, int gpu_count, const Json& more) {
  Json pod = named(
      name,
      R"({"spec": {"schedulingGates": [{"name": "accelsched/gate"}], "containers": [{}]}})"_json);
  pod["spec"]["containers"][0]["resources"]["requests"] = {
      {"cpu", "1"}, {"nvidia.com/gpu", std::to_string(gpu_count)}};
  pod.merge_patch(more);
  return pod;
}

Json in_group(const std::string& name, int size) {
  return {{"metadata",
           {{"labels",
             {{"accelsched/group", name}, {"accelsched/group-size", std::to_string(size)}}}}}};
}

FakePlane::FakePlane(kube::Settings given) : settings_(std::move(given)) { restart(); }

void FakePlane::add_node(const std::string& name, int gpu_count, const Json& more) {
  Json node = named(name, more);
  node["status"]["allocatable"] = {
      {"cpu", "64"}, {"pods", "110"}, {"nvidia.com/gpu", std::to_string(gpu_count)}};
  put(Kind::nodes, node);
}

void FakePlane::put(Kind kind, const Json& object) {
  Json& stored = objects_[kind][text_at(object, "metadata", "name")];
  const bool is_new = stored.is_null();
  stored.merge_patch(object);
  Json& metadata = stored["metadata"];
  metadata["resourceVersion"] = std::to_string(++version_);
  if (is_new) metadata["uid"] = "uid-" + std::to_string(version_);
  if (kind != Kind::nodes && kind != Kind::slices && kind != Kind::device_classes)
    metadata["namespace"] = "ns";
  mirror_->apply(kind, key_of(kind, stored), &stored);
}

void FakePlane::add_gang(const std::string& name, int size, int gpu_count, const Json& more) {
  Json member = in_group(name, size);
  member.merge_patch(more);
  for (int index = 0; index < size; ++index)
    add(gated_pod(name + std::to_string(index), gpu_count, member));
}

void FakePlane::set_phase(const std::string& pod, const std::string& phase) {
  add(named(pod, {{"status", {{"phase", phase}}}}));
}

void FakePlane::erase(Kind kind, const std::string& name) {
  mirror_->apply(kind, key_of(kind, objects_[kind].extract(name).mapped()), nullptr);
}

void FakePlane::finish_deleting() {
  for (const auto& entry : std::map{all(Kind::pods)}) {
    if (is_deleting(entry.first)) erase(Kind::pods, entry.first);
  }
}

void FakePlane::step(std::size_t calls) {
  controller_->step(now_ += std::chrono::milliseconds{250});
  for (; calls > 0 && !calls_.empty(); --calls, calls_.pop_front())
    calls_.front().second({serve(calls_.front().first), R"({"message": "no"})"});
  if (is_binding) bind();
}

void FakePlane::run_for(Duration time) {
  for (const Time end = now_ + time; now_ < end;) step();
}

void FakePlane::restart() {
  calls_.clear();
  controller_.reset();
  mirror_ = std::make_unique<kube::Mirror>(settings_.dra_driver);
  controller_ = std::make_unique<kube::Controller>(*this, *mirror_, settings_);
  for (const auto& [kind, objects] : objects_) {
    for (const auto& entry : objects)
      mirror_->apply(kind, key_of(kind, entry.second), &entry.second);
  }
}

std::string FakePlane::events_of(const std::string& name) {
  std::string text;
  for (const auto& entry : events_) {
    if (text_at(entry.second, "involvedObject", "name") == name)
      text += text_at(entry.second, "message") + '\n';
  }
  return text;
}

int FakePlane::free_gpus_on(const std::string& node) {
  int count =
      std::stoi(text_at(all(Kind::nodes).at(node), "status", "allocatable", "nvidia.com/gpu"));
  for (const auto& [name, each] : all(Kind::pods)) {
    const std::string& phase = text_at(each, "status", "phase");
    if (text_at(each, "spec", "nodeName") == node && phase != "Succeeded" && phase != "Failed")
      count -= gpus_of_pod(each);
  }
  return count;
}

long FakePlane::serve(const kube::Call& call) {
  if (const long status = interfere(call); status != 200) return status;
  const Json body = Json::parse(call.body);
  const std::string rest = call.path.substr(call.path.find("/ns/") + 4);
  const std::size_t from = rest.find('/') + 1;
  const std::string name = rest.substr(from, rest.find('/', from) - from);
  if (rest.starts_with("events")) {
    events_[name] = body;
    return 200;
  }
  const Kind kind = rest.starts_with("pods") ? Kind::pods : Kind::claims;
  if (!all(kind).contains(name)) return 404;
  const Json& metadata = at(all(kind).at(name), "metadata");
  if (call.method == "PATCH") {
    if (at(body, "metadata", "resourceVersion") != at(metadata, "resourceVersion")) return 409;
    put(kind, named(name, body));
    return 200;
  }
  if (at(call.method == "POST" ? at(body, "deleteOptions") : body, "preconditions", "uid") !=
      at(metadata, "uid"))
    return 409;
  (call.method == "POST" ? evicted : deleted).push_back(name);
  node_of(name).empty() ? erase(kind, name)
                        : add(named(name, {{"metadata", {{"deletionTimestamp", "now"}}}}));
  return 200;
}

void FakePlane::bind() {
  for (const auto& [name, each] : all(Kind::pods)) {
    const Json& terms = at(each, "spec", "affinity", "nodeAffinity",
                           "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms");
    if (is_gated(name) || !node_of(name).empty() || terms.empty()) continue;
    const std::string node = terms[0]["matchFields"].back()["values"][0];
    if (all(Kind::nodes).contains(node) && free_gpus_on(node) >= gpus_of_pod(each)) {
      add(named(name, {{"spec", {{"nodeName", node}}}, {"status", {{"phase", "Running"}}}}));
    } else if (at(each, "status", "conditions").empty()) {
      add(named(
          name,
          R"({"status": {"conditions": [{"reason": "Unschedulable", "message": "no room"}]}})"_json));
    }
  }
}

}  // namespace accelsched::testing
