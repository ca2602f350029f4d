#include <accelsched/io/openb.hpp>

#include "support/catch.hpp"

namespace accelsched::io {
namespace {

const std::string node_header = "sn,cpu_milli,memory_mib,gpu,model\n";
const std::string task_header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

auto nodes_in(const std::string& text) { return parse_openb_nodes({"n.csv", text}); }
auto tasks_in(const std::string& text) { return parse_openb_tasks({"t.csv", text}); }

}  // namespace

TEST_CASE("A node table reads the same however it was saved") {
  const std::string text = GENERATE(
      node_header + "a,1500,2048,2,T4\nb,8000,1024,0,\n",
      "sn;cpu_milli;memory_mib;gpu;model\r\na;1500,0;2048;2;T4\r\nb;8000;1024;0;\r\n",
      "sn\tcpu_milli\tmemory_mib\tgpu\tmodel\ra\t1500\t2048\t2\tT4\rb\t8000\t1024\t0\t",
      "\"Our\" nodes, 2026\n\nModel, GPU,note,SN,CPU "
      "milli,Memory-MiB\nT4,2.0,\"x,\n\"\"y\",a,1500,2048\n,,,,,\nnan,0,,\"b\",8000,1024,\n",
      node_header + " a , 1500 ,2048,2,T4\n\nb,8e+03,1024,0");
  CAPTURE(text);
  CHECK(nodes_in(text) ==
        std::vector<NodeSpec>{
            {.name = "a", .resources = {cpus(1.5), memory(2_GiB)}, .devices = gpus(2, "T4")},
            {.name = "b", .resources = {cpus(8), memory(1_GiB)}}});
}

TEST_CASE("A task row becomes a request") {
  CHECK(tasks_in(task_header + "a,500,1,1,460,V100| T4\nb,0,0,8,1000,\nc,1000,0,0,0,\n") ==
        std::vector<Task>{{"a", {{cpus(0.5), memory(1_MiB)}, gpu(0.46).of_models({"T4", "V100"})}},
                          {"b", {.devices = gpu(8)}},
                          {"c", {.resources = {cpus(1)}}}});
  CHECK(tasks_in("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,0,0,2,500\n") ==
        std::vector<Task>{{"a", {.devices = gpu(0.5).on_each_of(2)}}});
  CHECK(tasks_in(task_header).empty());
}

TEST_CASE("A bad node table is an error with file, line, column and cause") {
  const auto [rows, message] = GENERATE(table<std::string, std::string>({
      {"a,lots,1,1,T4", "n.csv:2:2: cpu_milli: 'lots' is not a number"},
      {"a,1,-1,1,T4", "n.csv:2:3: memory_mib: '-1' is negative"},
      {"a,1,16Gi,1,T4", "n.csv:2:3: memory_mib: '16Gi' is not a whole number"},
      {"a,1,1,1.5,T4", "n.csv:2:4: gpu: '1.5' is not a whole number"},
      {"a,64.000,1,1,T4",
       "n.csv:2:2: cpu_milli: '64.000' may be a decimal or a number of thousands"},
      {"a,1,1,65,T4", "n.csv:2:4: gpu: '65' is above the limit of 64"},
      {"a,99999999999999999999,1,1,T4", "n.csv:2:2: cpu_milli: '99999999999999999999' is above"},
      {"a,1,1,1,T4\nTotal,1,1,1,", "n.csv:3:1: sn: 'Total' looks like a row of sums"},
      {"a,nan,1,1,T4", "n.csv:2:2: cpu_milli: 'nan' is not a number"},
      {"a,1,1", "n.csv:2:4: gpu: the value is missing"},
      {",1,1,1,T4", "n.csv:2:1: sn: the value is missing"},
      {"a,64,000,1,1,T4", "n.csv:2:6: the row has more fields than the header's 5"},
      {"a,1,1,1,\"T4", "n.csv:2:5: a quote is opened and never closed"},
      {"\"a\"b,1,1,1,T4", "n.csv:2:1: text follows a closing quote"},
      {"a,1,1,1,\"T\n4\"\n\na,1,1,1,T4", "n.csv:5:1: sn: 'a' is on line 2 too"},
      {"", "n.csv: lists no nodes"},
  }));
  CHECK_THROWS_WITH(nodes_in(node_header + rows), mentions(message));
}

TEST_CASE("A bad header is an error that names the columns") {
  CHECK_THROWS_WITH(nodes_in("title\nsn,cpu_milli,gpu\n"),
                    "n.csv:2:4: the header has no column for memory_mib, model");
  CHECK_THROWS_WITH(nodes_in("a\n"), mentions("no header line names the columns sn, cpu_milli"));
  CHECK_THROWS_WITH(nodes_in("sn,cpu_milli,memory_mib,gpu,model,GPU\n"),
                    "n.csv:1:6: a second column is named 'gpu'");
}

TEST_CASE("A task whose GPU columns disagree is an error") {
  CHECK_THROWS_WITH(tasks_in(task_header + "a,1,1,0,500,"),
                    mentions("t.csv:2:5: gpu_milli: must be 0"));
  CHECK_THROWS_WITH(tasks_in(task_header + "a,1,1,1,0,"),
                    mentions("t.csv:2:5: gpu_milli: must be 0"));
  CHECK_THROWS_WITH(tasks_in(task_header + "a,1,1,2,2000,"), mentions("above the limit of 1000"));
  CHECK_THROWS_WITH(tasks_in(task_header + "a,1,1,1,500,T4|"), mentions("t.csv:2:6: gpu_spec"));
}

TEST_CASE("Placements are written with their names quoted as needed") {
  const std::vector<TaskPlacement> rows{{"a", "n", {0, 3}}, {"b,\"c\"", "n", {}}, {"refused"}};
  CHECK(format_placements(rows) == "task,node,devices\na,n,0|3\n\"b,\"\"c\"\"\",n,\nrefused,,\n");
}

TEST_CASE("A name that a spreadsheet would run as a formula is written as text") {
  const auto [name, field] = GENERATE(table<std::string, std::string>({
      {"=1+1", "'=1+1"},
      {"+a", "'+a"},
      {"-1+2", "'-1+2"},
      {"@SUM(A1,A2)", "\"'@SUM(A1,A2)\""},
      {"\t=a", "\"'\t=a\""},
      {"a;=b", "\"a;=b\""},
      {"'=1+1", "''=1+1"},
      {"-1", "-1"},
      {"a=b", "a=b"},
  }));
  const std::vector<TaskPlacement> rows{{name, name}};
  CHECK(format_placements(rows) == "task,node,devices\n" + field + ',' + field + ",\n");
}

}  // namespace accelsched::io
