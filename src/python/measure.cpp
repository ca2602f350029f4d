// `pack` and `simulate` run the command's own code. accelsched/_measure.py gives them their form.

#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/sim/policies.hpp>

#include "../cli/pack_command.hpp"
#include "../cli/pack_report.hpp"
#include "../cli/simulate/study.hpp"
#include "bind.hpp"
#include "callbacks.hpp"
#include "columns.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

using Names = std::vector<std::string>;

sim::PolicyMaker maker_of(PolicyRecipe recipe) {
  return [recipe = std::move(recipe)](const sim::Workload& arrivals, std::uint64_t seed) {
    return recipe([&](std::string_view name) { return sim::make_policy(name, arrivals, seed); });
  };
}

/// A `_measure.Inputs`, as the command takes it.
class Inputs {
 public:
  Inputs(nb::handle given, bool compares) {
    using Objects = std::map<std::string, nb::object>;
    caller_.texts = from_python<decltype(caller_.texts)>(given.attr("texts"), {"columns"});
    caller_.queues = from_python<std::vector<QueueSpec>>(given.attr("queues"), {"queues"});
    for (const auto& [name, policy] : from_python<Objects>(given.attr("policies"), {"policy"}))
      caller_.policies.emplace(name, maker_of(recipe_from(policy, retained_)));
    for (const auto& [name, order] : from_python<Objects>(given.attr("orders"), {"order"}))
      caller_.orders.emplace(name, order_from(order, retained_));
    caller_.allows_threads = retained_.objects.empty();
    caller_.warn = [this](const std::string& text) { warnings_.push_back(text); };
    retained_.copies_deeply = compares;
  }

  /// Returns `work(caller)`. Python code needs the GIL, and without any the other threads get it.
  template <class Work>
  auto run(Work work) {
    std::optional<WithoutGil> released;
    if (retained_.objects.empty()) released.emplace();
    caller_.progress = [&](std::size_t /*done*/, std::size_t /*total*/) {
      released ? released->check_signals() : check_signals();
    };
    return work(caller_);
  }

  [[nodiscard]] const Names& warnings() const { return warnings_; }

 private:
  Retained retained_;
  cli::Caller caller_;
  Names warnings_;
};

struct Texts {
  std::string json;
  std::string summary;
  std::string report;
};

nb::dict result_of(const Texts& texts, const Inputs& inputs) {
  nb::dict result;
  result["json"] = to_python(texts.json);
  result["summary"] = to_python(texts.summary);
  result["report"] = to_python(texts.report);
  result["warnings"] = to_python(inputs.warnings());
  return result;
}

/// Reads the keywords of a call into the command's options.
class Keywords {
 public:
  explicit Keywords(const nb::kwargs& given) : given_(given) {}

  template <class Value>
  const Keywords& operator()(const char* name, Value& value) const {
    value = from_python<Value>(given_[name], {name});
    return *this;
  }

  /// A file's name is bytes, which need not be UTF-8.
  [[nodiscard]] Names paths(const char* name) const {
    const auto paths = from_python<std::vector<std::filesystem::path>>(given_[name], {name});
    if (std::ranges::any_of(paths, &std::filesystem::path::empty))
      wrong_value({name}, "the path is empty");
    return {paths.begin(), paths.end()};
  }

 private:
  const nb::kwargs& given_;
};

nb::object pack(nb::handle given, const nb::kwargs& keywords) {
  cli::PackOptions options;
  const Keywords read{keywords};
  read("policy", options.policies)("compare", options.compare)("inflate", options.inflate);
  read("seeds", options.seeds)("seed", options.seed);
  if (const Names files = read.paths("files"); !files.empty()) {
    options.nodes = files.front();
    options.tasks = files.back();
  }
  Inputs inputs{given, options.compare};
  Texts texts;
  const cli::Packing packing = inputs.run([&](const cli::Caller& caller) {
    cli::Packing done = cli::pack(options, caller);
    texts = {cli::output_of(done, options, true), cli::output_of(done, options, false),
             cli::pack_report(done.figures, done.subject)};
    return done;
  });
  nb::dict result = result_of(texts, inputs);
  result["runs"] = packing_columns(packing.figures);
  result["placements"] = placement_columns(packing.figures);
  result["curves"] = curve_columns(packing.figures);
  return result;
}

nb::object simulate(nb::handle given, const nb::kwargs& keywords) {
  cli::SimulateOptions options;
  options.widens_lone_run = false;
  const Keywords read{keywords};
  options.jobs = read.paths("jobs").at(0);
  options.nodes = read.paths("nodes");
  read("columns", options.columns)("levels", options.levels)("cluster", options.clusters);
  read("node_count", options.node_counts)("order", options.orders)("policy", options.policies);
  read("backfill", options.backfills)("backfill_depth", options.depth)("preempt", options.preempt);
  read("defrag", options.defrag)("compare", options.compare)("why", options.why);
  read("since", options.from)("until", options.until)("keep_schedule", options.keeps_schedule);
  Inputs inputs{given, options.compare};
  Texts texts;
  const cli::simulate::Study study = inputs.run([&](const cli::Caller& caller) {
    cli::simulate::Study done = cli::simulate::read_study(options, caller);
    run_all(done);
    texts = {as_json(done), io::printable(as_text(done)), as_report(done)};
    return done;
  });
  nb::dict result = result_of(texts, inputs);
  result["timeline"] = timeline_columns(study);
  if (!options.compare) result["jobs"] = job_columns(study.log.jobs, study.runs.front().replay);
  if (options.keeps_schedule) result["schedule"] = schedule_columns(study.runs.front().replay);
  return result;
}

sim::Conformance check_policy(const AnyPolicyGiven& policy, std::size_t requests,
                              std::uint64_t seed) {
  std::exception_ptr failure;
  Retained retained{.copies_deeply = true, .failure = &failure};
  sim::Conformance found =
      sim::check_policy(policy_from(policy.object, retained), {requests, seed});
  if (failure) std::rethrow_exception(failure);
  return found;
}

io::TextFile file_of(const std::filesystem::path& path, const std::optional<std::string>& text) {
  return text ? io::TextFile{path, *text} : io::read_text(path);
}

}  // namespace

void bind_measuring(nb::module_& module) {
  using Path = std::filesystem::path;
  using Text = std::optional<std::string>;
  module.def("pack", pack,
             nb::sig("def pack(inputs: object, **options: object) -> dict[str, Any]"));
  module.def("simulate", simulate,
             nb::sig("def simulate(inputs: object, **options: object) -> dict[str, Any]"));
  function(
      module, "parse_nodes",
      [](const Path& path, const Text& text) {
        return io::parse_cluster(std::array{file_of(path, text)}).nodes;
      },
      "The nodes in the file, or in the text that stands for it.", "path"_a, "text"_a.none());
  function(
      module, "parse_tasks",
      [](const Path& path, const Text& text) { return io::parse_openb_tasks(file_of(path, text)); },
      "The tasks in the file, or in the text that stands for it.", "path"_a, "text"_a.none());
  function(
      module, "check_policy", check_policy,
      "Runs copies of the policy through arrivals, departures and failures on a mixed cluster.\n\n"
      "It finds decisions that do not repeat, and scores that change without a new epoch.",
      "policy"_a, nb::kw_only(), "requests"_a = sim::ConformanceOptions{}.requests, "seed"_a = 1);
}

}  // namespace accelsched::python
