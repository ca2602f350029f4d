#include <algorithm>

#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/io/job_log.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

io::ClusterListing slurm_cluster(std::initializer_list<std::string> names) {
  std::vector<io::TextFile> files;
  for (const std::string& name : names)
    files.push_back(io::read_text(ACCELSCHED_SAMPLES "/slurm/" + name));
  return io::parse_cluster(files);
}

io::ClusterListing cluster_in(const std::string& text, const io::ClusterOptions& options = {}) {
  return io::parse_cluster(std::vector<io::TextFile>{{"nodes", text}}, options);
}

}  // namespace

TEST_CASE("A label's column may have a bar in its name, for nodes and for jobs") {
  const io::ClusterListing cluster = cluster_in("name,gpus,row|rack\na,8,r1\n");
  CHECK(cluster.nodes.at(0).labels == Labels{{"row|rack", "r1"}});
  const io::JobLog log = io::parse_job_log({"jobs", "submit,duration,gpus,row|rack\n0,1,1,r1\n"},
                                           {.labels = cluster.label_columns});
  CHECK(log.jobs.at(0).labels == LabelSelector{label("row|rack", "r1")});
}

TEST_CASE("An error in a node's cell gives its place once") {
  CHECK_THROWS_WITH(cluster_in("sn,gpu,cpu_milli\na,8,many\n"),
                    "nodes:2:3: cpu_milli: 'many' is not a number");
}

TEST_CASE("A field that is required cannot be left unread") {
  const std::string field = GENERATE("name", "gpus");
  CHECK_THROWS_WITH(cluster_in("name,gpus\na,8\n", {.columns = {{field, "-"}}}),
                    mentions("cannot be left unread"));
  CHECK_THROWS_WITH(
      io::parse_job_log({"jobs", "submit,duration,gpus\n0,1,1\n"}, {.columns = {{"submit", "-"}}}),
      mentions("submit cannot be left unread"));
}

TEST_CASE("Every listing of Slurm's gives the same nodes") {
  const io::ClusterListing cluster = slurm_cluster({GENERATE(
      "scontrol-show-nodes.txt", "scontrol-show-nodes-oneline.txt", "sinfo-N.txt", "sinfo.json")});
  REQUIRE(cluster.nodes.size() == 7);
  CHECK(cluster.nodes[0].devices == gpus(4, "a100"));
  CHECK(cluster.nodes[2].devices.empty());
  CHECK(cluster.nodes[3] == NodeSpec{"h1",
                                     {cpus(64), memory(1000_GiB)},
                                     gpus(8, "h100"),
                                     {{"feature:h100", ""},
                                      {"feature:rack2", ""},
                                      {"partition:big", ""},
                                      {"partition:gpu", ""}}});
  CHECK(cluster.nodes[5].devices == gpus(1, "MIG 3g.40gb") + gpus(4, "MIG 1g.10gb"));
  CHECK(cluster.nodes[6].devices == gpus(2, "t4"));
  CHECK(cluster.nodes[6].labels.at("shards_per_gpu") == "4");
  CHECK_THAT(cluster.notes.at(0), mentions("draining when listed, and taken as in service: c1."));
}

TEST_CASE("The topology and the partitions add levels and limits, in any order of the files") {
  const io::ClusterListing cluster =
      slurm_cluster({"scontrol-show-topology.txt", "scontrol-show-partition.txt", "sinfo.json"});
  CHECK(cluster.levels == std::vector<std::string>{"switch_1", "switch_0"});
  CHECK(cluster.nodes[3].labels.at("switch_0") == "rack2");
  CHECK(cluster.partition_limits ==
        std::map<std::string, Duration>{{"cpu", std::chrono::hours{1}},
                                        {"gpu", std::chrono::hours{48}}});
}

TEST_CASE("A table's node may have several models, and its other columns are labels") {
  const io::ClusterListing cluster = cluster_in(
      GENERATE("node,gpus,model,cpus,memory,rack\na,2|1,A100|T4,8,16G,r1\n",
               "sn,gpu,model,cpu_milli,memory_mib,Rack\na,2,A100,8000,16384,r1\na,1,T4,,,r1\n"));
  CHECK(cluster.nodes ==
        std::vector<NodeSpec>{
            {"a", {cpus(8), memory(16_GiB)}, gpus(2, "A100") + gpus(1, "T4"), {{"rack", "r1"}}}});
  CHECK(cluster.levels == std::vector<std::string>{"rack"});
}

TEST_CASE("A table of nodes is read by naming its columns and units") {
  const io::ClusterOptions options{
      {{"name", "host"}, {"gpus", "cards"}, {"memory", "ram:GiB"}, {"rack", "cabinet"}}};
  CHECK(cluster_in("Host,Cards,RAM,Cabinet\na,1,2,c7\n", options).nodes ==
        std::vector<NodeSpec>{{"a", {memory(2_GiB)}, gpus(1), {{"rack", "c7"}}}});
}

TEST_CASE("A listing of nodes that cannot be trusted is refused with the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"node,gpus\na,1\na,1\n", "nodes:3: 'a' is listed twice"},
      {"node,gpus,model\na,4,A100|T4\n", "a count for each model"},
      {"node,gpus,model\na,40,A100\na,40,T4\n", "over 64 GPUs"},
      {"NodeName=a CPUTot=4 Gres=gpu:2\n",
       "nodes:1: there is no RealMemory; list the nodes with: scontrol show nodes"},
      {"NodeName=a CPUTot=4 RealMemory=1 Gres=gpu:a100:4(S:0", "is cut short"},
      {"PARTITION AVAIL NODES STATE NODELIST\ngpu* up 2 idle a[1-2]\n",
       "there is no CPUS; list the nodes with"},
      {"NODELIST CPUS MEMORY GRES\na[1-2] 32+ 1000 gpu:4\n", "'32+' is not one whole number"},
      {"nodelist;cpus;memory;gres\na;32;1000;\n", "GRES is empty"},
      {"NODELIST|CPUS|MEMORY|GRES\na|32|1000|4 GPUs\n", "is not like gpu:a100:4"},
      {R"({"sinfo": []})", "no list of 'nodes'"},
      {"SwitchName=s Nodes=a\n", "add the output of: scontrol show nodes"},
  }));
  CHECK_THROWS_WITH(cluster_in(text), mentions(cause));
}

}  // namespace accelsched::testing
