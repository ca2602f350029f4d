#include <random>

#include "fake_plane.hpp"
#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

/// Random arrivals, ends, cordons, failed calls and kills. With `has_strangers`, other schedulers
/// and lost nodes can also spoil a plan.
class KubeStorm {
 public:
  KubeStorm(unsigned seed, bool has_strangers) : random_(seed), has_strangers_(has_strangers) {
    for (int at = 0; at < 4; ++at) plane.add_node(node_name(at), 8);
    plane.interfere = [this](const kube::Call& /*call*/) {
      return std::array{200, 200, 200, 200, 200, 409, 429, 0}.at(
          static_cast<std::size_t>(below(8)));
    };
  }

  void play_round() {
    const std::string node = node_name(below(4));
    const std::string name = "w" + std::to_string(++count_) + '-';
    switch (below(14)) {
      case 0:
      case 1:
        plane.add_gang(name, 1 + below(3), 1 << below(4), {{"spec", {{"priority", below(3)}}}});
        break;
      case 2: end_a_gang(); break;
      case 3: plane.finish_deleting(); break;
      case 4: plane.restart(); break;
      case 5: plane.add_node(node, 8, {{"spec", {{"unschedulable", below(3) == 0}}}}); break;
      case 6:
        if (has_strangers_) spoil(node, "stranger-" + name);
        break;
      default: break;
    }
    plane.is_binding = below(3) != 0;
    plane.step(static_cast<std::size_t>(below(5)));
  }

  /// Ends the faults, and gives every timeout its time.
  void calm_down() {
    plane.interfere = [](const kube::Call& /*call*/) { return 200; };
    plane.is_binding = true;
    for (int at = 0; at < 4; ++at)
      plane.add_node(node_name(at), 8, {{"spec", {{"unschedulable", false}}}});
    for (int round = 0; round < 10; ++round) {
      plane.finish_deleting();
      plane.run_for(std::chrono::seconds{3});
    }
  }

  /// The names of the pods, by group.
  std::map<std::string, std::vector<std::string>> gangs() {
    std::map<std::string, std::vector<std::string>> found;
    for (const auto& [name, pod] : plane.all(kube::Kind::pods))
      found[name.substr(0, name.rfind('-'))].push_back(name);
    return found;
  }

  FakePlane plane{{.scheduler = {.preemption = {.for_priority = true}},
                   .bind_timeout = std::chrono::seconds{12}}};

 private:
  static std::string node_name(int number) { return "n" + std::to_string(number); }
  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  void end_a_gang() {
    const auto all = gangs();
    if (all.empty()) return;
    for (const std::string& name :
         std::next(all.begin(), below(static_cast<int>(all.size())))->second)
      plane.erase(kube::Kind::pods, name);
  }

  void spoil(const std::string& node, const std::string& name) {
    if (!plane.all(kube::Kind::nodes).contains(node)) return;
    if (below(3) == 0) return plane.erase(kube::Kind::nodes, node);
    if (plane.free_gpus_on(node) > 0)
      plane.add(gated_pod(name, 1, {{"spec", {{"schedulingGates", nullptr}, {"nodeName", node}}}}));
  }

  std::mt19937 random_;
  bool has_strangers_;
  int count_ = 0;
};

}  // namespace

TEST_CASE("Kubernetes: after a storm every gang is whole, and only ours were ever stopped") {
  const unsigned seed = GENERATE(range(0U, 24U), 254U, 802U, 1847U, 1963U, 2048U);
  CAPTURE(seed);
  const bool has_strangers = seed % 2 == 1;
  KubeStorm storm{seed, has_strangers};
  for (int round = 0; round < 120; ++round) storm.play_round();
  storm.calm_down();

  FakePlane& plane = storm.plane;
  for (const auto& [gang, pods] : storm.gangs()) {
    CAPTURE(gang);
    if (gang.starts_with("stranger")) continue;
    std::size_t bound = 0;
    for (const std::string& name : pods) {
      bound += plane.node_of(name).empty() ? 0U : 1U;
      if (!has_strangers) CHECK(plane.is_gated(name) == plane.node_of(name).empty());
    }
    const std::string& size =
        kube::text_at(plane.pod(pods[0]), "metadata", "labels", "accelsched/group-size");
    CHECK((bound == 0 || std::to_string(bound) == size));
  }
  for (const auto* names : {&plane.evicted, &plane.deleted})
    CHECK(std::ranges::none_of(*names,
                               [](const std::string& it) { return it.starts_with("stranger"); }));
}

}  // namespace accelsched::testing
