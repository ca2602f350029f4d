#include <accelsched/io/horovod.hpp>
#include <accelsched/io/slurm_topology.hpp>

#include "support/catch.hpp"

namespace accelsched::io {
namespace {

using Strings = std::vector<std::string>;

Network network_in(const std::string& text) { return parse_slurm_topology({"t", text}); }

Network sample_network(const std::string& name, const std::string& topology = {}) {
  const TextFile file = read_text(ACCELSCHED_SAMPLES "/devices/" + name);
  REQUIRE(is_slurm_topology(file));
  return parse_slurm_topology(file, topology);
}

Strings hosts_in(const std::string& list) {
  Strings names;
  for (const auto& host : network_in("SwitchName=s Nodes=" + list).hosts)
    names.push_back(host.first);
  return names;
}

/// A host's domains, widest first: "core/row1/rack2".
std::string path(const Network& network, const std::string& host) {
  std::string text;
  for (const std::string& level : network.levels) {
    text.append(text.empty() ? "" : "/").append(network.hosts.at(host).at(level));
  }
  return text;
}

}  // namespace

TEST_CASE("A stray comma in topology.yaml is an error, and no endless read") {
  CHECK_THROWS_WITH(io::parse_slurm_topology({"topology.yaml", "- topology: a\n,"}),
                    mentions("stray comma"));
}

TEST_CASE("A Slurm host list has ranges, padding and products") {
  CHECK(hosts_in("n[08-10,15]") == Strings{"n08", "n09", "n10", "n15"});
  CHECK(hosts_in("r[0-1]g[1-2]") == Strings{"r0g1", "r0g2", "r1g1", "r1g2"});
  CHECK(hosts_in("a,n[9-10]-ib") == Strings{"a", "n10-ib", "n9-ib"});
  CHECK_THROWS_WITH(hosts_in("n[3-1]"), "t:1: the range '3-1' runs backwards");
  CHECK_THROWS_WITH(hosts_in("n[-1]"), mentions("not a number"));
  CHECK_THROWS_WITH(hosts_in("n[a-c]"), mentions("not a number"));
  CHECK_THROWS_WITH(hosts_in("n[1-2"), mentions("never closed"));
  CHECK_THROWS_WITH(hosts_in("n[0-65536]"), mentions("more than 65536"));
  CHECK_THROWS_WITH(hosts_in("r[1-2000]n[1-2000]"), mentions("too many names"));
}

TEST_CASE("A switch tree gives each host a domain at every level") {
  const Network network =
      parse_slurm_topology(read_text(ACCELSCHED_SAMPLES "/devices/topology.conf"));
  CHECK(network.levels == Strings{"switch_2", "switch_1", "switch_0"});
  CHECK(network.hosts.size() == 16);
  CHECK(path(network, "n05") == "core/row1/rack2");
  CHECK(path(network, "login") == "core/row2/rack4");
}

TEST_CASE("Domains nest even where the switches are no tree") {
  const std::string leaves =
      "switchname=a NODES=\"a1\"\nSwitchName = b Nodes=b1,\\\n b2 # two\n"
      "SwitchName=c Nodes=c1\n";
  SECTION("Without a root, the parts are fabrics that no gang spans") {
    const Network network = network_in(leaves + "SwitchName=ab Switches=a,b");
    CHECK(network.levels == Strings{"switch_fabric", "switch_1", "switch_0"});
    CHECK(path(network, "b2") == "ab/ab/b");
    CHECK(path(network, "c1") == "c/c/c");
  }
  SECTION("A leaf right under the root stands alone in between") {
    CHECK(path(network_in(leaves + "SwitchName=top Switches=ab,c\nSwitchName=ab Switches=a,b"),
               "c1") == "top/c/c");
  }
  SECTION("Spines that share a leaf are one domain") {
    const Network network =
        network_in(leaves + "SwitchName=s1 Switches=a,b\nSwitchName=s2 Switches=b,c");
    CHECK(path(network, "c1") == "s1/c");
  }
  SECTION("A host on two leaves stays on the first") {
    const Network network = network_in(leaves + "SwitchName=d Nodes=c1,d1");
    CHECK(path(network, "c1") == "c/c");
    CHECK(path(network, "d1") == "d/d");
    CHECK_THAT(network.warnings.at(0), mentions("'c1' is on 'c'"));
  }
}

TEST_CASE("Adjacent blocks combine into the larger sizes") {
  const Network network = network_in(
      "BlockName=a Nodes=a[1-2]\nBlockName=b Nodes=b[1-3]\nBlockName=c "
      "Nodes=c[1-2]\nBlockSizes=2,4,16");
  CHECK(network.levels == Strings{"block_16", "block_4", "block"});
  CHECK(path(network, "b3") == "a/a/b");
  CHECK(path(network, "c1") == "a/c/c");
}

TEST_CASE("A leaf may be empty, and a block below the base size") {
  const Network tree = sample_network("emptyleaf.conf");
  CHECK(tree.levels == Strings{"switch_1", "switch_0"});
  CHECK(path(tree, "n2") == "top/s0");
  CHECK(network_in("SwitchName=spare\nSwitchName=s Nodes=n").levels == Strings{"switch_0"});
  CHECK(path(sample_network("short.conf"), "n35") == "b2");
}

TEST_CASE("Without sizes, blocks double until one domain holds them all, four times at most") {
  const Network network = sample_network("nosizes.conf");
  CHECK(network.levels == Strings{"block_8", "block_4", "block"});
  CHECK(path(network, "n7") == "b1/b3/b4");
  std::string many = "BlockName=empty\n";
  for (int at = 0; at < 40; ++at)
    many += "BlockName=b" + std::to_string(at) + " Nodes=n" + std::to_string(at) + "x[1-3]\n";
  CHECK(network_in(many).levels == Strings{"block_48", "block_24", "block_12", "block_6", "block"});
}

TEST_CASE("topology.yaml gives the cluster's default topology, or the one that is named") {
  CHECK(path(sample_network("topology.yaml"), "n4") == "spine/leaf1");
  CHECK(sample_network("topology.yaml", "nvlink") ==
        network_in("BlockName=left Nodes=n[1-2]\nBlockName=right Nodes=n[3-4]\nBlockSizes=2,4"));
  CHECK(sample_network("topology.yaml", "anywhere") == Network{});
  CHECK_THROWS_WITH(sample_network("topology.yaml", "ib"), mentions("only anywhere, infiniband"));
  CHECK_THROWS_WITH(sample_network("topology.conf", "ib"), mentions("is no topology.yaml"));
  CHECK(path(network_in("[{topology: a, tree: {switches: [{switch: s, nodes: 007}]}},\r\n"
                        " {topology: b, ring: {}}]"),
             "007") == "s");
}

TEST_CASE("A faulty topology.yaml is refused with the line and the cause") {
  const auto [rest, message] = GENERATE(table<const char*, const char*>({
      {"  tree: {switches: [", "the YAML cannot be read"},
      {"  tre: {}", "t:2: 'tre' is not one of"},
      {"  flat: false", "t:1: 'a' needs one of tree"},
      {"  flat: true\n  tree: {}", "t:1: 'a' needs one of tree"},
      {"  flat: true\n  cluster_default: perhaps", "t:3: the YAML cannot be read"},
      {"  flat: true\n- topology: a\n  flat: true", "t:3: 'a' is defined twice"},
      {"  flat: true\n---\n- topology: b\n  flat: true", "should be one list"},
      {"  ring: {rings: []}", "t:1: topology 'a' is no tree, block or flat one"},
      {"  tree:\n    switches:\n    - {switch: s, nodes: [x, y]}", "t:4: nodes should be one"},
      {"  tree:\n    switches:\n    - {switch: s, nodes: x, nodes: y}",
       "t:4: 'nodes' is given twice"},
      {"  tree:\n    switches:\n    - {switch: s, children: x}", "t:4: no line defines switch 'x'"},
      {"  block:\n    block_sizes: [2, 6]", "t:3: the block size '6'"},
  }));
  CHECK_THROWS_WITH(network_in(std::string("- topology: a\n") + rest), mentions(message));
}

TEST_CASE("A faulty topology.conf is refused with the line and the cause") {
  const auto [text, message] = GENERATE(table<const char*, const char*>({
      {"# nothing", "t: defines no switch"},
      {"SwitchName=a Switches=b\nSwitchName=b Switches=a", "t:2: switch 'b' closes a loop"},
      {"SwitchName=a Switches=b", "t:1: no line defines switch 'b'"},
      {"SwitchName=a Nodes=x\nSwitchName=a Nodes=y", "t:2: 'a' is defined twice"},
      {"SwitchName=a Nodes=x Switches=b", "has both nodes and switches"},
      {"SwitchName=a Node=x", "the key 'node' does not belong"},
      {"SwitchName=a Nodes=x, y", "'y' is not KEY=VALUE"},
      {"SwitchName=a Nodes=x\nBlockName=b Nodes=y", "t:2: a file describes switches or blocks"},
      {"BlockName=a Nodes=x\nBlockName=b Nodes=x", "t:2: node 'x' is in block 'a' already"},
      {"BlockName=a", "no block sizes, and no node"},
      {"BlockSizes=2,6", "the block size '6'"},
      {"RingName=r Nodes=x", "only trees and blocks"},
  }));
  CHECK_THROWS_WITH(network_in(text), mentions(message));
}

TEST_CASE("Horovod's host string and hostfile are read and written") {
  const std::vector<HostSlots> hosts{{"b-1.x", 2}, {"a_0", 0}};
  CHECK(format_host_string(hosts) == "b-1.x:2,a_0:0");
  CHECK(format_hostfile(hosts) == "b-1.x slots=2\na_0 slots=0\n");
  CHECK(parse_host_string(" b-1.x:2 , a_0:0") == hosts);
  CHECK(parse_hostfile({"h", "# ours\n\nb-1.x slots=2 max_slots=4\r\na_0\tslots=0 # idle"}) ==
        hosts);
}

TEST_CASE("A list of hosts that Horovod would misread is refused") {
  for (const char* text : {"", "a", "a:", "a:-1", "a:2,", "[::1]:2", "a b:2", "a:2,a:2"}) {
    CHECK_THROWS_AS(parse_host_string(text), InvalidInput);
  }
  CHECK_THROWS_WITH(parse_hostfile({"h", "a slots=1\nb"}), mentions("h:2: 'b' has no count"));
  CHECK_THROWS_WITH(parse_hostfile({"h", "a gpus=1"}), mentions("'gpus=1' is out of place"));
  CHECK_THROWS_WITH(parse_hostfile({"h", "a slots=1\na slots=1"}), mentions("listed twice"));
  CHECK_THROWS_WITH(format_host_string(std::vector<HostSlots>{{"a,b", 1}}), mentions("host name"));
  CHECK_THROWS_WITH(format_hostfile({}), mentions("no hosts"));
}

}  // namespace accelsched::io
