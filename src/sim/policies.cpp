#include <accelsched/sim/policies.hpp>

#include <array>

#include <accelsched/accelsched.hpp>
#include <accelsched/placement/policies/fgd.hpp>

namespace accelsched::sim {
namespace {

struct Builtin {
  std::string_view name;
  AnyPolicy (*make)(const Workload&, std::uint64_t seed);
};

template <Policy Type>
AnyPolicy make_plain(const Workload& /*workload*/, std::uint64_t /*seed*/) {
  return Type{};
}

AnyPolicy make_random(const Workload& /*workload*/, std::uint64_t seed) { return RandomFit{seed}; }

AnyPolicy make_fgd(const Workload& workload, std::uint64_t seed) {
  std::vector<Request> requests;
  requests.reserve(workload.tasks.size());
  for (const io::Task& task : workload.tasks) requests.push_back(task.request);
  return Fgd{requests, {.seed = seed}};
}

constexpr std::array builtins{
    Builtin{"lookahead", make_plain<Lookahead>},
    Builtin{"fgd", make_fgd},
    Builtin{"best-fit", make_plain<BestFit>},
    Builtin{"dot-product", make_plain<DotProduct>},
    Builtin{"first-fit", make_plain<FirstFit>},
    Builtin{"spread", make_plain<Spread>},
    Builtin{"random", make_random},
};

}  // namespace

std::vector<std::string> policy_names() {
  std::vector<std::string> names;
  names.reserve(builtins.size());
  for (const Builtin& builtin : builtins) names.emplace_back(builtin.name);
  return names;
}

AnyPolicy make_policy(std::string_view name, const Workload& workload, std::uint64_t seed) {
  std::string known;
  for (const Builtin& builtin : builtins) {
    if (builtin.name == name) return builtin.make(workload, seed);
    known.append(known.empty() ? "" : ", ").append(builtin.name);
  }
  throw InvalidInput("there is no policy '" + std::string(name) + "'; choose from " + known);
}

}  // namespace accelsched::sim
