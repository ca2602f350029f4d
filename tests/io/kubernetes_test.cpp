#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/io/kubernetes.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {

TEST_CASE("Kubernetes' quantities are read in every spelling, and rounded up") {
  using io::parse_kubernetes_resource;
  CHECK(parse_kubernetes_resource("cpu", "250m") == cpus(0.25));
  CHECK(parse_kubernetes_resource("cpu", "100u") == cpus(0.001));
  CHECK(parse_kubernetes_resource("memory", "1.5Gi") == memory(1536_MiB));
  CHECK(parse_kubernetes_resource("memory", "129e6") == memory(Bytes{129'000'000}));
  CHECK(parse_kubernetes_resource("memory", "1500m") == memory(Bytes{2}));
  CHECK(parse_kubernetes_resource("memory", "1E") == memory(Bytes{1'000'000'000'000'000'000}));
  CHECK(parse_kubernetes_resource("nvidia.com/gpu", "1k") == resource("gpu", 1000));
  CHECK_THROWS_WITH(parse_kubernetes_resource("memory", GENERATE("", "-1", "16GB", "Gi")),
                    mentions("is not a quantity"));
}

TEST_CASE("kubectl's list of nodes is a cluster, with the GPUs that NVIDIA's labels describe") {
  const io::TextFile file = io::read_text(ACCELSCHED_SAMPLES "/kubectl-nodes.json");
  const io::ClusterListing cluster = io::parse_cluster({&file, 1});
  REQUIRE(cluster.nodes.size() == 2);
  CHECK(cluster.nodes[0].resources ==
        ResourceVector{cpus(95.5), memory(1024_GiB), resource("pods", 110)});
  CHECK(cluster.nodes[0].devices == gpus(8, "NVIDIA-H100-80GB-HBM3", 81559_MiB, {9, 0}));
  CHECK(cluster.nodes[1].devices.empty());
  CHECK(cluster.notes ==
        std::vector<std::string>{"Down or draining when listed, and taken as in service: plain.",
                                 "Tainted, and taken as open to every job: h100."});
  CHECK(io::parse_nodes(file) == cluster.nodes);
}

TEST_CASE("kubectl's list of something else is refused with the right command") {
  CHECK_THROWS_WITH(
      io::parse_nodes({"pods.json", R"({"apiVersion": "v1", "items": [{"kind": "Pod"}]})"}),
      mentions("kubectl get nodes -o json"));
}

}  // namespace accelsched::testing
