#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/command.hpp"

namespace accelsched::testing {
namespace {

const std::string task_header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

}  // namespace

TEST_CASE_METHOD(Command, "Names stay text in the schedule, the page, the JSON and the terminal") {
  const std::string queue = "<script>\"\\\x1b[2J";
  folder.write("odd.csv",
               "job,submit,duration,gpus,queue\n=1+1,0,1,1,\"<script>\"\"\\\x1b[2J\"\nb,5,1,1,b\n");
  const std::string command = "simulate --jobs odd.csv --cluster 1x1 ";
  const CommandResult result = run(command + "--schedule out.csv --report out.html");
  CHECK_THAT(result.out, mentions(R"(queue <script>"\\x1b[2J)"));
  CHECK_THAT(folder.read("out.csv"), mentions("\n'=1+1,n0,1,0,1\n"));
  CHECK_THAT(folder.read("out.html"), mentions("&#60;script&#62;&#34;") && !mentions("<script"));
  CHECK(nlohmann::json::parse(run(command + "--json").out)["by_queue"][0]["queue"] == queue);
}

TEST_CASE_METHOD(Command, "Queues and models that differ only in their spelling get a warning") {
  folder.write("two.csv", "submit,duration,gpus,queue\n0,1,1,product\n0,1,1,Product.\n");
  const CommandResult replayed = run("simulate --jobs two.csv --cluster 1x1");
  CHECK(replayed.status == 0);
  CHECK_THAT(replayed.err, mentions("'Product.' and 'product' count as two queues"));
  folder.write("tasks.csv", task_header + "a,0,0,1,1000,t4\n");
  CHECK_THAT(run(pack_samples).err, mentions("'T4' and 't4' count as two models"));
}

TEST_CASE_METHOD(Command, "A run that would be far too large is refused before it starts") {
  folder.write("tasks.csv", task_header + "a,0,0,1,1,\n" + "b,0,0,0,0,\n");
  folder.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\na,0,0,64,\n");
  folder.write("long.csv", "submit,duration,gpus\n0,3e10,1\n");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"simulate --jobs jobs.csv --cluster 1000000000x8", "up to a million nodes"},
      {"simulate --jobs jobs.csv --cluster 1000000x64", "at most 8 million GPUs"},
      {"simulate --jobs long.csv --cluster 1x1 --defrag periodic", "over 100 years"},
      {pack_samples + "--inflate 100", "more than ten million tasks"},
      {pack_samples + "--inflate 1e9", "at most 100"},
      {pack_samples + "--inflate nan", "at most 100"},
      {pack_samples + "--compare --seeds 1000000000", "10000"},
  }));
  const CommandResult result = run(arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, mentions(cause));
}

}  // namespace accelsched::testing
