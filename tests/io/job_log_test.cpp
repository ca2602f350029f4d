#include <accelsched/io/job_log.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;

io::JobLog read(const std::string& text, const io::JobLogOptions& options = {}) {
  return io::parse_job_log({"log", text}, options);
}

io::LoggedJob job_in(const std::string& row) {
  return read("submit;duration;gpus;limit;memory\n" + row).jobs.at(0);
}

}  // namespace

TEST_CASE("An SWF line gives its job, and one without a run time is counted as skipped") {
  const std::string swf =
      "; Version: 2.2\n"
      "7 120 30 600 16 -1 -1 16 900 -1 1 3 1 -1 1 -1 -1 -1\n"
      "8 130 -1 -1 -1 -1 -1 4 900 -1 5 3 1 -1 1 -1 -1 -1\n"
      "9 140 0 0 2 -1 -1 -1 -1 512 1 4 1 -1 -1 -1 -1 -1\n";
  const io::JobLog log = read(swf);
  CHECK(
      log.jobs ==
      std::vector<io::LoggedJob>{
          {.name = "7",
           .submit = Time{120s},
           .duration = 600s,
           .gpus = 16,
           .limit = 900s,
           .queue = "1",
           .started = Time{150s}},
          {.name = "9", .submit = Time{140s}, .gpus = 2, .memory = 1_MiB, .started = Time{140s}}});
  CHECK(log.skipped == 1);
  CHECK(read(swf, {{{"queue", "user"}}}).jobs[0].queue == "3");
  CHECK_THROWS_WITH(read(swf + "10 150 0"), mentions("log:5: a job has 18 fields, not 3"));
}

TEST_CASE("A job may give its end in place of its duration, and its GPUs by node") {
  const io::JobLog log =
      read("submit,start,end,nodes,gpus_per_node,node\n0,5,25,2,4,a\n1,,,1,1,b\n");
  CHECK(log.jobs.at(0).duration == 20s);
  CHECK(log.jobs.at(0).gpus == 8);
  CHECK(log.skipped == 1);
  CHECK(log.unused == std::vector<std::string>{"node"});
  CHECK_THROWS_WITH(read("submit,start,end,gpus\n0,5,4,1\n"),
                    mentions("log:2:3: end: the job ends before it begins"));
  CHECK_THROWS_WITH(read("submit,duration,gpus,nodes,gpus_per_node\n0,1,8,3,4\n"),
                    mentions("not the job's 8 GPUs"));
  CHECK(read("submit,duration,gpus,nodes\n0,1,8,a[1-2]\n", {{{"nodes", "-"}}}).jobs.at(0).nodes ==
        0);
}

TEST_CASE("Another log is read by naming its columns and units") {
  const io::JobLog log =
      read("# from the archive\nID,Sent,Hours,Cards,Team,RAM\nx,1500000,0.5,8,eng/a,2\n",
           {{{"job", "id"},
             {"submit", "sent:us"},
             {"duration", "Hours:h"},
             {"gpus", "cards"},
             {"queue", "team"},
             {"memory", "ram:GiB"}}});
  CHECK(log.jobs.at(0) == io::LoggedJob{.name = "x",
                                        .submit = Time{1500ms},
                                        .duration = 30min,
                                        .gpus = 8,
                                        .queue = "eng/a",
                                        .memory = 2_GiB});
}

TEST_CASE("Dates, clock times, sizes and decimals are read as people write them") {
  for (const char* date : {"2017-10-09 07:01:55", "2017/10/9 7:01:55.000", "2017-10-09T07:01:55Z",
                           "2017-10-09T09:01:55+02:00", "2017-10-09 07:01:55 UTC"}) {
    CHECK(job_in(date + std::string(";1;1")).submit == Time{1'507'532'515s});
  }
  CHECK(job_in("0;1-02:03:04;1").duration == 26h + 3min + 4s);
  CHECK(job_in("0;2,5;8.0").duration == 2500ms);
  CHECK(job_in("0;1;0,25;;16G").memory == 16_GiB);
  for (const char* none : {"", "nan", "-1", "UNLIMITED"})
    CHECK_FALSE(job_in("0;1;1;" + std::string(none)).limit);
}

TEST_CASE("A value that could be misread is an error that says where") {
  CHECK_THROWS_WITH(job_in("09/10/2017 07:01;1;1"),
                    mentions("log:2:1: submit: '09/10/2017 07:01' could be day or month first"));
  CHECK_THROWS_WITH(job_in("2017-02-30;1;1"), mentions("is not a date"));
  CHECK_THROWS_WITH(job_in("2017-02-03 17:01 PM;1;1"), mentions("is not a date"));
  CHECK_THROWS_WITH(job_in("1507532515000000;1;1"), mentions("is its unit right?"));
  CHECK_THROWS_WITH(job_in("0;1.500;1"), mentions("number of thousands"));
  CHECK_THROWS_WITH(job_in("0;10:30;1"), mentions("is not a duration"));
  CHECK_THROWS_WITH(job_in("0;-1;1"), mentions("is negative"));
  CHECK_THROWS_WITH(job_in("0;nan;1"), mentions("is not a number"));
  CHECK_THROWS_WITH(job_in("0;1;1.5"), mentions("neither whole nor a fraction"));
  CHECK_THROWS_WITH(job_in("0;1;1\n2017-02-03;1;1"), mentions("dates and plain numbers are mixed"));
  CHECK_THROWS_WITH(read("job,submit,duration,gpus\na,0,1,1\na,0,1,1"),
                    mentions("'a' is on line 2 too"));
  CHECK_THROWS_WITH(read("submit,duration,gpus\n"), mentions("lists no jobs"));
  CHECK_THROWS_WITH(read("", {{{"gpu", "x"}}}), mentions("no field 'gpu'"));
  CHECK_THROWS_WITH(read("", {{{"submit", "x:weeks"}}}), mentions("not a unit of time"));
}

TEST_CASE("A date may name its month, and count twelve hours") {
  for (const char* date : {"9 Oct 2017 19:01:55", "09-OCT-2017 19:01:55", "2017-10-09 7:01:55 PM",
                           "October 9, 2017 7:01:55pm UTC"}) {
    CHECK(job_in(date + std::string(";1;1")).submit == Time{1'507'575'715s});
  }
  CHECK(job_in("1 Jan 1970 12:30 AM;1;1").submit == Time{30min});
  CHECK(job_in("1 Jan 1970 12:30 PM;1;1").submit == Time{12h + 30min});
  for (const char* date : {"9-Oct-17", "31 Sep 2017", "Oct 2017", "2017 Oct 9"})
    CHECK_THROWS_WITH(job_in(date + std::string(";1;1")), mentions("is not a date such as"));
}

TEST_CASE("A time may have a fraction and an offset, and a day any usual separator") {
  for (const char* date : {"2017.10.09 01:31:55,25 -0530", "Oct-9 2017 9:01:55.2509 UTC+2",
                           "9 October, 2017 07:01:55.25z"}) {
    CHECK(job_in(date + std::string(";1;1")).submit == Time{1'507'532'515'250ms});
  }
  for (const char* date : {"2017-10-0907:01", "2017-10-09 07:75", "2017-10-09 07:01:55.",
                           "2017-10-09 07:01 CET", "2017-10-09 07:01+", "2017-10-45"}) {
    CHECK_THROWS_WITH(job_in(date + std::string(";1;1")), mentions("is not a date such as"));
  }
}

TEST_CASE("Dates that were saved as numbers are not taken for seconds") {
  const std::string days = "submit,duration,gpus\n45356.25,1,1\n45357,1,1\n";
  CHECK_THROWS_WITH(read(days), mentions("may be dates saved as numbers"));
  CHECK_THROWS_WITH(job_in("20240305;1;1"), mentions("may be dates saved as numbers"));
  const auto gap_in = [&](const std::string& unit) {
    const io::JobLog log = read(days, {{{"submit", "submit:" + unit}}});
    return log.jobs.at(1).submit - log.jobs.at(0).submit;
  };
  CHECK(gap_in("d") == 18h);
  CHECK(gap_in("s") == 750ms);
  CHECK(read(days + "0,1,1\n").jobs.at(1).submit == Time{45'357s});
}

TEST_CASE("An SWF log may start with a decimal comma, or a comment after a job") {
  const io::JobLog log =
      read("7\t120\t30\t2,5\t16 -1 -1 16 900 -1 1 3 1 -1 1 -1 -1 -1 ; first\r\n");
  CHECK(log.jobs == std::vector<io::LoggedJob>{{.name = "7",
                                                .submit = Time{120s},
                                                .duration = 2500ms,
                                                .gpus = 16,
                                                .limit = 900s,
                                                .queue = "1",
                                                .started = Time{150s}}});
}

TEST_CASE("No amount in a log of jobs is negative, NaN or beyond its range") {
  const std::string column =
      GENERATE("duration", "gpus", "limit", "cpus", "memory", "checkpoint", "used");
  const std::string value = GENERATE("-2", "+-2", "-nan", "infinity", "1e30", "1e999");
  CAPTURE(column, value);
  CHECK_THROWS_WITH(read("submit,duration,gpus,x\n0,1,1," + value, {{{column, "x"}}}),
                    mentions("log:2:4: x: '" + value + '\''));
}

TEST_CASE("A column that is almost one of the optional ones is not ignored") {
  const io::TextFile file{"jobs", "submit,duration,gpus,CPU\n0,1,1,4\n"};
  CHECK_THROWS_WITH(io::parse_job_log(file), mentions("jobs:1:4") && mentions("'cpus'"));
  CHECK(io::parse_job_log(file, {.columns = {{"cpus", "cpu"}}}).jobs.at(0).cpus == 4);
}

TEST_CASE("A queue's name is what was written, with its accents composed") {
  std::string table = "submit,duration,gpus,queue\n";
  for (const char* queue : {"NA", "none", "", "caf\u00e9", "cafe\u0301"})
    table += std::string("0,1,1,") + queue + '\n';
  std::vector<std::string> queues;
  for (const io::LoggedJob& job : io::parse_job_log({"jobs", table}).jobs)
    queues.push_back(job.queue);
  CHECK(queues == std::vector<std::string>{"NA", "none", "", "caf\u00e9", "caf\u00e9"});
}

}  // namespace accelsched::testing
