// Parses the command line, runs one subcommand, and turns errors into exit statuses.

#include <cstdio>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include <CLI/CLI.hpp>

#include <accelsched/error.hpp>

#include "../io/text.hpp"
#include "outputs.hpp"
#include "pack_command.hpp"
#include "plan_command.hpp"
#include "probe_command.hpp"
#include "replay_command.hpp"
#include "simulate/command.hpp"

namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_differs = 3;

/// CLI11 alone would read -1 as the largest unsigned number, and 010 as eight.
std::string check_whole_number(std::string& text) {
  if (text.empty() || text.size() > 19 ||
      text.find_first_not_of("0123456789") != std::string::npos) {
    return "'" + text + "' is not a whole number of up to 19 digits";
  }
  text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
  return {};
}

std::string check_not_empty(const std::string& text) {
  return text.empty() ? "the value is empty" : "";
}

/// `paths` is one path, or a list for an option that may be repeated.
template <class Paths>
CLI::Option* add_file(CLI::App& command, const char* name, Paths& paths, const char* help,
                      std::string_view for_dash = accelsched::cli::standard_input) {
  return command.add_option(name, paths, help)
      ->type_name("FILE")
      ->check(check_not_empty)
      ->transform([for_dash](const std::string& path) {
        return path == "-" ? std::string(for_dash) : path;
      });
}

CLI::Option* add_output(CLI::App& command, const char* name, std::string& path, const char* help) {
  return add_file(command, name, path, help, accelsched::cli::standard_output);
}

/// Whether `-` has sent a file to standard output, where nothing may be mixed into it.
bool has_output_to_dash(const CLI::App& command) {
  return std::ranges::any_of(command.get_options(), [](const CLI::Option* option) {
    return std::ranges::count(option->results(), accelsched::cli::standard_output) != 0;
  });
}

constexpr const char* nodes_help =
    "CSV with sn, cpu_milli, memory_mib, gpu, model; or kubectl's JSON";
constexpr const char* order_help = "fifo, priority, sjf, fair, balanced or multifactor";
constexpr const char* backfill_help = "none, greedy, easy, conservative or trial";

void add_preempt_flags(CLI::App& command, std::optional<bool>& preempt) {
  auto* on = command.add_flag_callback(
      "--preempt", [&preempt] { preempt = true; }, "Preempt for priority and for guarantees");
  command
      .add_flag_callback(
          "--no-preempt", [&preempt] { preempt = false; }, "Never preempt")
      ->excludes(on);
}

void describe_pack(CLI::App& command, accelsched::cli::PackOptions& options) {
  const CLI::Validator whole_number{check_whole_number, ""};
  auto* nodes = add_file(command, "--nodes", options.nodes, nodes_help);
  auto* tasks = add_file(command, "--tasks", options.tasks,
                         "CSV with name, cpu_milli, memory_mib, num_gpu, gpu_milli [, gpu_spec]");
  nodes->needs(tasks);
  tasks->needs(nodes);
  command.add_option("--policy", options.policies, accelsched::cli::policy_help())
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* compare = command.add_flag("--compare", options.compare,
                                   "Run all policies side by side, or those in --policy A,B");
  command
      .add_option("--inflate", options.inflate,
                  "Shuffle and redraw the tasks up to this multiple of the GPUs")
      ->type_name("LOAD")
      ->check(check_not_empty);
  command.add_option("--seeds", options.seeds, "Average over this many seeds")
      ->transform(whole_number)
      ->check(CLI::Range(1, 10'000).description(""))
      ->needs(compare);
  add_output(command, "--placements", options.placements,
             "Write a row of task,node,devices for each task")
      ->excludes(compare);
  add_output(command, "--report", options.report, "Write a self-contained HTML page");
  command
      .add_option("--seed", options.seed, "Seeds the built-in workload, --inflate, fgd and random")
      ->transform(whole_number)
      ->capture_default_str();
  command.add_flag("--json", options.json, "Print the figures as JSON");
  command.footer("Without --nodes and --tasks, a built-in synthetic workload is used.");
}

void describe_plan(CLI::App& command, accelsched::cli::PlanOptions& options) {
  add_file(command, "--conf", options.conf, "A spark-defaults.conf")->required();
  command.add_option("--set", options.pairs, "One more setting, which overrides the file")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_file(command, "--yarn", options.yarn,
           "resource-types.xml; again for yarn-site.xml or capacity-scheduler.xml");
  add_file(command, "--nodes", options.nodes, nodes_help);
  command.add_flag("--json", options.json, "Print the plan as JSON");
}

void describe_probe(CLI::App& command, accelsched::cli::ProbeOptions& options) {
  auto* from = add_file(command, "--from", options.files,
                        "Read saved nvidia-smi output or Slurm's topology file");
  command.add_option("--columns", options.columns, "Name the columns of a CSV that has no header")
      ->type_name("A,B")
      ->delimiter(',')
      ->needs(from);
  auto* json = command.add_flag("--json", options.json, "Print everything found as JSON");
  command.add_option("--format", options.format, "spark: print what a discovery script should")
      ->check(CLI::IsMember({"text", "spark"}))
      ->excludes(json);
  command
      .add_option("--pick", options.pick,
                  "Print the best-connected N devices, for CUDA_VISIBLE_DEVICES")
      ->type_name("N")
      ->transform(CLI::Validator{check_whole_number, ""})
      ->check(CLI::Range(1, 64).description(""));
  command.footer("Without --from, this machine is probed through NVML and CUDA.");
}

void describe_replay(CLI::App& command, accelsched::cli::ReplayOptions& options) {
  const auto add_name = [&](const char* name, std::string& value, const std::string& help) {
    return command.add_option(name, value, help)->type_name("NAME")->check(check_not_empty);
  };
  add_file(command, "log", options.log, "JSON Lines, from a recorder or by hand")->required();
  command.add_option("--why", options.why, "Explain the wait of the job with this name or key")
      ->type_name("JOB")
      ->check(check_not_empty);
  add_name("--at", options.at, "Stop at this time")->type_name("SECONDS");
  add_name("--order", options.order, order_help);
  auto* backfill = add_name("--backfill", options.backfill, backfill_help);
  command.add_option("--backfill-depth", options.depth, "How many blocked jobs backfill looks at")
      ->transform(CLI::Validator{check_whole_number, ""})
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->needs(backfill)
      ->capture_default_str();
  add_name("--policy", options.policy, "As for pack, but not fgd");
  add_name("--defrag", options.defrag, "off, periodic or demand");
  add_preempt_flags(command, options.preempt);
  command.add_flag("--json", options.json, "Print the decisions as JSON");
  command.footer("A setting given here replaces the log's. The status is 3 if a decision differs.");
}

void describe_simulate(CLI::App& command, accelsched::cli::SimulateOptions& options) {
  const CLI::Validator whole_number{check_whole_number, ""};
  const auto add_text = [&](const char* name, auto& value, const char* form,
                            const std::string& help) {
    return command.add_option(name, value, help)->type_name(form)->check(check_not_empty);
  };
  const auto add_list = [&](const char* name, auto& values, const char* form,
                            const std::string& help) {
    return add_text(name, values, form, help)->delimiter(',');
  };
  add_file(command, "--jobs", options.jobs,
           "sacct's output, SWF, an event log, or CSV with submit, duration, gpus, ...")
      ->required();
  auto* nodes =
      add_file(command, "--nodes,--topology,--partitions", options.nodes,
               "CSV, kubectl's JSON, or Slurm's nodes; again for its topology or partitions");
  add_list("--column", options.columns, "FIELD=COLUMN[:UNIT]",
           "Where a field is: submit=submit_time:us, nodes.gpus=cards");
  add_list("--levels", options.levels, "A,B",
           "The nodes' labels that name network domains, widest first");
  auto* cluster = add_list("--cluster", options.clusters, "NxG", "Nodes and GPUs on each: 20x8")
                      ->excludes(nodes);
  add_list("--node-count", options.node_counts, "N", "Scale the listed nodes to this many")
      ->transform(whole_number)
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->excludes(cluster);
  add_list("--order", options.orders, "NAME", order_help + std::string(" (default: fifo)"));
  add_list("--weights", options.weights, "FACTOR=N",
           "For multifactor: age, size, priority, fairshare");
  add_list("--backfill", options.backfills, "NAME",
           backfill_help + std::string(" (default: easy)"));
  command.add_option("--backfill-depth", options.depth, "How many blocked jobs backfill looks at")
      ->transform(whole_number)
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  add_list("--policy", options.policies, "NAME", accelsched::cli::policy_help());
  add_text("--queue", options.queues, "NAME:SETTINGS",
           "A queue's settings: eng:weight=2,guarantee=8,limit=64");
  add_text("--defrag", options.defrag, "NAME", "off (default), periodic or demand");
  add_preempt_flags(command, options.preempt);
  auto* compare =
      command.add_flag("--compare", options.compare,
                       "Run every mix of the listed orders, backfills, policies and sizes");
  add_text("--why", options.why, "JOB", "Tell when and why this job waits")->excludes(compare);
  add_text("--from", options.from, "TIME",
           "Leave out of the figures what is before: a date, 2d, or 10% of the jobs");
  add_text("--until", options.until, "TIME",
           "Likewise, what is after; 100% is the last submission");
  add_output(command, "--schedule", options.schedule,
             "Write a row of job,node,gpus,start,end for each node of each run")
      ->excludes(compare);
  add_output(command, "--report", options.report, "Write a self-contained HTML page");
  command.add_flag("--json", options.json, "Print the figures as JSON");
  command.footer("A file may be gzipped, and - is standard input or output.");
}

int run(int argc, char** argv) {
  CLI::App app{"Schedules work onto GPUs and other accelerators.", "accelsched"};
  app.set_version_flag("--version", "accelsched " ACCELSCHED_VERSION);
  app.require_subcommand(0, 1);
  accelsched::cli::PackOptions pack_options;
  CLI::App* pack =
      app.add_subcommand("pack", "Offer tasks to a cluster in order, and see how well they pack");
  describe_pack(*pack, pack_options);
  accelsched::cli::PlanOptions plan_options;
  CLI::App* plan = app.add_subcommand("plan", "Tell what a Spark configuration will get");
  describe_plan(*plan, plan_options);
  accelsched::cli::ProbeOptions probe_options;
  CLI::App* probe = app.add_subcommand("probe", "List a machine's GPUs and their links");
  describe_probe(*probe, probe_options);
  accelsched::cli::ReplayOptions replay_options;
  CLI::App* replay = app.add_subcommand(
      "replay", "Make a recorded scheduler's decisions again, and explain a wait");
  describe_replay(*replay, replay_options);
  accelsched::cli::SimulateOptions simulate_options;
  CLI::App* simulate = app.add_subcommand("simulate", "Replay a log of jobs through the scheduler");
  describe_simulate(*simulate, simulate_options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return exit_bad_input;
  }
  std::string output;
  if (pack->parsed()) output = accelsched::cli::run_pack(pack_options);
  if (plan->parsed()) output = accelsched::cli::run_plan(plan_options);
  if (probe->parsed()) output = accelsched::cli::run_probe(probe_options);
  if (simulate->parsed()) output = accelsched::cli::run_simulate(simulate_options);
  int status = 0;
  if (replay->parsed()) {
    accelsched::cli::ReplayOutput replayed = accelsched::cli::run_replay(replay_options);
    output = std::move(replayed.text);
    if (replayed.differs) status = exit_differs;
  }
  std::ostream& out = has_output_to_dash(*app.get_subcommands().front()) ? std::cerr : std::cout;
  if (out << output << std::flush) return status;
  throw accelsched::Error("cannot write to standard output");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "accelsched: there is not enough memory for this input\n";
    return exit_failure;
  } catch (const std::exception& error) {
    std::cerr << "accelsched: " << accelsched::io::printable(error.what()) << '\n';
    const bool bad_input = dynamic_cast<const accelsched::InvalidInput*>(&error) != nullptr;
    return bad_input ? exit_bad_input : exit_failure;
  }
}
