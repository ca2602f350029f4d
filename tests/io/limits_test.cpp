#include <accelsched/io/horovod.hpp>
#include <accelsched/io/job_log.hpp>
#include <accelsched/io/mesos.hpp>
#include <accelsched/io/nvidia_smi.hpp>
#include <accelsched/io/slurm_topology.hpp>
#include <accelsched/io/spark.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"
#include "support/spark.hpp"

namespace accelsched::testing {
namespace {

std::string times(std::size_t count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

void read_smi(const std::string& text) {
  io::parse_nvidia_smi(std::vector<io::TextFile>{{"f", text}});
}
void read_topology(const std::string& text) { io::parse_slurm_topology({"f", text}); }
void read_jobs(const std::string& text) { io::parse_job_log({"f", text}); }

}  // namespace

TEST_CASE("An endless device and a huge file are refused without being read") {
  CHECK_THROWS_WITH(io::read_text("/dev/zero"), mentions("/dev/zero:1: is not UTF-8 text"));
  const ScratchFolder folder;
  folder.write("sparse", "");
  std::filesystem::resize_file(folder / "sparse", (1U << 30U) + 1);
  CHECK_THROWS_WITH(io::read_text(folder / "sparse"), mentions("is larger than 1 GiB"));
}

TEST_CASE("A table has limits on its lines, its fields and their size") {
  const std::string header = "submit,duration,gpus,queue\n";
  CHECK_THROWS_WITH(read_jobs(header + times(2000, std::string(10'000, '\n'))),
                    "f: has over 20 million lines");
  CHECK_THROWS_WITH(read_jobs(header + std::string(16'384, ',')),
                    "f:2: the row has over 16,384 fields");
  CHECK_THROWS_WITH(read_jobs(header + "0,1,1," + std::string(4097, 'q')),
                    "f:2:4: queue: the value is longer than 4,096 bytes");
  CHECK_THROWS_WITH(read_jobs(header + "0,1,1000000000,"), mentions("the limit of a million"));
  CHECK_THROWS_WITH(read_jobs(times(3000, "1 ")), "f:1: the line is longer than 4,096 bytes");
}

TEST_CASE("A few lines of topology cannot ask for gigabytes") {
  CHECK_THROWS_WITH(read_topology("SwitchName=s Nodes=n[0-999999999]"), mentions("than 65536"));
  CHECK_THROWS_WITH(read_topology("SwitchName=s Nodes=n" + times(9, "[1]")), mentions("8 pairs"));
  std::string tower = "SwitchName=s0 Nodes=r[1-5]n[1-60000]\n";
  for (int level = 1; level < 16; ++level) {
    tower += "SwitchName=s" + std::to_string(level) + " Switches=s" + std::to_string(level - 1);
    tower += '\n';
  }
  CHECK_THROWS_WITH(read_topology(tower),
                    "f: 300000 nodes in 16 levels make over 4,194,304 labels");
}

TEST_CASE("Listings and lists of hosts or resources have a largest size") {
  const std::string large((16U << 20U) + 1, '#');
  CHECK_THROWS_WITH(read_smi(large), "f: is larger than 16 MiB");
  CHECK_THROWS_WITH(read_topology(large), "f: is larger than 16 MiB");
  CHECK_THROWS_WITH(io::parse_hostfile({"f", large}), "f: is larger than 16 MiB");
  CHECK_THROWS_WITH(io::parse_host_string(large), mentions("over 4 MiB"));
  CHECK_THROWS_WITH(io::parse_mesos_resources(large), mentions("over 4 MiB"));
  CHECK_THROWS_WITH(io::parse_mesos_resources(times(4097, "a:1;")), mentions("over 4,096"));
  CHECK_THROWS_WITH(read_smi("GPU0 GPU1" + times(1023, " NIC")), mentions("over 1,024 columns"));
}

TEST_CASE("XML is refused if it is deep, has too many tags, or declares entities") {
  const auto report = [](const std::string& inside) {
    return "<nvidia_smi_log>" + inside + "</nvidia_smi_log>";
  };
  CHECK_THROWS_WITH(read_smi(report(times(32, "<a>") + times(32, "</a>"))), mentions("32 levels"));
  CHECK_THROWS_WITH(io::parse_spark_pools({"f", std::string(1'000'001, '<')}),
                    "f: has over a million tags");
  CHECK_THROWS_WITH(read_smi("<!DOCTYPE x [<!ENTITY a 'a'><!ENTITY b '&a;&a;'>]>" + report("&b;")),
                    mentions("declares entities"));
  CHECK_NOTHROW(read_smi("<!DOCTYPE nvidia_smi_log SYSTEM 'nvsmi_device_v12.dtd'>" + report("")));
}

TEST_CASE("JSON may be 32 levels deep, and brackets in strings or after it do not count") {
  const auto discover = [](const std::string& extra) {
    const std::string text = R"({"name":"gpu","addresses":["0"],"x":)" + extra + '}';
    return io::parse_spark_discovery({"f", text + times(40, "[")}, gpu(1)).size();
  };
  CHECK(discover(times(31, "[") + times(31, "]")) == 1);
  CHECK(discover(R"("\")" + times(40, "[") + '"') == 1);
  CHECK_THROWS_WITH(discover(times(32, "[") + times(32, "]")), "f: is nested over 32 levels deep");
}

TEST_CASE("A container has at most 64 devices, of all kinds together") {
  CHECK_THROWS_WITH(io::stage_options_of(spark_conf(
                        {"executor.resource.gpu.amount 40", "executor.resource.fpga.amount 40"})),
                    mentions("over 64 devices in one container"));
}

TEST_CASE("What goes on a launcher's command line is one word") {
  CHECK_THROWS_WITH(io::parse_host_string("-v:1"), mentions("would be an option to ssh"));
  CHECK_THROWS_WITH(io::parse_host_string("$(id):1"), mentions("is not a host name"));
  CHECK_THROWS_WITH(read_smi("GPU 0: T4 (UUID: GPU-a;id)"), mentions("is not a UUID"));
  CHECK_THROWS_WITH(
      io::parse_spark_discovery({"f", R"({"name":"gpu","addresses":["0,1"]})"}, gpu(1)),
      mentions("the address '0,1' has a comma"));
}

}  // namespace accelsched::testing
