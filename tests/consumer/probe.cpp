#include <accelsched/io/nvidia_smi.hpp>
#include <accelsched/probe/live.hpp>
#include <accelsched/probe/node.hpp>

int main() {
  using namespace accelsched;
  const probe::Inventory here = probe::live()->read();
  if (here.gpus.empty() == here.reason.empty()) return 1;
  const std::vector<io::TextFile> saved{{"saved", "<nvidia_smi_log><gpu/></nvidia_smi_log>"}};
  return probe::fill_in({.name = "a"}, io::parse_nvidia_smi(saved)).devices.size() == 1 ? 0 : 1;
}
