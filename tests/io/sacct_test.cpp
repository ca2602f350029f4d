#include <algorithm>

#include <accelsched/io/job_log.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;
using SacctNames = std::vector<std::string>;

io::JobLog sacct_sample(const std::string& name, const io::JobLogOptions& options = {}) {
  return io::parse_job_log(io::read_text(ACCELSCHED_SAMPLES "/slurm/" + name), options);
}

io::LoggedJob job_named(const io::JobLog& log, const std::string& name) {
  const auto found = std::ranges::find(log.jobs, name, &io::LoggedJob::name);
  REQUIRE(found != log.jobs.end());
  return *found;
}

const std::string sacct_header = "JobID|Submit|Start|Elapsed|AllocTRES|";
const std::string sacct_row = "7|1700000000|1700000010|00:01:00|cpu=2,gres/gpu=1|";

io::JobLog sacct_with(const std::string& columns, const std::string& cells) {
  return io::parse_job_log({"sacct", sacct_header + columns + '\n' + sacct_row + cells + '\n'});
}

}  // namespace

TEST_CASE("Every form of sacct's output gives the same jobs") {
  const io::JobLog log =
      sacct_sample(GENERATE("sacct-P-final.txt", "sacct-P-steps.txt", "sacct-P-epoch.txt",
                            "sacct-p-trailing.txt", "sacct.json"));
  CHECK(job_named(log, "3") == io::LoggedJob{.name = "3",
                                             .submit = Time{1798534066s},
                                             .duration = 24s,
                                             .gpus = 8,
                                             .limit = 24h,
                                             .queue = "nlp",
                                             .cpus = 16,
                                             .memory = 200_GiB,
                                             .nodes = 2,
                                             .partitions = {"gpu"},
                                             .labels = {label("feature:a100")},
                                             .started = Time{1798534087s}});
  CHECK(job_named(log, "1").models.empty());  // it was only given an A100
  CHECK(job_named(log, "2").models == SacctNames{"h100"});
  CHECK(job_named(log, "4").gpus == 12);
  CHECK_FALSE(job_named(log, "4").limit);
  CHECK(job_named(log, "5").models == SacctNames{"MIG 1g.10gb"});
  CHECK(job_named(log, "6").gpus == 0);
  CHECK(job_named(log, "6").shards == 2);
  CHECK(job_named(log, "8").partitions == SacctNames{"cpu"});
  CHECK(job_named(log, "9").gpus == 8);                     // it asked for one, exclusively
  CHECK(job_named(log, "11").submit == Time{1798534082s});  // when its dependency was met
  CHECK(job_named(log, "13").duration > job_named(log, "13").limit);
  CHECK(job_named(log, "15").components.size() == 2);
  CHECK(std::ranges::count_if(log.jobs,
                              [](const auto& job) { return job.name.starts_with("7_"); }) == 6);
  CHECK(std::ranges::none_of(
      log.jobs, [](const auto& job) { return job.name.find('.') != std::string::npos; }));
}

TEST_CASE("Each run of a requeued job counts, and a job that never started does not") {
  const io::JobLog log = sacct_sample("sacct-P-final.txt");
  CHECK(log.jobs.size() == 42);
  CHECK(job_named(log, "14").duration == 6s);
  CHECK(job_named(log, "14#2").duration == 20s);
  CHECK(log.skipped == 1);
  CHECK(log.unused ==
        SacctNames{"User", "QOS", "State", "NCPUS", "ReqMem", "NodeList", "Priority", "JobName"});
  CHECK(job_named(sacct_sample("sacct-P-final.txt", {{{"queue", "account/user"}}}), "1").queue ==
        "vision/root");
}

TEST_CASE("Two exports that overlap, one after the other, give each run once") {
  const io::TextFile once = io::read_text(ACCELSCHED_SAMPLES "/slurm/sacct-P-final.txt");
  CHECK(io::parse_job_log({"twice", once.text + once.text}).jobs == io::parse_job_log(once).jobs);
}

TEST_CASE("An export that lacks what is needed is refused with the command that gives it") {
  const auto [name, cause] = GENERATE(table<std::string, std::string>({
      {"sacct-P-default.txt", "lacks Submit, Start, ElapsedRaw, AllocTRES"},
      {"sacct-fixed-width.txt", ":3:20: AllocTRES: 'billing=4+' is cut short"},
      {"sinfo.json", "no list of 'jobs'"},
  }));
  CHECK_THROWS_WITH(sacct_sample(name), mentions(cause) && mentions("sacct -a -X -D -P"));
}

TEST_CASE(
    "Columns of fixed width are read if they are wide enough, and so is a spreadsheet's copy") {
  const std::string text = GENERATE(
      "JobID     Submit      Start  Elapsed TimelimitR        AllocTRES \n"
      "----- ---------- ---------- -------- ---------- ---------------- \n"
      "7     1700000000 1700000010 00:01:00         90 cpu=2,gres/gpu=1\n",
      "JobID,Submit,Start,Elapsed,Timelimit,AllocTRES\r\n7,1700000000,1700000010,01:00,01:30:00,"
      "\"cpu=2,gres/gpu=1\"\r\n");
  CHECK(io::parse_job_log({"sacct", text}).jobs ==
        std::vector<io::LoggedJob>{{.name = "7",
                                    .submit = Time{1700000000s},
                                    .duration = 60s,
                                    .gpus = 1,
                                    .limit = 90min,
                                    .cpus = 2,
                                    .started = Time{1700000010s}}});
}

TEST_CASE("A bar in a constraint or in a name does not shift the other fields") {
  const LabelSelector either{any_of({{label("feature:a")}, {label("feature:b")}})};
  CHECK(sacct_with("Constraints|Account", "a|b|eng").jobs[0].labels == either);
  CHECK(sacct_with("JobName|Account", "x|y|z|eng").jobs[0].queue == "eng");
  CHECK(sacct_with("Constraints|Priority|JobName", "a|b|5|x|y").jobs[0].labels == either);
  CHECK_THROWS_WITH(sacct_with("Constraints|JobName", "a|b|c"),
                    mentions("may be in the job's name"));
  CHECK_THROWS_WITH(sacct_with("Account", "a|b"), mentions("sacct:2: the row has more fields"));
  CHECK_THROWS_WITH(sacct_with("Account|User", "a"), mentions("sacct:2: the row has fewer fields"));
}

TEST_CASE("A constraint is read from left to right") {
  const auto holds = [](const std::string& constraint, const Labels& labels) {
    const LabelSelector rules = sacct_with("Constraints", constraint).jobs[0].labels;
    return std::ranges::all_of(rules,
                               [&](const LabelRule& rule) { return rule.holds_for(labels); });
  };
  CHECK_FALSE(holds("a|b&c", {{"feature:a", ""}}));
  CHECK(holds("a|(b&c)", {{"feature:a", ""}}));
  CHECK(holds("[a*1&b*2]", {{"feature:b", ""}}));
  CHECK_THROWS_WITH(holds("a&(b", {}), mentions("is not a constraint"));
  CHECK_THROWS_WITH(holds(std::string(9, '(') + "a" + std::string(9, ')'), {}),
                    mentions("is not a constraint"));
  std::string wide = "(a|b)";
  for (int more = 0; more < 8; ++more) wide += "&(a|b)";
  CHECK_THROWS_WITH(holds(wide, {}), mentions("over 256 alternatives"));
}

TEST_CASE("A job with its partition's limit gets it from the list of partitions") {
  io::JobLog log = sacct_with("Partition|Timelimit", "gpu|Partition_Limit");
  CHECK_FALSE(log.jobs[0].limit);
  io::apply_partition_limits(log, {.partition_limits = {{"gpu", 48h}}});
  CHECK(log.jobs[0].limit == 48h);
}

TEST_CASE("sacct's JSON may wrap its numbers, and is refused if it is cut short") {
  const std::string text =
      R"({"jobs": [{"job_id": 5, "time": {"submission": 1700000000, "start": 1700000001, "elapsed": 9,
      "limit": {"set": true, "infinite": false, "number": 3}}, "tres": {"allocated": [{"type": "cpu", "count": 1}]}}]})";
  CHECK(io::parse_job_log({"sacct", text}).jobs[0].limit == 3min);
  CHECK_THROWS_WITH(io::parse_job_log({"sacct", text.substr(0, 60)}), mentions("cut short"));
  CHECK_THROWS_WITH(io::parse_job_log({"sacct", R"({"jobs": )" + std::string(40, '[')}),
                    mentions("is no object"));
}

}  // namespace accelsched::testing
