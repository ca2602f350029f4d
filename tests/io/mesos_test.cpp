#include <accelsched/io/mesos.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

std::string again(std::string_view text) {
  return io::format_mesos_resources(io::parse_mesos_resources(text).entries);
}

}  // namespace

TEST_CASE("Mesos text gives its scalars, and a warning for each range or set") {
  const auto read =
      io::parse_mesos_resources("cpus:4;cpus(web):8;ports:[6-9,1-5,20-20];z:{a,b};mem:0");
  CHECK(read.entries == std::vector<io::MesosResource>{{cpus(4)}, {cpus(8), "web"}});
  REQUIRE(read.warnings.size() == 2);
  CHECK_THAT(read.warnings[0], mentions("'ports' is skipped"));
}

TEST_CASE("Mesos text is read back as it is written, and as Mesos prints it") {
  for (const char* text :
       {"cpus:0.5; cpus{REV}:1.89; mem:512", "gpus(a/b){REV}:0.25; disk:0.5", "{}"})
    CHECK(again(text) == text);
  CHECK(again("cpus(allocated: x)(reservations: [(STATIC,eng),(DYNAMIC,eng/db,me)]){REV}:2; "
              "mem(*): 1 0") == "cpus(eng/db){REV}:2; mem:10");
}

TEST_CASE("Amounts keep the places that Mesos rounds away") {
  CHECK(again("a:1.5123; b:1.5126; c:0.1; c:0.2; cpus:0.0004") ==
        "a:1.5123; b:1.5126; c:0.3; cpus:0.0004");
  ResourceVector left{cpus(1)};
  for (int tenth = 0; tenth < 10; ++tenth) left -= {cpus(0.1)};
  CHECK(left.empty());
  CHECK_THROWS_WITH(ResourceVector{cpus(2)} - ResourceVector{cpus(3)}, mentions("negative"));
}

TEST_CASE("Mesos text that makes no sense is an error that quotes it") {
  const std::string text =
      GENERATE("cpus", "cpus:-1", "cpus:abc", "cpus:nan", "p:[5]", "p:[5,7]", "p:[9-3]", "z:{a,a}",
               ":1", "cpus(:1", "cpus{REV:1", "cpus:1,5", "mem:1e30", "cpus:1 mem:2");
  CHECK_THROWS_WITH(io::parse_mesos_resources("disk:1;" + text), mentions('\'' + text + '\''));
  CHECK_THROWS_WITH(io::parse_mesos_resources("x:1;x:{a}"), mentions("second type"));
}

TEST_CASE("Mesos text describes an agent") {
  const auto entries_of = [](const char* text) { return io::parse_mesos_resources(text).entries; };
  CHECK(io::mesos_node_of("a", entries_of("cpus:8;mem:1024;gpus:2")) ==
        NodeSpec{"a", {cpus(8), memory(1_GiB)}, gpus(2)});
  CHECK_THROWS_WITH(io::mesos_node_of("a", entries_of("gpus:0.5")), mentions("whole GPUs"));
  CHECK_THROWS_WITH(io::mesos_node_of("a", entries_of("cpus{REV}:1")),
                    mentions("cannot be revocable"));
}

TEST_CASE("Mesos text reads the same when it is pasted from a page or a file") {
  const std::string text =
      GENERATE("\ufeffcpus:4;mem:512\r\n", "cpus:4;\u00a0mem:512", "cpus : 4.0;\n\n  mem:512;");
  CHECK(again(text) == "cpus:4; mem:512");
}

TEST_CASE("A Mesos name that would quietly become another resource is an error") {
  CHECK_THROWS_WITH(again("CPUs:4"), mentions("Mesos calls this 'cpus'"));
  CHECK_THROWS_WITH(again("gpu:2"), mentions("Mesos calls this 'gpus'"));
  CHECK_THROWS_WITH(again("memory:512"), mentions("Mesos calls this 'mem'"));
  for (const char* pasted : {"--resources=cpus:4", "\"cpus:4", "#cpus:4", "ｃｐｕｓ:4"})
    CHECK_THROWS_WITH(again(pasted), mentions("has a name that cannot be read"));
  CHECK_THROWS_WITH(again("cpus(a,b):4"), mentions("has a role that cannot be read"));
}

}  // namespace accelsched::testing
