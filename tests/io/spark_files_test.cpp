#include <accelsched/io/spark.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;

io::SparkConf conf_of(const std::string& text) { return io::parse_spark_conf({"app.conf", text}); }

std::string value_of_a(const std::string& text) {
  return conf_of(text).settings.at("spark.a").value;
}

std::string addresses_of(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices) text += device.kind + ':' + device.address + ' ';
  return text;
}

std::string discovered(const std::string& output, int amount = 1) {
  return addresses_of(io::parse_spark_discovery({"script", output}, gpu(amount)));
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int count = 0; count < times; ++count) all += text;
  return all;
}

}  // namespace

TEST_CASE("Separators, a # inside a line, and a repeated key") {
  const io::SparkConf conf = conf_of("spark.a 1\nspark.c : 3\nspark.d 4 # x\nspark.a 9\n");
  CHECK(conf.settings.at("spark.a") == io::SparkSetting{"9", "app.conf", 4});
  CHECK(conf.settings.at("spark.c").value == "3");
  CHECK(conf.settings.at("spark.d").value == "4 # x");
  CHECK(conf.warnings ==
        std::vector<std::string>{"app.conf:4: spark.a replaces the value on line 1"});
}

TEST_CASE("spark-defaults.conf is read as Java reads properties") {
  CHECK(value_of_a("  ! note\r\n# note \\\r\n\tspark.a=\"x y\"  \r\n") == "\"x y\"");
  CHECK(value_of_a("spark.a one,\\\r\n    two,\\\n  #three") == "one,two,#three");
  CHECK(value_of_a("spark.a C:\\\\\nspark.b 2") == "C:\\");
  CHECK(value_of_a("spark.a x\\ \nspark.b 2") == "x");
  CHECK(value_of_a("spark.a x\\") == "x");
  CHECK(value_of_a("spark.a = = 1") == "= 1");
  CHECK(value_of_a("spark.a").empty());
  CHECK(value_of_a(R"(spark.a \t1\t)") == "1");
  CHECK(value_of_a(R"(spark.\u0061 \u00e9\u20ac\ud83d\ude00\q\tz)") == "é€😀q\tz");
  CHECK(conf_of(R"(spark.a\:b c)").settings.contains("spark.a:b"));
  CHECK_THROWS_WITH(conf_of("spark.a 1,\\\n2\nspark.b C:\\users"),
                    mentions("app.conf:3: \\u needs"));
  CHECK_THROWS_WITH(conf_of(std::string(5U << 20U, '#')), mentions("larger than 4 MiB"));
}

TEST_CASE("Lines that Spark would pass over in silence get a warning") {
  const io::SparkConf pasted = conf_of("--conf spark.a=1\nspark.b 2");
  CHECK_FALSE(pasted.settings.contains("spark.a"));
  CHECK(conf_of("").warnings.at(0) == "app.conf has no settings");
  CHECK_THAT(pasted.warnings.at(0), mentions("app.conf:1: '--conf' is ignored"));
  CHECK_THAT(conf_of("spark.a\u00a01").warnings.at(0), mentions("is read as a key"));
}

TEST_CASE("A --conf pair overrides the file, and splits at its first =") {
  io::SparkConf conf = conf_of("spark.a 1");
  conf.set("spark.a=-Dx=y");
  CHECK(conf.settings.at("spark.a") == io::SparkSetting{"-Dx=y"});
  CHECK(conf.warnings.empty());
  CHECK_THROWS_WITH(conf.set("spark.a"), mentions("KEY=VALUE"));
}

TEST_CASE("Spark's sizes are whole, binary, and cut to the key's unit") {
  CHECK(io::parse_spark_size(" 2TB ") == 2_TiB);
  CHECK(io::parse_spark_size("512", 1_B) == 512_B);
  CHECK(io::parse_spark_size("1048575b") == 0_B);
  for (const char* bad : {"", "g", "2 g", "4GiB", "-1g", "nan", "1e3"}) {
    CHECK_THROWS_WITH(io::parse_spark_size(bad), mentions("is not a size"));
  }
  CHECK_THROWS_WITH(io::parse_spark_size("8192p"), mentions("too large"));
  CHECK_THROWS_WITH(io::parse_spark_size("99999999999999999999"), mentions("too large"));
}

TEST_CASE("Spark's times are whole, and cut to the key's unit") {
  CHECK(io::parse_spark_time("3") == 3s);
  CHECK(io::parse_spark_time("3", 1ms) == 3ms);
  CHECK(io::parse_spark_time("1999ms") == 1s);
  CHECK(io::parse_spark_time("2500us", 1ms) == 2ms);
  CHECK(io::parse_spark_time("2MIN") == io::parse_spark_time("2m"));
  CHECK(io::parse_spark_time("1d") == 24h);
  CHECK_THROWS_WITH(io::parse_spark_time("1.5s"), mentions("is not a time"));
  CHECK_THROWS_WITH(io::parse_spark_time("9223372036854775807d"), mentions("too large"));
}

TEST_CASE("A script may list more addresses, but not fewer or another name") {
  CHECK(discovered(R"({"name":"gpu","addresses":["0","1","2"]})", 2) == "gpu:0 gpu:1 gpu:2 ");
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu","addresses":["0"]})", 2),
                    "script: lists 1 of the 2 gpu addresses needed");
  CHECK_THROWS_WITH(discovered(R"({"name":"GPU","addresses":["0","1"]})", 2),
                    "script: names 'GPU', and not 'gpu'");
}

TEST_CASE("Discovery output may have numbers, other fields, and text after it") {
  CHECK(discovered(R"({"name":"gpu","x":{},"addresses":[3,"GPU-a"]} done)") == "gpu:3 gpu:GPU-a ");
}

TEST_CASE("Broken discovery output is refused with its cause") {
  CHECK_THROWS_WITH(discovered("\nLoading...\n{}"), mentions("script:2: the JSON is broken"));
  CHECK_THROWS_WITH(discovered(""), mentions("the JSON is broken"));
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu "})"), mentions("has a blank"));
  CHECK_THROWS_WITH(discovered("[]"), mentions("an object with the string \"name\""));
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu","addresses":"0,1"})"), mentions("the array"));
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu","addresses":[""]})"), mentions("not an address"));
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu","addresses":[0,"0"]})"), mentions("'0' twice"));
  CHECK_THROWS_WITH(discovered(R"({"name":"gpu","addresses":[1e999]})"), mentions("too large"));
  CHECK_THROWS_WITH(discovered(repeated("[", 100'000) + repeated("]", 100'000)),
                    mentions("32 levels"));
}

TEST_CASE("A resources file gives each component its own devices") {
  const io::TextFile file{"r.json", R"([
    {"id":{"componentName":"spark.executor","resourceName":"gpu"},"addresses":["4","5"]},
    {"id":{"componentName":"spark.driver","resourceName":"gpu"},"addresses":["0"]},
    {"id":{"componentName":"spark.executor","resourceName":"fpga"},"addresses":["4"]}])"};
  CHECK(addresses_of(io::parse_spark_resources(file, "spark.executor")) == "gpu:4 gpu:5 fpga:4 ");
  CHECK(io::parse_spark_resources(file, "spark.worker").empty());
  CHECK_THROWS_WITH(io::parse_spark_resources(file, "executor"), mentions("not spark.executor"));
  CHECK_THROWS_WITH(io::parse_spark_resources({"r.json", R"([{"name":"gpu"}])"}, "spark.worker"),
                    mentions("r.json: entry 1: needs an object with the object \"id\""));
  CHECK_THROWS_WITH(io::parse_spark_resources({"r.json", "{}"}, "spark.worker"), mentions("array"));
}

TEST_CASE("A resources file that nearly names the component or the GPU is refused") {
  const auto read = [](const std::string& component, const std::string& kind) {
    return io::parse_spark_resources(
        {"r.json", R"([{"addresses":["0"],"id":{"componentName":")" + component +
                       R"(","resourceName":")" + kind + "\"}}]"},
        "spark.worker");
  };
  CHECK_THROWS_WITH(read("spark.worker", "GPU"), mentions("'GPU' should be spelt 'gpu'"));
  CHECK_THROWS_WITH(read("Spark.Worker", "gpu"), mentions("should be spelt 'spark.worker'"));
}

TEST_CASE("fairscheduler.xml gives pools, and a bad value leaves the default") {
  const io::SparkPools read = io::parse_spark_pools({"pools.xml", R"(<allocations>
    <pool name="etl"><schedulingMode>FAIR</schedulingMode><weight> 2 </weight>
      <minShare>3</minShare></pool>
    <pool name="adhoc"><weight>1.5</weight></pool></allocations>)"});
  CHECK(read.pools == std::vector<PoolSpec>{{"etl", PoolOrder::fair, 2, 3}, {"adhoc"}});
  REQUIRE(read.warnings.size() == 1);
  CHECK_THAT(read.warnings[0], mentions("pools.xml:4: <weight> '1.5' is ignored"));
}

TEST_CASE("A broken fairscheduler.xml is refused with its cause") {
  const auto parse = [](const std::string& inside) {
    return io::parse_spark_pools({"pools.xml", "<allocations>" + inside + "</allocations>"});
  };
  CHECK_THROWS_WITH(parse("\n<pool>"), mentions("pools.xml:2: the XML is broken"));
  CHECK_THROWS_WITH(parse("<queue name='a'/>"), mentions("<queue> should be a <pool"));
  CHECK_THROWS_WITH(parse("<pool name='a'/><pool name='a'/>"), mentions("listed twice"));
  CHECK_THROWS_WITH(parse(repeated("<a>", 100'000) + repeated("</a>", 100'000)),
                    mentions("32 levels"));
}

}  // namespace accelsched::testing
