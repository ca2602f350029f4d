// One row for each reader. Most go on to what the command does next with the result.

#include "targets.hpp"

#include <array>
#include <stdexcept>

#include <accelsched/io/container_requests.hpp>
#include <accelsched/io/horovod.hpp>
#include <accelsched/io/job_log.hpp>
#include <accelsched/io/nvidia_smi.hpp>
#include <accelsched/io/openb.hpp>
#include <accelsched/io/slurm_topology.hpp>
#include <accelsched/io/spark.hpp>
#include <accelsched/io/spark_plan.hpp>
#include <accelsched/probe/detail/schedulable.hpp>

#include "scheduler_targets.hpp"

namespace accelsched::fuzz {
namespace {

using File = const io::TextFile&;

/// What was read can be written, and is then read the same.
template <class Value, class WriteAndRead>
void expect_round_trip(const Value& value, WriteAndRead write_and_read) {
  try {
    if (write_and_read(value) == value) return;
  } catch (const InvalidInput& error) {
    throw std::logic_error(error.what());
  }
  throw std::logic_error("what was written is read back differently");
}

void read_jobs(File file) {
  for (const io::LoggedJob& job : io::parse_job_log(file, {.labels = {"rack"}}).jobs) {
    if (job.duration < Duration{} || job.limit.value_or(Duration{}) < Duration{})
      throw std::logic_error("a duration is negative");
    const io::ScheduleRow row{job.name, job.queue, job.gpus, job.submit, job.submit + job.duration};
    io::format_schedule({&row, 1});
  }
}

/// A form feed separates files, so that they are merged too.
std::vector<io::TextFile> files_in(File file) {
  std::vector<io::TextFile> files{{file.name}};
  for (const char letter : file.text) {
    letter == '\f' ? files.push_back({file.name}) : files.back().text.push_back(letter);
  }
  return files;
}

void read_cluster(File file) {
  for (NodeSpec& spec : io::parse_cluster(files_in(file)).nodes)
    static_cast<void>(Node{std::move(spec)});
}

void read_nvidia_smi(File file) {
  const probe::Inventory found =
      io::parse_nvidia_smi(files_in(file), {.columns = {"index", "name"}});
  probe::detail::links_among(probe::detail::schedulable_devices(found), found);
}

void read_topology(File file) {
  io::is_slurm_topology(file);
  io::parse_slurm_topology(file);
}

void read_hostfile(File file) {
  expect_round_trip(io::parse_hostfile(file), [](const auto& hosts) {
    return io::parse_hostfile({"again", io::format_hostfile(hosts)});
  });
}

void read_host_string(File file) {
  expect_round_trip(io::parse_host_string(file.text), [](const auto& hosts) {
    return io::parse_host_string(io::format_host_string(hosts));
  });
}

void read_mesos(File file) {
  const std::vector<io::MesosResource> read = io::parse_mesos_resources(file.text).entries;
  expect_round_trip(read, [](const auto& entries) {
    return io::parse_mesos_resources(io::format_mesos_resources(entries)).entries;
  });
  io::mesos_task_of(read);
  io::mesos_node_of("agent", read);
}

io::SparkPlanOptions cluster_with(io::YarnConf yarn) {
  return {std::move(yarn), {{"a", {cpus(8), memory(32_GiB)}, gpus(2)}, {"b", {cpus(1.5)}}}};
}

void read_spark_conf(File file) {
  const io::SparkConf conf = io::parse_spark_conf(file);
  io::YarnConf yarn;
  yarn.types["yarn.io/gpu"] = {};
  yarn.types["scratch"] = {.units = "G"};
  io::plan_spark(conf, cluster_with(std::move(yarn)));
  const ResourceProfile profile = io::stage_options_of(conf).profile;
  io::standalone_request(profile);
  io::mesos_request(profile, conf);
  io::kubernetes_request(profile, conf);
}

void read_yarn(File file) {
  io::SparkConf conf;
  conf.set("spark.executor.resource.gpu.amount=1");
  conf.set("spark.yarn.executor.resource.scratch.amount=5G");
  io::plan_spark(conf, cluster_with(io::parse_yarn_conf({&file, 1})));
}

constexpr std::array table{
    Target{"nodes", "samples/nodes.csv fuzz/seeds/nodes.csv",
           [](File file) { io::parse_openb_nodes(file); }},
    Target{"tasks", "samples/tasks.csv", [](File file) { io::parse_openb_tasks(file); }},
    Target{"jobs",
           "samples/jobs.csv samples/dated-jobs.csv samples/mixed-jobs.csv fuzz/seeds/jobs.csv",
           read_jobs},
    Target{"sacct",
           "samples/slurm/sacct-P-final.txt samples/slurm/sacct-p-trailing.txt "
           "samples/slurm/sacct-fixed-width.txt",
           read_jobs},
    Target{"sacct-json", "samples/slurm/sacct.json", read_jobs},
    Target{"log-as-jobs", "samples/backfill.jsonl samples/recorded-v1.jsonl", read_jobs},
    Target{"cluster",
           "samples/mixed-nodes.csv samples/slurm/scontrol-show-nodes.txt "
           "samples/slurm/sinfo-N.txt samples/slurm/sinfo.json fuzz/seeds/slurm-cluster.txt",
           read_cluster},
    Target{"kubectl-nodes", "samples/kubectl-nodes.json", read_cluster},
    Target{"swf", "samples/jobs.swf", read_jobs},
    Target{"smi-list", "samples/devices/list.txt fuzz/seeds/machine.txt", read_nvidia_smi},
    Target{"smi-query", "samples/devices/query.csv fuzz/seeds/query.csv", read_nvidia_smi},
    Target{"smi-matrix", "samples/devices/topo.txt", read_nvidia_smi},
    Target{"smi-report", "samples/devices/report.xml", read_nvidia_smi},
    Target{
        "topology",
        "samples/devices/topology.conf samples/devices/blocks.conf samples/devices/topology.yaml",
        read_topology},
    Target{"hostfile", "samples/hosts/hostfile", read_hostfile},
    Target{"host-string", "samples/hosts/hosts.txt", read_host_string},
    Target{"mesos", "samples/hosts/mesos.txt fuzz/seeds/mesos.txt", read_mesos},
    Target{"spark-conf",
           "samples/spark/spark-defaults.conf fuzz/seeds/dynamic.conf fuzz/seeds/kubernetes.conf "
           "fuzz/seeds/mesos.conf",
           read_spark_conf},
    Target{"spark-discovery", "samples/spark/discovery.json",
           [](File file) { io::parse_spark_discovery(file, gpu(1)); }},
    Target{"spark-resources", "samples/spark/resources.json",
           [](File file) { io::parse_spark_resources(file, "spark.executor"); }},
    Target{"spark-pools", "samples/spark/fairscheduler.xml",
           [](File file) { io::parse_spark_pools(file); }},
    Target{"yarn",
           "samples/spark/resource-types.xml samples/spark/capacity-scheduler.xml "
           "fuzz/seeds/yarn-site.xml",
           read_yarn},
    Target{"log", "samples/backfill.jsonl samples/recorded-v1.jsonl", play_log},
    Target{"cluster-snapshot", "samples/snapshots/cluster-1.snapshot", restore_cluster},
    Target{"scheduler-snapshot",
           "samples/snapshots/scheduler-1.snapshot samples/snapshots/scheduler-demand-1.snapshot "
           "samples/snapshots/scheduler-2.snapshot samples/snapshots/scheduler-demand-2.snapshot",
           restore_scheduler},
};

}  // namespace

std::span<const Target> targets() { return table; }

}  // namespace accelsched::fuzz
