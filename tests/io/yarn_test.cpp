#include "support/catch.hpp"
#include "support/spark.hpp"

namespace accelsched::testing {
namespace {

io::YarnResources amounts(std::int64_t mebibytes, std::int64_t vcores, std::int64_t gpus) {
  return {{"memory-mb", mebibytes}, {"vcores", vcores}, {"yarn.io/gpu", gpus}};
}

io::YarnConf with_minimum(const std::string& mebibytes, const std::string& gpus) {
  return yarn_conf({with_gpus,
                    {"scheduler.minimum-allocation-mb", mebibytes},
                    {"resource-types.yarn.io/gpu.minimum-allocation", gpus},
                    {"resource-types.yarn.io/gpu.maximum-allocation", "6"}});
}

}  // namespace

TEST_CASE("A minimum of one GPU gives one to a container that asks for none") {
  CHECK(normalise_yarn_request(amounts(1408, 1, 0), with_minimum("1024", "1")) ==
        amounts(2048, 1, 1));
  CHECK(normalise_yarn_request(amounts(1408, 1, 0), with_minimum("1024", "0")) ==
        amounts(2048, 1, 0));
}

TEST_CASE("YARN rounds up to the minimum's multiples, and stops at the maximum") {
  CHECK(normalise_yarn_request(amounts(4505, 3, 3), with_minimum("1024", "2")) ==
        amounts(5120, 3, 4));
  CHECK(normalise_yarn_request(amounts(8000, 1, 5), with_minimum("3072", "4")) ==
        amounts(8192, 1, 6));
}

TEST_CASE("YARN's units") {
  CHECK(io::parse_yarn_amount("5G", "Mi") == 4768);
  CHECK(io::parse_yarn_amount("5 Gi", "Mi") == 5120);
  CHECK(io::parse_yarn_amount("1500m", "") == 1);
}

TEST_CASE("YARN's amounts are exact to the limit of 64 bits, and refused beyond") {
  CHECK(io::parse_yarn_amount("9223372036854775807Pi", "Pi") == INT64_MAX);
  CHECK_THROWS_WITH(io::parse_yarn_amount("9223372036854775807Pi", "p"), mentions("too large"));
  CHECK_THROWS_WITH(io::parse_yarn_amount("8192Pi", ""), mentions("too large"));
  CHECK_THROWS_WITH(io::parse_yarn_amount("-1", ""), mentions("not a whole number"));
  CHECK_THROWS_WITH(io::parse_yarn_amount("5g", ""), mentions("'g' is not one of YARN's units"));
}

TEST_CASE("YARN rejects a request before it rounds it") {
  const io::YarnConf yarn = with_minimum("1024", "0");
  CHECK_THROWS_WITH(normalise_yarn_request(amounts(8193, 1, 0), yarn),
                    mentions("yarn.scheduler.maximum-allocation-mb"));
  CHECK_THROWS_WITH(normalise_yarn_request(amounts(1024, 1, 7), yarn), mentions("at most 6"));
  CHECK_THROWS_WITH(normalise_yarn_request(amounts(1024, -1, 0), yarn), mentions("negative"));
  CHECK_THROWS_WITH(normalise_yarn_request(amounts(1024, 1, 1), io::YarnConf{}),
                    mentions("yarn.resource-types"));
}

TEST_CASE("The Fair Scheduler rounds by increments, and the default calculator grants one vcore") {
  const io::YarnConf fair =
      yarn_conf({with_gpus,
                 {"resourcemanager.scheduler.class", "org.apache.FairScheduler"},
                 {"scheduler.increment-allocation-mb", "100"},
                 {"resource-types.memory-mb.increment-allocation", "3Gi"},
                 {"resource-types.yarn.io/gpu.minimum-allocation", "2"}});
  CHECK(normalise_yarn_request(amounts(1408, 3, 3), fair) == amounts(3072, 3, 3));
  CHECK(normalise_yarn_request({{"memory-mb", 1408}, {"vcores", 3}}, yarn_conf({})) ==
        io::YarnResources{{"memory-mb", 2048}, {"vcores", 1}});
}

TEST_CASE("A final property is not overridden, and nor is any by an empty value") {
  const std::string most = "scheduler.maximum-allocation-mb";
  std::string site = yarn_xml({{most, "4096"}, {"scheduler.maximum-allocation-vcores", "8"}});
  site.insert(site.find("</property>"), "<final>true</final>");
  const io::YarnConf yarn = io::parse_yarn_conf(std::vector<io::TextFile>{
      {"a.xml", site},
      {"b.xml", yarn_xml({{most, "9000"}, {"scheduler.maximum-allocation-vcores", ""}})}});
  CHECK(yarn.types.at("memory-mb").maximum == 4096);
  CHECK(yarn.types.at("vcores").maximum == 8);
  CHECK(yarn.warnings ==
        std::vector{"b.xml:2: yarn." + most + " has no effect: it is final at a.xml:2"});
}

TEST_CASE("A value can refer to other properties, wherever they are defined") {
  const auto with_maximum = [](const std::string& value) {
    return yarn_conf({{"scheduler.maximum-allocation-mb", value},
                      {"which", "big"},
                      {"big", "${yarn.half}0"},
                      {"half", "900"},
                      {"unread", "${nowhere}"}});
  };
  CHECK(with_maximum("${yarn.${yarn.which}}").types.at("memory-mb").maximum == 9000);
  const io::YarnConf guessed = with_maximum("${env.MOST:-7000}");
  CHECK(guessed.types.at("memory-mb").maximum == 7000);
  CHECK_THAT(guessed.warnings.at(0), mentions("environment is not known"));
  CHECK_THROWS_WITH(with_maximum("${yarn.small}"), mentions("no file defines '${yarn.small}'"));
  CHECK_THROWS_WITH(with_maximum("${yarn.scheduler.maximum-allocation-mb}"),
                    mentions("refers to itself"));
}

TEST_CASE("YARN's files are read together, and the last one wins") {
  const std::vector<io::TextFile> files{
      {"a.xml", yarn_xml({{"resource-types", " org.lab/tpu ,\n disk,"},
                          {"resource-types.disk.units", "G"},
                          {"scheduler.maximum-allocation-vcores", "8"}})},
      {"b.xml", yarn_xml({{"scheduler.maximum-allocation-vcores", "16"},
                          {"resource-types.gpu.minimum-allocation", "1"}})}};
  const io::YarnConf yarn = io::parse_yarn_conf(files);
  CHECK(yarn.types.contains("org.lab/tpu"));
  CHECK(yarn.types.at("disk").units == "G");
  CHECK(yarn.types.at("vcores").maximum == 16);
  REQUIRE(yarn.warnings.size() == 1);
  CHECK_THAT(yarn.warnings[0],
             mentions("b.xml:3: yarn.resource-types.gpu.minimum-allocation has no"));
}

TEST_CASE("A bad YARN setting is named, with its line and the cause") {
  const auto [name, value, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"resource-types", "2gpu", "not a name"},
      {"resource-types", "a/b/c", "not a name"},
      {"resource-types", "gpu,gpu", "listed twice"},
      {"resource-types", "vcores", "built in"},
      {"resource-types.yarn.io/gpu.units", "G", "must be empty"},
      {"resource-types.yarn.io/gpu.minimum-allocation", "-1", "not a whole number"},
      {"scheduler.maximum-allocation-mb", "8G", "not a whole number"},
      {"scheduler.minimum-allocation-vcores", "5", "above the maximum of 4"},
  }));
  CHECK_THROWS_WITH(yarn_conf({with_gpus, {name, value}}),
                    mentions("types.xml:3: yarn." + name) && mentions(cause));
}

TEST_CASE("XML that is not a Hadoop configuration is refused") {
  const auto parse = [](const std::string& text) {
    return io::parse_yarn_conf(std::vector<io::TextFile>{{"a.xml", text}});
  };
  CHECK_THROWS_WITH(parse("<property/>"), mentions("one <configuration>"));
  CHECK_THROWS_WITH(parse("<configuration>\n<xi:include href='b.xml'/></configuration>"),
                    mentions("a.xml:2: <xi:include> should be a <property>"));
}

}  // namespace accelsched::testing
