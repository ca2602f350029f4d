#include <set>

#include "fake_plane.hpp"
#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;
using kube::Json;
using kube::Kind;
using Names = std::vector<std::string>;

const kube::Settings preempting{.scheduler = {.preemption = {.for_priority = true}}};
const Json urgent = R"({"spec": {"priority": 10}})"_json;

Json stranger(const std::string& name, int gpu_count, const std::string& node) {
  return gated_pod(name, gpu_count, {{"spec", {{"schedulingGates", nullptr}, {"nodeName", node}}}});
}

Json annotated(const Json& notes) { return {{"metadata", {{"annotations", notes}}}}; }

Names sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

void add_nodes(FakePlane& plane, int count) {
  for (int at = 0; at < count; ++at) plane.add_node("n" + std::to_string(at), 8);
}

}  // namespace

TEST_CASE("Kubernetes: a pod counts its sidecars, its largest init container and its overhead") {
  const kube::Pod pod = kube::read_pod(R"({"spec": {
    "initContainers": [{"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}},
                       {"resources": {"requests": {"cpu": "6", "memory": "1Gi"}}}],
    "containers": [{"resources": {"requests": {"cpu": "2", "memory": "4Gi", "nvidia.com/gpu": "2"}}}],
    "overhead": {"cpu": "250m"}}})"_json);
  CHECK(pod.resources == ResourceVector{cpus(7.25), memory(5_GiB), resource("pods", 1)});
  CHECK(pod.gpus == 2);
}

TEST_CASE("Kubernetes: a gang waits for all its pods and for a stranger's GPU, and says so") {
  FakePlane plane;
  add_nodes(plane, 2);
  plane.add(stranger("other", 1, "n0"));
  plane.add(gated_pod("a", 8, in_group("pair", 2)));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("a"), mentions("its group has 1 of its 2 pods"));
  plane.add(gated_pod("b", 8, in_group("pair", 2)));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("a"), mentions("room for 1 of 2"));
  CHECK(plane.is_gated("a"));
  plane.set_phase("other", "Succeeded");
  plane.run_for(2s);
  CHECK(sorted({plane.node_of("a"), plane.node_of("b")}) == Names{"n0", "n1"});
}

TEST_CASE("Kubernetes: other schedulers' group labels make a gang too") {
  FakePlane plane;
  add_nodes(plane, 1);
  plane.put(Kind::pod_groups, R"({"metadata": {"name": "g"}, "spec": {"minMember": 2}})"_json);
  const Json marks = GENERATE(
      R"({"labels": {"scheduling.x-k8s.io/pod-group": "g"}})"_json,
      R"({"labels": {"kueue.x-k8s.io/pod-group-name": "g"}, "annotations": {"kueue.x-k8s.io/pod-group-total-count": "2"}})"_json);
  plane.add(gated_pod("a", 1, {{"metadata", marks}}));
  plane.run_for(2s);
  CHECK(plane.is_gated("a"));
  plane.add(gated_pod("b", 1, {{"metadata", marks}}));
  plane.run_for(2s);
  CHECK(plane.node_of("a") == "n0");
}

TEST_CASE("Kubernetes: a malformed pod gets an Event, and holds nobody up") {
  FakePlane plane;
  add_nodes(plane, 1);
  const auto [notes, words] = GENERATE(table<Json, std::string>(
      {{{{"accelsched/group-size", "many"}}, "accelsched/group-size is 'many'"},
       {{{"accelsched/limit", "soon"}}, "not a time such as 90m"},
       {{{"accelsched/required-topology", "rak"}}, "'rak' is not one of the network levels"},
       {{{"accelsched/queue", "a//b"}}, "a//b"}}));
  plane.add(gated_pod("bad", 1, annotated(notes)));
  plane.add(gated_pod("good", 1));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("bad"), mentions(words));
  CHECK(plane.is_gated("bad"));
  CHECK(plane.node_of("good") == "n0");
}

TEST_CASE(
    "Kubernetes: taints, affinity and NVIDIA's labels narrow the nodes, and each term gets the "
    "pin") {
  FakePlane plane;
  plane.add_node(
      "tainted", 8,
      R"({"metadata": {"labels": {"tier": "3"}}, "spec": {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}]}})"_json);
  plane.add_node(
      "h100", 8,
      R"({"metadata": {"labels": {"nvidia.com/gpu.product": "H100", "nvidia.com/gpu.memory": "81559"}}})"_json);
  plane.add_node("plain", 1);
  Json choosy =
      R"({"spec": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
    {"matchExpressions": [{"key": "none", "operator": "Exists"}]},
    {"matchExpressions": [{"key": "tier", "operator": "Gt", "values": ["2"]}]}]}}}}})"_json;
  plane.add(gated_pod("intolerant", 1, choosy));
  choosy["spec"]["tolerations"] = R"([{"key": "team", "value": "a"}])"_json;
  plane.add(gated_pod("tolerant", 1, choosy));
  plane.add(gated_pod("large", 1, annotated({{"accelsched/min-gpu-memory", "70Gi"}})));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("intolerant"), mentions("with the taint team=a:NoSchedule"));
  CHECK(plane.node_of("tolerant") == "tainted");
  CHECK(plane.node_of("large") == "h100");
  for (const Json& term :
       kube::at(plane.pod("tolerant"), "spec", "affinity", "nodeAffinity",
                "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"))
    CHECK(term.size() == 2);
}

TEST_CASE("Kubernetes: a gang stays in an NVLink domain, and a replacement waits for that one") {
  FakePlane plane;
  for (const std::string name : {"a0", "b0", "b1"})
    plane.add_node(name, 8,
                   {{"metadata", {{"labels", {{"nvidia.com/gpu.clique", name.substr(0, 1)}}}}}});
  Json member = annotated({{"accelsched/required-topology", "nvlink"}});
  plane.add_gang("g", 2, 8, member);
  plane.run_for(2s);
  const std::string node = plane.node_of("g1");
  CHECK(sorted({plane.node_of("g0"), node}) == Names{"b0", "b1"});
  plane.set_phase("g1", "Failed");
  plane.add(stranger("other", 1, node));
  member.merge_patch(in_group("g", 2));
  plane.add(gated_pod("again", 8, member));
  plane.run_for(2s);
  CHECK(plane.is_gated("again"));
  plane.erase(Kind::pods, "other");
  plane.run_for(2s);
  CHECK(plane.node_of("again") == node);
}

TEST_CASE("Kubernetes: wherever the controller is killed, its successor finishes the gang") {
  FakePlane plane;
  add_nodes(plane, 3);
  plane.add_gang("g", 3, 8);
  for (int calls = GENERATE(range(0, 8)); calls > 0; --calls) plane.step(1);
  plane.add(gated_pod("rival", 8));
  plane.restart();
  plane.run_for(3s);
  const bool has_gang_won = plane.is_gated("rival");
  for (const char* name : {"g0", "g1", "g2"}) {
    CHECK(plane.node_of(name).empty() != has_gang_won);
    if (!has_gang_won) CHECK(kube::at(plane.pod(name), "status", "nominatedNodeName").is_null());
  }
}

TEST_CASE(
    "Kubernetes: a plan is given up at no cost if a stranger comes before any gate is lifted") {
  FakePlane plane;
  add_nodes(plane, 2);
  plane.add_gang("g", 2, 8);
  plane.step();
  plane.add(stranger("other", 1, "n0"));
  plane.run_for(2s);
  CHECK(plane.is_gated("g0"));
  CHECK(plane.is_gated("g1"));
  CHECK(kube::at(plane.pod("g0"), "status", "nominatedNodeName").is_null());
}

TEST_CASE(
    "Kubernetes: a part-bound gang is deleted after the timeout, and a bare lone pod is not") {
  FakePlane plane;
  add_nodes(plane, 3);
  plane.is_binding = false;
  plane.add_gang("g", 2, 8);
  plane.add(gated_pod("lone", 8));
  plane.run_for(2s);
  for (const std::string name : {"g1", "lone"})
    plane.add(stranger("before-" + name, 1,
                       plane.pod(name)["metadata"]["annotations"]["accelsched/node"]));
  plane.is_binding = true;
  plane.run_for(55s);
  CHECK(plane.deleted.empty());
  plane.run_for(10s);
  CHECK(sorted(plane.deleted) == Names{"g0", "g1"});
  CHECK_THAT(plane.events_of("lone"),
             mentions("not bound after 60 s; kube-scheduler says: no room"));
}

TEST_CASE("Kubernetes: nothing is deleted merely because kube-scheduler is down") {
  FakePlane plane;
  add_nodes(plane, 2);
  plane.is_binding = false;
  plane.add_gang("g", 2, 8);
  plane.run_for(70s);
  CHECK(plane.deleted.empty());
  CHECK_THAT(plane.events_of("g0"), mentions("kube-scheduler has not tried it"));
}

TEST_CASE("Kubernetes: preemption takes one gang whole and no more, even through a restart") {
  FakePlane plane{preempting};
  add_nodes(plane, 4);
  plane.add_gang("a", 2, 8);
  plane.add_gang("b", 2, 8);
  plane.run_for(2s);
  plane.add(gated_pod("urgent", 8, urgent));
  for (int calls = GENERATE(range(1, 10)); calls > 0; --calls) plane.step(1);
  plane.restart();
  plane.run_for(3s);
  REQUIRE(plane.evicted.size() == 2);
  CHECK(plane.evicted[0][0] == plane.evicted[1][0]);
  CHECK(plane.is_gated("urgent"));
  plane.finish_deleting();
  plane.run_for(2s);
  CHECK_FALSE(plane.node_of("urgent").empty());
}

TEST_CASE("Kubernetes: nobody is evicted while a protected pod is leaving enough room") {
  FakePlane plane{preempting};
  add_nodes(plane, 2);
  plane.add(gated_pod("protected", 8, annotated({{"accelsched/preemptible", "false"}})));
  plane.add(gated_pod("plain", 8));
  plane.run_for(2s);
  Json leaving = plane.pod("protected");
  leaving["metadata"]["deletionTimestamp"] = "2024-01-01T00:00:00Z";
  plane.add(leaving);
  plane.add(gated_pod("urgent", 8, urgent));
  plane.run_for(3s);
  CHECK(plane.evicted.empty());
  plane.finish_deleting();
  plane.run_for(2s);
  CHECK_FALSE(plane.node_of("urgent").empty());
}

TEST_CASE("Kubernetes: a replacement is preempted with the gang that it joined") {
  FakePlane plane{preempting};
  add_nodes(plane, 2);
  plane.add_gang("g", 2, 8);
  plane.run_for(2s);
  plane.set_phase("g1", "Failed");
  plane.add(gated_pod("g2", 8, in_group("g", 2)));
  plane.run_for(2s);
  plane.add(gated_pod("urgent", 8, urgent));
  plane.run_for(3s);
  CHECK(sorted(plane.evicted) == Names{"g0", "g2"});
}

TEST_CASE("Kubernetes: a gang is not touched until its budget allows all of it to go") {
  FakePlane plane{preempting};
  add_nodes(plane, 2);
  plane.add_gang("g", 2, 8);
  plane.put(
      Kind::budgets,
      R"({"metadata": {"name": "b"}, "spec": {"selector": {}}, "status": {"disruptionsAllowed": 1}})"_json);
  plane.run_for(2s);
  plane.add(gated_pod("urgent", 8, urgent));
  plane.run_for(3s);
  CHECK(plane.evicted.empty());
  plane.put(Kind::budgets,
            R"({"metadata": {"name": "b"}, "status": {"disruptionsAllowed": 2}})"_json);
  plane.run_for(3s);
  CHECK(plane.evicted.size() == 2);
}

TEST_CASE("Kubernetes: only a pod that asks for it runs on trial") {
  FakePlane plane{{.scheduler = {.backfill = Backfill::trial()}}};
  add_nodes(plane, 1);
  for (const Json& pod : {gated_pod("first", 4), gated_pod("blocked", 8), gated_pod("careful", 1),
                          gated_pod("bold", 1, annotated({{"accelsched/trial", "true"}}))}) {
    plane.add(pod);
    plane.run_for(1s);
  }
  CHECK(plane.is_gated("careful"));
  CHECK(kube::text_at(plane.pod("bold"), "metadata", "annotations", "accelsched/on-trial") ==
        "true");
  plane.set_phase("first", "Succeeded");
  plane.run_for(2s);
  CHECK(plane.evicted == Names{"bold"});
}

TEST_CASE("Kubernetes: pods keep their room while their node's GPUs, or the node, come and go") {
  FakePlane plane;
  add_nodes(plane, 1);
  plane.add(gated_pod("running", 6));
  plane.run_for(2s);
  GENERATE(true, false) ? plane.add_node("n0", 0) : plane.erase(Kind::nodes, "n0");
  plane.run_for(1s);
  plane.add_node("n0", 8);
  plane.add(gated_pod("next", 4));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("next"), mentions("at best 2 of 4"));
  CHECK_FALSE(plane.is_deleting("running"));
}

TEST_CASE("Kubernetes: a queue is open only to its namespaces, and a misspelt field is refused") {
  FakePlane plane;
  add_nodes(plane, 1);
  const auto [text, words] = GENERATE(table<std::string, std::string>(
      {{"[{name: team, namespaces: [other]}, {name: team.a}]",
        "queue 'team' is not open to namespace ns"},
       {"[{name: team/a, limit: {nvidia.com/gpu: 1}}]",
        "the limit of queue 'team/a' leaves 1 of 2 gpu"},
       {"[{name: team.a, limits: {}}]", "'limits' is not one of"}}));
  plane.put(Kind::queues,
            {{"metadata", {{"name", "accelsched-queues"}}}, {"data", {{"queues.yaml", text}}}});
  plane.add(gated_pod("pod", 2, annotated({{"accelsched/queue", "team.a"}})));
  plane.run_for(2s);
  CHECK_THAT(plane.events_of("pod"), mentions(words));
}

TEST_CASE("Kubernetes: claims get distinct devices wherever the controller is killed") {
  FakePlane plane;
  plane.add_node("n0", 0);
  plane.put(Kind::slices,
            R"({"metadata": {"name": "s"}, "spec": {"driver": "gpu.nvidia.com", "nodeName": "n0",
    "pool": {"name": "p"}, "devices": [{"name": "0"}, {"name": "1"}]}})"_json);
  plane.put(Kind::device_classes, R"({"metadata": {"name": "gpu"},
    "spec": {"selectors": [{"cel": {"expression": "device.driver == 'gpu.nvidia.com'"}}]}})"_json);
  plane.add(gated_pod("plug-in", 1));
  for (const std::string name : {"a", "b"}) {
    Json claim =
        R"({"spec": {"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu"}}]}}})"_json;
    claim["metadata"]["name"] = name;
    plane.put(Kind::claims, claim);
    Json more = in_group("g", 2);
    more["spec"]["resourceClaims"][0]["resourceClaimName"] = name;
    plane.add(gated_pod(name, 0, more));
  }
  for (int calls = GENERATE(range(0, 11)); calls > 0; --calls) plane.step(1);
  plane.restart();
  plane.run_for(4s);
  std::set<Json> devices;
  for (const auto& [name, claim] : plane.all(Kind::claims)) {
    CHECK(plane.node_of(name) == "n0");
    devices.insert(kube::at(claim, "status", "allocation", "devices", "results"));
  }
  CHECK(devices.size() == 2);
  CHECK(plane.is_gated("plug-in"));
}

}  // namespace accelsched::testing
