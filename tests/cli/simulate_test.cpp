#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/command.hpp"

namespace accelsched::testing {
namespace {

const std::string simulate = "simulate --jobs jobs.csv --cluster 3x4 ";

}  // namespace

TEST_CASE("simulate writes a row for each node of each run") {
  const Command command;
  const CommandResult result = command.run(simulate + "--policy first-fit --schedule out.csv");
  REQUIRE(result.status == 0);
  CHECK(command.folder.read("out.csv") ==
        "job,node,gpus,start,end\n"
        "test,n1,1,30,80\n"
        "tuning,n0,4,0,100\ntuning,n1,2,0,100\n"
        "training,n0,4,100,300\ntraining,n1,4,100,300\ntraining,n2,4,100,300\n"
        "notebook,n0,0.5,300,800\n");
  CHECK_THAT(result.out, mentions("4 of 5 jobs finished on 3 nodes with 12 GPUs"));
  CHECK_THAT(result.out, mentions("The first is giant: never on this cluster: room for 12 of 64"));
}

TEST_CASE("simulate gives waits by size and by queue") {
  const auto json = nlohmann::json::parse(Command{}.run(simulate + "--json").out);
  CHECK(json["finished"]["mean_wait"] == (0 + 90 + 280 + 0) / 4.0);
  CHECK(json["finished"]["longest_wait"] == 280);
  CHECK_THAT(json["finished"]["bounded_slowdown"].get<double>(),
             close_to((1 + 1.45 + 1.56 + 1) / 4));
  CHECK_THAT(json["utilisation_percent"].get<double>(), close_to(100 * 3300.0 / (12 * 800)));
  CHECK(json["by_size"][2]["gpu_range"] == "8-15");
  CHECK(json["by_size"][2]["p95_wait"] == 90);
  CHECK(json["by_queue"][0]["queue"] == "product");
  CHECK(json["by_queue"][0]["mean_wait"] == 140);
  CHECK(json["never_started"][0]["job"] == "giant");
}

TEST_CASE("simulate counts the work that preemption throws away") {
  const auto json =
      nlohmann::json::parse(Command{}.run(simulate + "--order priority --preempt --json").out);
  CHECK(json["stopped"] == 1);
  CHECK(json["lost_gpu_seconds"] == 6 * 10);
}

TEST_CASE("simulate lends what a job does not use to one that opts in") {
  const Command command;
  command.folder.write("j.csv",
                       "submit,duration,gpus,used,best_effort\n0,100,1,40%,no\n10,50,0.5,1,yes\n");
  const auto json =
      nlohmann::json::parse(command.run("simulate --jobs j.csv --cluster 1x1 --json").out);
  CHECK(json["finished"]["longest_wait"] == 0);
  CHECK(json["borrowed_gpu_seconds"] == 25);
}

TEST_CASE("simulate restarts a drained job from its checkpoint, in rows of its own") {
  const Command command;
  command.folder.write("j.csv",
                       "job,submit,duration,gpus,checkpoint\n"
                       "a,0,5000,1,2000\nb,0,10,1,\nc,0,4000,1,\nlarge,20,100,2,\n");
  const auto json = nlohmann::json::parse(
      command
          .run("simulate --jobs j.csv --cluster 2x2 --policy first-fit --defrag periodic "
               "--schedule out.csv --json")
          .out);
  CHECK(json["lost_gpu_seconds"] == 1000);
  CHECK(command.folder.read("out.csv") ==
        "job,node,gpus,start,end\nb,n0,1,0,10\na,n0,1,0,3000\nlarge,n0,2,3000,3100\n"
        "c,n1,1,0,4000\na,n1,1,3000,6000\n");
}

TEST_CASE("simulate holds a queue to its limit") {
  CHECK_THAT(
      Command{}.run(simulate + "--queue research:limit=8,weight=2").out,
      mentions("The first is training: never: the limit of queue 'research' leaves 8 of 12 gpu"));
}

TEST_CASE("simulate cuts a job to fit the CPUs of the nodes that it is given") {
  const Command command;
  command.folder.write("n.csv",
                       "sn,cpu_milli,memory_mib,gpu,model\na,8000,1024,4,\nb,8000,1024,4,\n");
  command.folder.write("j.csv", "submit,duration,gpus,cpus\n0,10,3,12\n");
  REQUIRE(command.run("simulate --jobs j.csv --nodes n.csv --schedule out.csv").status == 0);
  CHECK(command.folder.read("out.csv") == "job,node,gpus,start,end\n0,a,2,0,10\n0,b,1,0,10\n");
}

TEST_CASE("simulate's report draws three charts, and keeps names as text") {
  const Command command;
  command.folder.write("j.csv", "submit,duration,gpus,queue\n0,10,1,<b>\n");
  REQUIRE(command.run("simulate --jobs j.csv --cluster 1x1 --report out.html").status == 0);
  const std::string page = command.folder.read("out.html");
  for (const char* text : {"GPUs allocated, %", "Jobs waiting", "GPUs held, %", "&#60;b&#62;"}) {
    CHECK_THAT(page, mentions(text));
  }
}

TEST_CASE("simulate names the cause of bad input, and writes nothing") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"simulate --jobs jobs.csv", "--nodes or --cluster"},
      {"simulate --jobs jobs.csv --cluster 3x", "is not like 20x8"},
      {simulate + "--order lifo", "there is no order 'lifo'"},
      {simulate + "--backfill hard", "there is no backfill 'hard'"},
      {simulate + "--column gpus=cards", "no column for cards"},
      {simulate + "--queue reserch:limit=1", "no job is in queue 'reserch'"},
      {simulate + "--queue research:size=1", "no setting 'size'"},
      {simulate + "--order fifo,sjf", "need --compare"},
      {simulate + "--why nobody", "no job 'nobody'"},
      {simulate + "--from 9d", "no job was submitted between"},
      {simulate + "--levels rack", "no node has the label 'rack'"},
      {simulate + "--weights age=1", "needs --order multifactor"},
      {"simulate --jobs - --nodes -", "only one file can come from standard input"},
      {simulate + "--report jobs.csv", "would be overwritten"},
  }));
  const Command command;
  const auto files = command.folder.file_count();
  const CommandResult result = command.run(arguments + " --schedule out.csv");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, mentions(cause));
  CHECK(command.folder.file_count() == files);
}

}  // namespace accelsched::testing
