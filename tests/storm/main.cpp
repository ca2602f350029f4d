// Plays a range of seeds, tallies the faults by oracle, and writes the smallest log of each.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "best_victims.hpp"
#include "shrink.hpp"
#include "storm.hpp"

namespace accelsched::storm {
namespace {

constexpr const char* usage = R"(usage: accelsched_storm FIRST COUNT [OPTION VALUE]...
       accelsched_storm victims COUNT
The second form compares the victims with the best ones, in COUNT small cases of each kind.
The first plays COUNT seeds from FIRST. The exit status is 1 if any has a fault.
  --logs FOLDER   Shrinks faults, and writes each as FOLDER/ORACLE-SEED.jsonl.
  --shrink N      How many faults of each oracle to print and shrink; 3 by default.
  --only ORACLE   Lets the faults of all other oracles pass.
  --mute ORACLE   Lets this oracle's faults pass. It can be repeated.
  --trace EVERY   Prints every so many seeds before playing them, to find a crash or a hang.
)";

struct Arguments {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::filesystem::path logs{};
  std::uint64_t shown = 3;
  std::uint64_t trace = 0;
  Verdicts verdicts{};
};

std::size_t oracle_named(const std::string& name) {
  const auto* found = std::ranges::find(oracle_names, name);
  if (found == oracle_names.end()) throw std::invalid_argument("there is no oracle " + name);
  return static_cast<std::size_t>(found - oracle_names.begin());
}

Arguments parse(const std::vector<std::string>& words) {
  if (words.size() < 2 || words.size() % 2 != 0) throw std::invalid_argument("a value is missing");
  Arguments arguments{std::stoull(words[0]), std::stoull(words[1])};
  for (std::size_t at = 2; at < words.size(); at += 2) {
    const std::string& value = words[at + 1];
    if (words[at] == "--logs") {
      std::filesystem::create_directories(arguments.logs = value);
    } else if (words[at] == "--shrink") {
      arguments.shown = std::stoull(value);
    } else if (words[at] == "--trace") {
      arguments.trace = std::stoull(value);
    } else if (words[at] == "--only") {
      arguments.verdicts.muted.set().reset(oracle_named(value));
    } else if (words[at] == "--mute") {
      arguments.verdicts.muted.set(oracle_named(value));
    } else {
      throw std::invalid_argument("there is no option " + words[at]);
    }
  }
  return arguments;
}

void write_log(std::uint64_t seed, Oracle oracle, const Arguments& arguments) {
  const auto fault_in = [&](const Scenario& scenario) {
    Verdicts verdicts = arguments.verdicts;
    return find_fault(scenario, verdicts);
  };
  const Scenario small = shrink(scenario_for(seed), [&](const Scenario& scenario) {
    const std::optional<Fault> fault = fault_in(scenario);
    return fault && fault->oracle == oracle;
  });
  const std::filesystem::path path = arguments.logs / (std::string(oracle_names[index_of(oracle)]) +
                                                       '-' + std::to_string(seed) + ".jsonl");
  if (!(std::ofstream{path} << log_of(small, arguments.verdicts)))
    throw std::runtime_error("cannot write " + path.string());
  std::cout << "  " << path.string() << " (" << small.events.size()
            << " events): " << to_string(fault_in(small).value()) << std::endl;
}

bool play_seeds(const Arguments& arguments) {
  Verdicts verdicts = arguments.verdicts;
  std::array<std::uint64_t, oracle_names.size()> faults{};
  std::uint64_t failed = 0;
  for (std::uint64_t seed = arguments.first; seed - arguments.first < arguments.count; ++seed) {
    if (arguments.trace != 0 && seed % arguments.trace == 0) std::cerr << "seed " << seed << '\n';
    const std::optional<Fault> fault = find_fault(scenario_for(seed), verdicts);
    if (!fault) continue;
    ++failed;
    if (++faults[index_of(fault->oracle)] > arguments.shown) continue;
    std::cout << "seed " << seed << ": " << to_string(*fault) << std::endl;
    if (!arguments.logs.empty()) write_log(seed, fault->oracle, arguments);
  }
  std::cout << "oracle                  applied  faults\n";
  for (std::size_t at = 0; at < faults.size(); ++at) {
    std::cout << std::left << std::setw(18) << oracle_names[at] << std::right << std::setw(13)
              << verdicts.applied[at] << std::setw(8) << faults[at] << '\n';
  }
  std::cout << failed << " of " << arguments.count << " seeds have a fault\n";
  return failed == 0;
}

bool print_victims(std::size_t count) {
  std::cout
      << "job, priorities: missed, too urgent, with a spare; least work lost in, mean, worst\n"
      << std::fixed << std::setprecision(3);
  std::size_t faults = 0;
  for (const Preemptor preemptor :
       {Preemptor::task, Preemptor::gang, Preemptor::gang_in_one_rack}) {
    for (const bool is_mixed : {false, true}) {
      const VictimFigures it = compare_victims(preemptor, is_mixed, count);
      std::cout << std::array{"task", "gang", "gang in one rack"}.at(
                       static_cast<std::size_t>(preemptor))
                << (is_mixed ? ", mixed: " : ", equal: ") << it.missed << ", " << it.too_urgent
                << ", " << it.with_a_spare << "; " << it.best << " of " << it.cases << ", "
                << it.mean_ratio << ", " << it.worst_ratio << '\n';
      faults += it.missed + it.too_urgent + it.with_a_spare;
    }
  }
  return faults == 0;
}

bool run(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "victims") return print_victims(std::stoull(words[1]));
  return play_seeds(parse(words));
}

}  // namespace
}  // namespace accelsched::storm

int main(int count, char** words) {
  try {
    return accelsched::storm::run({words + 1, words + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n' << accelsched::storm::usage;
    return 2;
  }
}
