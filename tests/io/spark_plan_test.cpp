#include <accelsched/io/spark_plan.hpp>

#include "support/catch.hpp"
#include "support/spark.hpp"

namespace accelsched::testing {
namespace {

const std::string one_gpu = "executor.resource.gpu.amount 1";
const std::string task_gpu = "task.resource.gpu.amount 1";
const std::string script = "executor.resource.gpu.discoveryScript ./find";

io::SparkPlan plan_of(std::initializer_list<std::string> lines,
                      const io::SparkPlanOptions& options = {}) {
  return io::plan_spark(spark_conf(lines), options);
}

/// "2 by gpu".
std::string slots_of(std::initializer_list<std::string> lines) {
  const Slots slots = plan_of(lines).slots;
  return std::to_string(slots.count) + " by " + slots.limited_by;
}

std::string slots_of(int cores, const std::string& gpus, const std::string& task_gpus,
                     int task_cpus = 1) {
  return slots_of({"executor.cores " + std::to_string(cores),
                   "executor.resource.gpu.amount " + gpus, "task.resource.gpu.amount " + task_gpus,
                   "task.cpus " + std::to_string(task_cpus)});
}

std::string warnings_of(const io::SparkPlan& plan) {
  std::string text;
  for (const std::string& warning : plan.warnings) text += warning + '\n';
  return text;
}

NodeSpec node(const std::string& name, int cores, int gpu_count) {
  return {name, {cpus(cores), memory(32_GiB)}, gpus(gpu_count)};
}

Quantity gpus_in(const ResourceVector& amounts) {
  return Quantity::from_units(amounts.units_of("gpu"));
}

}  // namespace

TEST_CASE("GPUs limit the slots, and CPUs win a tie") {
  CHECK(slots_of(8, "2", "1") == "2 by gpu");
  CHECK(slots_of(8, "2", "0.25") == "8 by cpus");
}

TEST_CASE("Fractions are counted on each GPU") {
  CHECK(slots_of(16, "2", "0.3") == "6 by gpu");
  CHECK(slots_of(16, "1", "0.3333") == "3 by gpu");
  CHECK(slots_of(16, "1", "0.334") == "2 by gpu");
  CHECK(slots_of(16, "1", "0.1") == "10 by gpu");
}

TEST_CASE("Tasks of several GPUs or CPUs") {
  CHECK(slots_of(8, "5", "2") == "2 by gpu");
  CHECK(slots_of(8, "4", "1", 3) == "2 by cpus");
}

TEST_CASE("Amounts that Spark refuses") {
  CHECK_THROWS_WITH(slots_of(8, "2", "0.7"), mentions("at most 0.5, or whole"));
  CHECK_THROWS_WITH(slots_of(8, "2", "1.5"), mentions("at most 0.5, or whole"));
  CHECK_THROWS_WITH(slots_of(8, "0.5", "0.5"),
                    mentions("executor.resource.gpu.amount: must be whole"));
  CHECK_THROWS_WITH(slots_of(8, "1", "2"), mentions("a task needs 2 gpu, but an executor has 1"));
  CHECK_THROWS_WITH(plan_of({task_gpu}), mentions("set spark.executor.resource.gpu.amount=1"));
}

TEST_CASE("Tasks that ask for no GPU are limited by CPUs") {
  CHECK(slots_of({"executor.cores 8", "executor.resource.gpu.amount 2"}) == "8 by cpus");
  CHECK(slots_of(8, "2", "0") == "8 by cpus");
}

TEST_CASE("The plan loses a slot where Spark's doubles do") {
  CHECK(slots_of(100, "1", "0.010752688172043012") == "92 by gpu");  // 1/93
  CHECK(slots_of(100, "1", "0.010101010101010102") == "98 by gpu");  // 1/99
}

TEST_CASE("Cores count only if they are set, or the master is YARN or Kubernetes") {
  const std::string quarter = "task.resource.gpu.amount 0.25";
  CHECK(slots_of({"master spark://m", one_gpu, quarter}) == "4 by gpu");
  CHECK(slots_of({"master yarn", one_gpu, quarter}) == "1 by cpus");
  CHECK(slots_of({"master spark://m", "task.cpus 4"}) == "1 by cpus");
}

TEST_CASE("A GPU minimum in YARN hands the application master a GPU, and costs an executor") {
  const io::SparkPlan plan =
      plan_of({one_gpu, task_gpu, script},
              {yarn_conf({with_gpus, {"resource-types.yarn.io/gpu.minimum-allocation", "1"}}),
               {node("a", 8, 1), node("b", 8, 1)}});
  CHECK(gpus_in(plan.driver.requested) == 0);
  CHECK(gpus_in(plan.driver.granted) == 1);
  CHECK(plan.nodes.at(0).executors + plan.nodes.at(1).executors == 1);
  CHECK_THAT(warnings_of(plan),
             mentions("set yarn.resource-types.yarn.io/gpu.minimum-allocation=0") &&
                 mentions("only 1 of 2 executors fit, for lack of gpu"));
}

TEST_CASE("Executors get no GPU from a YARN that does not count them") {
  const io::SparkPlan undeclared = plan_of({one_gpu, task_gpu, script}, {yarn_conf({})});
  CHECK(gpus_in(undeclared.executor.granted) == 0);
  CHECK(warnings_of(undeclared) ==
        "the executor gets no yarn.io/gpu; add it to yarn.resource-types\n");
}

TEST_CASE("Under YARN's default calculator, a node takes executors until its memory is full") {
  const std::string calculator = "scheduler.capacity.resource-calculator";
  const auto plan_under = [](YarnProperties properties) {
    return plan_of({"executor.cores 4"},
                   {yarn_conf(properties), {{"a", {cpus(8), memory(25_GiB)}}}});
  };
  for (const io::SparkPlan& plan :
       {plan_under({}), plan_under({{calculator, "org.apache.DefaultResourceCalculator"}}),
        plan_under({{"resourcemanager.scheduler.class", "org.apache.FifoScheduler"}})}) {
    CHECK(plan.nodes.at(0).executors == 12);
    CHECK(plan.nodes.at(0).limited_by == "memory");
    CHECK(plan.nodes.at(0).idle.empty());
    CHECK_THAT(warnings_of(plan), mentions("containers on 'a' use 49 of its 8 cpus"));
  }
  CHECK(plan_under({{calculator, "org.apache.DominantResourceCalculator"}}).nodes.at(0).executors ==
        1);
  CHECK_THROWS_WITH(plan_under({with_gpus, {calculator, "org.apache.DefaultResourceCalculator"}}),
                    mentions("types.xml:3") && mentions("YARN does not start"));
}

TEST_CASE("A heap that Spark would not start with is an error") {
  CHECK_THROWS_WITH(plan_of({"executor.memory 4096"}),
                    mentions("app.conf:1: spark.executor.memory") && mentions("as in 4096m"));
  CHECK_THROWS_WITH(plan_of({"executor.memory 8"}), mentions("as in 8g"));
  CHECK_THROWS_WITH(plan_of({"executor.memory 449m"}), mentions("Spark needs 450 MiB"));
  CHECK(plan_of({"executor.memory 450m"}).executor.requested.memory() == 834_MiB);
  CHECK_THROWS_WITH(plan_of({"master yarn", "driver.memory 4096"}), mentions("as in 4096m"));
  CHECK(plan_of({"master yarn", "submit.deployMode cluster", "driver.memory 4096"})
            .driver.requested.memory() == 4505_MiB);
}

TEST_CASE("A container above YARN's maximum is an error, or a warning if none was stated") {
  CHECK_THROWS_WITH(
      plan_of({"executor.cores 8"}, {yarn_conf({{"scheduler.maximum-allocation-vcores", "6"}})}),
      mentions("the executor's container: YARN rejects a request for 8 vcores"));
  const io::SparkPlan plan = plan_of({"executor.memory 8g"}, {yarn_conf({})});
  CHECK(plan.executor.granted.memory() == 9_GiB);
  CHECK_THAT(warnings_of(plan), mentions("unless yarn.scheduler.maximum-allocation-mb is raised"));
}

TEST_CASE("The driver goes where it costs no executor, and to no node in client mode") {
  const io::SparkPlanOptions cluster{.nodes = {node("gpu", 8, 2), node("plain", 8, 0)}};
  const auto plan_in = [&](const std::string& mode) {
    return plan_of({"executor.cores 4", one_gpu, task_gpu, "submit.deployMode " + mode}, cluster);
  };
  const io::SparkPlan plan = plan_in("cluster");
  CHECK(plan.nodes.at(0).executors == 2);
  CHECK(plan.nodes.at(0).idle == ResourceVector{memory(32_GiB - 1408_MiB * 2)});
  CHECK(plan.nodes.at(1).has_driver);
  CHECK(plan.nodes.at(1).limited_by == "gpu");
  CHECK_FALSE(plan_in("client").nodes.at(1).has_driver);
}

TEST_CASE("Containers that fit no node get a warning") {
  const io::SparkPlanOptions cluster{.nodes = {node("a", 8, 1)}};
  CHECK_THAT(warnings_of(plan_of({"master yarn", "executor.memory 32g"}, cluster)),
             mentions("no executor fits, for lack of memory"));
  CHECK_THAT(warnings_of(plan_of({"master yarn", "yarn.am.cores 9"}, cluster)),
             mentions("no node has room for the driver"));
}

TEST_CASE("A standalone executor without a number of cores takes all of its worker's") {
  const io::SparkPlan plan =
      plan_of({"master spark://m", "task.cpus 2"}, {.nodes = {node("a", 9, 0)}});
  CHECK(plan.executor.granted == ResourceVector{memory(1_GiB)});
  CHECK(plan.nodes.at(0).executors == 1);
  CHECK(plan.nodes.at(0).slots == 4);
}

TEST_CASE("Kubernetes needs a vendor, and packs pods by the cores that they request") {
  CHECK_THROWS_WITH(plan_of({"master k8s://c", one_gpu}),
                    mentions("set spark.executor.resource.gpu.vendor=nvidia.com"));
  const io::SparkPlan plan =
      plan_of({"master k8s://c", "executor.cores 4", "kubernetes.executor.request.cores 500m"},
              {.nodes = {node("a", 8, 0)}});
  CHECK(plan.slots.count == 4);
  CHECK(plan.nodes.at(0).executors == 16);
}

TEST_CASE("On Mesos the first executors take all the GPUs that the ceiling allows") {
  const io::SparkPlan plan =
      plan_of({"master mesos://m", "executor.cores 1", one_gpu, task_gpu, "mesos.gpus.max 5"},
              {.nodes = {node("a", 8, 4), node("b", 8, 4), node("c", 8, 4)}});
  CHECK(gpus_in(plan.executor.granted) == 4);
  CHECK(gpus_in(plan.nodes.at(0).idle) == 0);
  CHECK(gpus_in(plan.nodes.at(1).idle) == 3);
  CHECK(plan.nodes.at(2).executors == 0);
  CHECK_THAT(warnings_of(plan_of({"master mesos://m", one_gpu})),
             mentions("spark.mesos.gpus.max is 0"));
}

TEST_CASE("A driver that asks for a GPU gets one, and needs a discovery script of its own") {
  const io::SparkPlan plan = plan_of({"submit.deployMode cluster", "driver.resource.gpu.amount 1"},
                                     {yarn_conf({with_gpus})});
  CHECK(gpus_in(plan.driver.granted) == 1);
  CHECK_THAT(warnings_of(plan), mentions("set spark.driver.resource.gpu.discoveryScript"));
}

TEST_CASE("Waste comes with the setting that ends it") {
  CHECK_THAT(warnings_of(plan_of({"executor.cores 8", one_gpu, task_gpu})),
             mentions("7 of 8 cpus stay idle on every executor; set spark.executor.cores=1"));
  CHECK_THAT(warnings_of(plan_of({"executor.cores 1", one_gpu, "task.resource.gpu.amount 0.25"})),
             mentions("0.75 of 1 gpu stay idle on every executor; set spark.executor.cores=4"));
  CHECK_THAT(warnings_of(plan_of({"executor.cores 3", one_gpu, "task.resource.gpu.amount 0.3"})),
             mentions("make spark.task.resource.gpu.amount divide 1"));
}

TEST_CASE("A likely mistake that Spark accepts gets a warning, with what to set") {
  const auto [line, advice] = GENERATE(table<std::string, std::string>({
      {one_gpu, "no task is given; set spark.task.resource.gpu.amount=1"},
      {one_gpu, "set spark.executor.resource.gpu.discoveryScript"},
      {"executor.resource.GPU.amount 1", "only for 'gpu' and 'fpga', and not for 'GPU'"},
      {"executor.resources.gpu.amount 1", "set spark.executor.resource.gpu.amount"},
      {"executor.gpus 1", "set spark.executor.resource.gpu.amount"},
      {"executor.memoryoverhead 2g", "set spark.executor.memoryOverhead"},
      {"yarn.executor.resource.gpu.amount 1", "set spark.executor.resource.gpu.amount instead"},
      {"memory.offHeap.size 2g", "spark.memory.offHeap.enabled=true"},
      {"executor.pyspark.memory 2g", "spark.yarn.isPython=true"},
      {"mesos.gpus.max 2", "no effect outside Mesos"},
      {"driver.resource.gpu.amount 1", "also goes to the application master"},
      {"yarn.driver.resource.tpu.amount 1", "no effect in client mode"},
  }));
  CHECK_THAT(warnings_of(plan_of({"master yarn", line})), mentions(advice));
}

TEST_CASE("The application master's overhead has no factor or minimum to set") {
  const io::SparkPlan plan =
      plan_of({"master yarn", "yarn.am.memoryOverheadFactor 2", "yarn.am.minMemoryOverhead 1g"});
  CHECK(plan.driver.requested.memory() == 512_MiB + 384_MiB);
  CHECK_THAT(warnings_of(plan), mentions("spark.yarn.am.minMemoryOverhead is not one of Spark's "
                                         "keys; set spark.yarn.am.memoryOverhead\n"));
  CHECK(plan_of({"master yarn", "yarn.am.memory 10g"}).driver.requested.memory() == 11_GiB);
  CHECK(plan_of({"master yarn", "yarn.am.memoryOverhead 512"}).driver.requested.memory() == 1_GiB);
}

TEST_CASE("A plan with GPUs says that it assumes the dominant calculator, unless a file tells") {
  const auto warnings_under = [](YarnProperties properties) {
    return warnings_of(plan_of({one_gpu, task_gpu, script}, {yarn_conf(properties)}));
  };
  const std::string calculator = "scheduler.capacity.resource-calculator";
  CHECK_THAT(warnings_under({with_gpus}), mentions("this plan assumes"));
  CHECK_THROWS_WITH(warnings_under({with_gpus, {calculator, "Dominant"}}),
                    mentions("not one of YARN's"));
  CHECK(warnings_under({with_gpus, {calculator, "org.apache.DominantResourceCalculator"}}).empty());
  CHECK(warnings_under({with_gpus, {"resourcemanager.scheduler.class", "FairScheduler"}}).empty());
  CHECK(plan_of({"executor.cores 1"}, {yarn_conf({with_gpus})}).warnings.empty());
}

TEST_CASE("The slot that Spark's doubles lose is counted as waste") {
  const Slots slots =
      plan_of({"executor.cores 93", one_gpu, "task.resource.gpu.amount 0.010752688172043012"})
          .slots;
  CHECK(slots.waste == std::vector<Waste>{{"cpus", Quantity{1}, Quantity{93}},
                                          {"gpu", Quantity{0.010752704}, Quantity{1}}});
}

}  // namespace accelsched::testing
