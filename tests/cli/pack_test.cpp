#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/command.hpp"

namespace accelsched::testing {

TEST_CASE_METHOD(Command, "pack writes a row for each task and prints the figures") {
  const CommandResult result = run(pack_samples + "--policy best-fit --placements out.csv");
  REQUIRE(result.status == 0);
  CHECK(folder.read("out.csv") ==
        "task,node,devices\netl,plain,\nnotebook,small,0\nserving,small,0\ntraining,large,0|1|2|3\n"
        "tuning,,\ngiant,,\n");
  CHECK_THAT(result.out, mentions("placed 4 of 6 tasks on 3 nodes"));
  CHECK_THAT(result.out, mentions("80.83%  4.85 of 6 GPUs"));
  CHECK_THAT(result.out, mentions("1  no node is large enough in gpu"));
}

TEST_CASE_METHOD(Command, "pack --json gives the same figures") {
  const auto summary = nlohmann::json::parse(run(pack_samples + "--policy best-fit --json").out);
  CHECK(summary["placed"] == 4);
  CHECK(summary["allocation"]["gpus"]["allocated"] == 4.85);
  CHECK_THAT(summary["fragmentation"]["idle_gpus"].get<double>(), close_to(1.15));
  CHECK(summary["refusals"] == R"([
    {"rule": "free_devices", "resource": "gpu", "permanent": false, "tasks": 1},
    {"rule": "capacity", "resource": "gpu", "permanent": true, "tasks": 1}])"_json);
  CHECK(summary["decisions_per_second"] > 0);
}

TEST_CASE_METHOD(Command, "Placements can go to standard output, ahead of the figures") {
  CHECK_THAT(run(pack_samples + "--placements /dev/stdout").out,
             mentions("giant,,\nPolicy lookahead"));
}

TEST_CASE_METHOD(Command, "With no files, pack runs the built-in workload for its seed") {
  REQUIRE(run("pack --placements a.csv").status == 0);
  REQUIRE(run("pack --placements b.csv").status == 0);
  REQUIRE(run("pack --placements c.csv --seed 2").status == 0);
  CHECK(folder.read("a.csv") == folder.read("b.csv"));
  CHECK(folder.read("a.csv") != folder.read("c.csv"));
}

TEST_CASE_METHOD(Command, "Bad input exits 2, names the cause, and leaves the output alone") {
  folder.write("bad.csv", folder.read("tasks.csv") + "late,1000,1024,1,half,\n");
  folder.write("out.csv", "earlier");
  const std::string tasks = folder.read("tasks.csv");
  const auto files = folder.file_count();
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"pack --nodes nodes.csv --tasks bad.csv --placements out.csv",
       "bad.csv:8:5: gpu_milli: 'half' is not a number"},
      {"pack --nodes absent.csv --tasks tasks.csv --placements new.csv", "absent.csv: cannot read"},
      {"pack --nodes tasks.csv --tasks nodes.csv", "no column for sn"},
      {"pack --nodes nodes.csv", "--tasks"},
      {"pack --nodes '' --tasks ''", "the value is empty"},
      {"pack --inflate ''", "the value is empty"},
      {"pack --policy worst --placements out.csv", "there is no policy 'worst'"},
      {"pack --seed -1", "not a whole number"},
      {pack_samples + "--placements ./tasks.csv", "is an input"},
      {pack_samples + "--placements absent/out.csv", "cannot write"},
      {pack_samples + "--placements out.csv --report absent/out.html", "cannot write"},
      {pack_samples + "--placements new.csv --report ./new.csv", "named for two outputs"},
      {pack_samples + "--inflate nan", "the load must be above 0"},
      {"pack --compare --placements out.csv", "excludes"},
      {"pack --compare --seeds 0", "--seeds"},
      {"pack --policy fgd,spread", "need --compare"},
      {"", "pack"},
  }));
  const CommandResult result = run(arguments);
  CAPTURE(arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, mentions(message));
  CHECK(result.out.empty());
  CHECK(folder.read("out.csv") == "earlier");
  CHECK(folder.read("tasks.csv") == tasks);
  CHECK(folder.file_count() == files);
}

}  // namespace accelsched::testing
