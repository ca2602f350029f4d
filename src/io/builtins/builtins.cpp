#include "builtins.hpp"

#include <array>

#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/placement/policies/dot_product.hpp>
#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/placement/policies/lookahead.hpp>
#include <accelsched/placement/policies/random_fit.hpp>
#include <accelsched/placement/policies/spread.hpp>
#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/orders.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>

#include "../text.hpp"

namespace accelsched::io::builtins {
namespace {

template <class Signature>
struct Maker {
  std::string_view name;
  Signature* make;
};

template <class Signature, std::size_t Count>
std::vector<std::string> names_of(const std::array<Maker<Signature>, Count>& makers) {
  std::vector<std::string> names;
  names.reserve(Count);
  for (const Maker<Signature>& maker : makers) names.emplace_back(maker.name);
  return names;
}

/// `before_list` is the part of the message between the unknown name and the known ones.
template <class Signature, std::size_t Count>
Signature* find(const std::array<Maker<Signature>, Count>& makers, std::string_view name,
                const std::string& what, const char* before_list = "there are") {
  for (const Maker<Signature>& maker : makers) {
    if (maker.name == name) return maker.make;
  }
  throw InvalidInput("there is no " + what + " '" + std::string(name) + "'; " + before_list + ' ' +
                     joined(names_of(makers)));
}

constexpr std::array<Maker<AnyOrder()>, 6> orders{{
    {"fifo", []() -> AnyOrder { return Fifo{}; }},
    {"priority", []() -> AnyOrder { return ByPriority{}; }},
    {"sjf", []() -> AnyOrder { return ShortestFirst{}; }},
    {"fair", []() -> AnyOrder { return Fair{}; }},
    {"balanced", []() -> AnyOrder { return Balanced{}; }},
    {"multifactor", []() -> AnyOrder { return Multifactor{}; }},
}};

constexpr std::array<Maker<Backfill(std::size_t)>, 5> backfills{{
    {"easy", [](std::size_t depth) { return Backfill::easy(depth); }},
    {"none", [](std::size_t) { return Backfill::none(); }},
    {"greedy", [](std::size_t depth) { return Backfill::greedy(depth); }},
    {"conservative", [](std::size_t depth) { return Backfill::conservative(depth); }},
    {"trial", [](std::size_t depth) { return Backfill::trial(depth); }},
}};

constexpr std::array<Maker<Defrag()>, 3> defrags{{
    {"off", []() -> Defrag { return {}; }},
    {"periodic", []() -> Defrag { return PeriodicDefrag{}; }},
    {"demand", []() -> Defrag { return DemandDefrag{}; }},
}};

[[noreturn]] AnyPolicy refuse_fgd(std::uint64_t /*seed*/) {
  throw InvalidInput(
      "fgd needs the workload in advance, so it has this name only in pack and simulate");
}

constexpr std::array<Maker<AnyPolicy(std::uint64_t)>, 7> policies{{
    {"lookahead", [](std::uint64_t) -> AnyPolicy { return Lookahead{}; }},
    {"fgd", refuse_fgd},
    {"best-fit", [](std::uint64_t) -> AnyPolicy { return BestFit{}; }},
    {"dot-product", [](std::uint64_t) -> AnyPolicy { return DotProduct{}; }},
    {"first-fit", [](std::uint64_t) -> AnyPolicy { return FirstFit{}; }},
    {"spread", [](std::uint64_t) -> AnyPolicy { return Spread{}; }},
    {"random", [](std::uint64_t seed) -> AnyPolicy { return RandomFit{seed}; }},
}};

}  // namespace

std::vector<std::string> order_names() { return names_of(orders); }
AnyOrder make_order(std::string_view name) { return find(orders, name, "order")(); }

std::vector<std::string> backfill_names() { return names_of(backfills); }
Backfill make_backfill(std::string_view name, std::size_t depth) {
  return find(backfills, name, "backfill")(depth);
}

std::vector<std::string> defrag_names() { return names_of(defrags); }
Defrag make_defrag(std::string_view name) {
  return find(defrags, name, "defragmentation policy")();
}

std::vector<std::string> policy_names() { return names_of(policies); }
AnyPolicy make_policy(std::string_view name, std::uint64_t seed) {
  return find(policies, name, "policy", "choose from")(seed);
}

}  // namespace accelsched::io::builtins
