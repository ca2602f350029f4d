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

TEST_CASE("Spark case 23: a minimum of one GPU gives one to a container that asks for none") {
  CHECK(normalise_yarn_request(amounts(1408, 1, 0), with_minimum("1024", "1")) ==
        amounts(2048, 1, 1));
  CHECK(normalise_yarn_request(amounts(1408, 1, 0), with_minimum("1024", "0")) ==
        amounts(2048, 1, 0));
}

TEST_CASE("Spark case 24: YARN rounds up to the minimum's multiples, and stops at the maximum") {
  CHECK(normalise_yarn_request(amounts(4505, 3, 3), with_minimum("1024", "2")) ==
        amounts(5120, 3, 4));
  CHECK(normalise_yarn_request(amounts(8000, 1, 5), with_minimum("3072", "4")) ==
        amounts(8192, 1, 6));
}

TEST_CASE("Spark case 25: YARN's units") {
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

TEST_CASE("The Fair Scheduler rounds by increments, and the default calculator drops GPUs") {
  const io::YarnConf fair =
      yarn_conf({with_gpus,
                 {"resourcemanager.scheduler.class", "org.apache.FairScheduler"},
                 {"scheduler.increment-allocation-mb", "100"},
                 {"resource-types.memory-mb.increment-allocation", "3Gi"},
                 {"resource-types.yarn.io/gpu.minimum-allocation", "2"}});
  CHECK(normalise_yarn_request(amounts(1408, 3, 3), fair) == amounts(3072, 3, 3));
  const io::YarnConf by_memory = yarn_conf(
      {with_gpus,
       {"scheduler.capacity.resource-calculator", "org.apache.DefaultResourceCalculator"}});
  CHECK(normalise_yarn_request(amounts(1408, 3, 3), by_memory) == amounts(2048, 1, 0));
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
