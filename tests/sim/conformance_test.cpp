#include <accelsched/sim/conformance.hpp>

#include <accelsched/sim/policies.hpp>
#include <accelsched/sim/random.hpp>

#include "support/catch.hpp"

namespace accelsched::sim {
namespace {

constexpr ConformanceOptions quick{.requests = 600};

/// Changes its mind every hundred requests.
struct Fickle {
  bool reports_epochs = false;
  std::uint64_t seen = 0;

  void observe(const Request& /*request*/, const Census& /*census*/) { ++seen; }
  [[nodiscard]] std::uint64_t epoch() const { return reports_epochs ? seen / 100 : 0; }
  [[nodiscard]] Score score(const Candidate& candidate) const {
    return (seen / 100 % 2 == 0 ? 1 : -1) * candidate.cpus_left().units();
  }
};

}  // namespace

TEST_CASE("The built-in policies conform") {
  const std::string name = GENERATE(from_range(policy_names()));
  const Conformance found =
      check_policy(make_policy(name, synthetic_workload({.nodes = 20})), quick);
  CAPTURE(name, found.problems);
  CHECK(found.passed());
  CHECK(found.deterministic);
  CHECK(found.safe_to_index == (name != "random"));
}

TEST_CASE("A policy that learns without reporting epochs is not safe to index") {
  const Conformance found = check_policy(Fickle{.reports_epochs = false}, quick);
  CHECK(found.deterministic);
  CHECK_FALSE(found.safe_to_index);
  CHECK_THAT(found.problems.at(0), mentions("Change epoch()"));
  CHECK(check_policy(Fickle{.reports_epochs = true}, quick).safe_to_index);
}

TEST_CASE("A policy whose copies share state is not deterministic") {
  struct Shared {
    Random* random;
    [[nodiscard]] Score score(const Candidate& /*candidate*/) const {
      return static_cast<Score>(random->below(1000));
    }
  };
  Random random{1};
  const Conformance found = check_policy(Shared{&random}, quick);
  CHECK_FALSE(found.deterministic);
  CHECK_THAT(found.problems.at(0), mentions("not deterministic"));
}

TEST_CASE("A policy that throws on a node without devices is reported") {
  struct AssumesGpus {
    static Score score(const Candidate& candidate) {
      return candidate.hardware().group_of(0).memory.units();
    }
  };
  CHECK_THAT(check_policy(AssumesGpus{}, quick).problems.at(0),
             mentions("the node has no device 0"));
}

}  // namespace accelsched::sim
