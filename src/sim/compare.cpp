#include <accelsched/sim/compare.hpp>

#include <algorithm>
#include <cmath>

#include <accelsched/sim/policies.hpp>

namespace accelsched::sim {
namespace {

/// Keeps running means, so that no more than the first run need stay in memory.
class Averager {
 public:
  explicit Averager(std::string policy) : mean_{.policy = std::move(policy)} {}

  [[nodiscard]] const std::string& policy() const { return mean_.policy; }

  void add(PackResult run) {
    ++runs_;
    const auto blend = [&](double& mean, double value) { mean += (value - mean) / runs_; };
    mean_.curve.resize(runs_ == 1 ? run.curve.size()
                                  : std::min(mean_.curve.size(), run.curve.size()));
    for (std::size_t at = 0; at < mean_.curve.size(); ++at) blend(mean_.curve[at], run.curve[at]);
    for (const auto part : {&IdleGpus::usable, &IdleGpus::slivers, &IdleGpus::scattered,
                            &IdleGpus::stranded, &IdleGpus::unsuitable}) {
      blend(mean_.idle_gpus.*part, run.idle_gpus.*part);
    }
    const double allocated = run.allocated_percent();
    const double surprise = allocated - mean_.allocated_percent;
    blend(mean_.allocated_percent, allocated);
    squares_ += surprise * (allocated - mean_.allocated_percent);
    blend(mean_.refused,
          static_cast<double>(run.placements.size() - run.cluster.allocation_count()));
    blend(mean_.decisions_per_second, run.decisions_per_second());
    if (runs_ == 1) mean_.sample = std::move(run);
  }

  PolicyFigures finish() && {
    mean_.deviation = runs_ > 1 ? std::sqrt(squares_ / (runs_ - 1)) : 0;
    return std::move(mean_);
  }

 private:
  PolicyFigures mean_;
  double runs_ = 0;
  double squares_ = 0;
};

}  // namespace

std::vector<PolicyFigures> compare(const Workload& workload, const CompareOptions& options) {
  if (options.seeds == 0) throw InvalidInput("a comparison needs at least one seed");
  const auto policy_named = [&](const std::string& name, const Workload& tasks,
                                std::uint64_t seed) {
    const auto own = options.own_policies.find(name);
    return own != options.own_policies.end() ? own->second(tasks, seed)
                                             : make_policy(name, tasks, seed);
  };
  std::vector<Averager> averagers;
  for (const std::string& name : options.policies.empty() ? policy_names() : options.policies) {
    if (!options.own_policies.contains(name)) make_policy(name, {});  // fails before any long run
    averagers.emplace_back(name);
  }

  std::size_t done = 0;
  const auto report = [&] {
    if (options.progress) options.progress(done, options.seeds * averagers.size());
  };
  report();
  for (std::size_t round = 0; round < options.seeds; ++round) {
    const std::uint64_t seed = options.first_seed + round;
    const Workload inflated = options.load ? inflate(workload, *options.load, seed) : Workload{};
    const Workload& arrivals = options.load ? inflated : workload;
    for (Averager& averager : averagers) {
      averager.add(pack(arrivals, policy_named(averager.policy(), arrivals, seed), report));
      ++done;
      report();
    }
  }

  std::vector<PolicyFigures> figures;
  figures.reserve(averagers.size());
  for (Averager& averager : averagers) figures.push_back(std::move(averager).finish());
  return figures;
}

}  // namespace accelsched::sim
