// `simulate` on an operator's own cluster: its files, and the questions that they ask.

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/command.hpp"

namespace accelsched::testing {
namespace {

const std::string on_slurm =
    "simulate --jobs slurm/sacct-P-final.txt --nodes slurm/scontrol-show-nodes.txt ";

/// On one node of 4 GPUs: `half` runs for 100 s, `whole` waits for it, and `small` waits behind
/// that.
const std::string blocked_jobs =
    "job,submit,duration,gpus,start\nhalf,0,100,2,0\nwhole,0,50,4,130\nsmall,0,10,1,5\n";

nlohmann::json simulated(const std::string& jobs, const std::string& arguments,
                         const std::string& nodes = "") {
  const Command command;
  command.folder.write("j.csv", jobs);
  command.folder.write("n.csv", nodes);
  const CommandResult result = command.run("simulate --jobs j.csv --json " + arguments);
  INFO(result.err);
  REQUIRE(result.status == 0);
  return nlohmann::json::parse(result.out);
}

}  // namespace

TEST_CASE("On a mixed cluster each job runs on its model and shape, or is said never to") {
  const CommandResult result =
      Command{}.run("simulate --jobs mixed-jobs.csv --nodes mixed-nodes.csv --schedule -");
  CHECK(result.out ==
        "job,node,gpus,start,end\nwants_h100,h1,1,0,100\nwants_h100_4,h1,4,0,100\n"
        "two_by_four,a1,4,200,300\ntwo_by_four,a2,4,200,300\ncpuonly,c1,0,1200,1300\n");
  for (const char* text : {"four_by_one: never", "wants_b200: never", "train24: never",
                           "train30: never", "Not used from the jobs' file: gpu_spec."})
    CHECK_THAT(result.err, mentions(text));
}

TEST_CASE("Slurm's own output is simulated with no other option") {
  const CommandResult result = Command{}.run(on_slurm + "--schedule -");
  CHECK_THAT(result.err,
             mentions("42 of 42 jobs finished on 7 nodes") && mentions("Observed mean"));
  for (const char* row : {"\n3,a1,4,", "\n3,a2,4,", "\n4,h1,6,", "\n5,m1,1,", "\n6,s1,0.5,",
                          "\n15,c1,0,", "\n14#2,m1,1,"})
    CHECK_THAT(result.out, mentions(row));
}

TEST_CASE("A log may be gzipped and come through a pipe, but not be cut short") {
  const Command command;
  const std::string from_input = "simulate --jobs - --cluster 3x4";
  CHECK(command.run(from_input, "gzip -c jobs.csv |").out ==
        command.run("simulate --jobs jobs.csv --cluster 3x4").out);
  CHECK_THAT(command.run(from_input, "gzip -c jobs.csv | head -c 90 |").err,
             mentions("damaged or cut short"));
}

TEST_CASE("A job is spread over its nodes as evenly as they allow, and keeps to its rack") {
  const std::string nodes = "node,gpus,rack,owner\na,8,r1,x\nb,2,r1,x\nc,4,r2,y\n";
  const nlohmann::json json = simulated(
      "job,submit,duration,gpus,nodes,gpus_per_node,required_level,rack\n"
      "uneven,0,10,12,2,,,\neven,0,10,12,2,6,,\none rack,0,10,11,,,rack,\npinned,0,10,5,,,,r2\n",
      "--nodes n.csv", nodes);
  CHECK(json["finished"]["jobs"] == 1);
  CHECK(json["never_started"][0]["job"] == "even");
  CHECK(json["notes"][0] == "Not used from the nodes' file: owner.");
}

TEST_CASE("What the nodes say nothing about is ignored, and simulate says so") {
  const nlohmann::json json =
      simulated("submit,duration,gpus,model,partition\n0,1,1,B200,big\n", "--cluster 1x1");
  CHECK(json["finished"]["jobs"] == 1);
  CHECK_THAT(json["notes"][0].get<std::string>(), mentions("are ignored: models, partitions."));
}

TEST_CASE("An event log brings its own nodes and settings") {
  const auto json =
      nlohmann::json::parse(Command{}.run("simulate --jobs backfill.jsonl --json").out);
  CHECK(json["gpus"] == 8);
  CHECK(json["skipped_lines"] == 1);  // the notebook has no end
  CHECK(json["worst"][0] == nlohmann::json{{"job", "training"}, {"wait", 490}});
  const auto recorded =
      nlohmann::json::parse(Command{}.run("simulate --jobs recorded-v1.jsonl --json").out);
  CHECK(recorded["order"] == "priority");
  CHECK(recorded["observed"]["finished"]["longest_wait"] == 9.5);
}

TEST_CASE("simulate tells waiting and idle GPUs apart by cause, beside the observed waits") {
  const nlohmann::json json = simulated(blocked_jobs, "--cluster 1x4");
  CHECK(json["wait_by_cause"] ==
        nlohmann::json{{"no_room", 150}, {"fragmentation", 0}, {"quota", 0}, {"booking", 100}});
  CHECK(json["idle_by_cause"] ==
        nlohmann::json{{"no_demand", 30}, {"fragmentation", 0}, {"quota", 0}, {"booking", 200}});
  CHECK(json["observed"]["finished"]["mean_wait"] == 45);

  const std::string split = "submit,duration,gpus,queue\n0,100,3,a\n0,100,3,a\n0,10,2,b\n";
  CHECK(simulated(split, "--cluster 2x4")["wait_by_cause"]["fragmentation"] == 100);
  CHECK(simulated(split, "--cluster 2x4 --queue a:limit=3")["wait_by_cause"]["quota"] == 100);
}

TEST_CASE("simulate tells one job's waits in order") {
  const nlohmann::json waits = simulated(blocked_jobs, "--cluster 1x4 --why small")["why"]["waits"];
  REQUIRE(waits.size() == 2);
  CHECK(waits[0]["behind"] == "whole");
  CHECK(waits[1]["from"] == 100);
  CHECK(waits[1]["cause"] == "no_room");
}

TEST_CASE("A comparison runs every mix, and says which orders can make no difference") {
  const nlohmann::json json = simulated(
      blocked_jobs, "--compare --cluster 1x4,2x4 --order fifo,balanced --backfill easy,trial");
  std::vector<double> longest;
  for (const auto& run : json["runs"]) longest.push_back(run["finished"]["longest_wait"]);
  CHECK(longest == std::vector<double>{150, 100, 150, 100, 0, 0, 0, 0});
  CHECK(json["notes"][0] ==
        "The order balanced can make no difference from fifo: no job has a time limit.");
  CHECK_THAT(Command{}.run(on_slurm + "--compare --node-count 7,14").out,
             mentions("fifo, easy, 14 nodes") && mentions("observed"));
}

TEST_CASE("A window leaves out the jobs and the time before it") {
  const std::string jobs =
      "submit,duration,gpus\n2024-03-01,3600,1\n2024-03-02,3600,1\n2024-03-02,3600,1\n";
  const nlohmann::json json = simulated(
      jobs, "--cluster 1x1 --from " + GENERATE(as<std::string>{}, "2024-03-02", "1d", "50%"));
  CHECK(json["finished"]["mean_wait"] == 1800);
  CHECK(json["utilisation_percent"] == 100);
}

TEST_CASE("The report of a comparison has dates, the waits' distribution and each run") {
  const CommandResult result =
      Command{}.run(on_slurm + "--compare --backfill easy,trial --report -");
  for (const char* text :
       {"29 Dec 09:00", "Jobs that waited no longer", "<polygon", "<summary>fifo, trial</summary>"})
    CHECK_THAT(result.out, mentions(text));
  CHECK(result.out.ends_with("</html>\n"));
}

}  // namespace accelsched::testing
