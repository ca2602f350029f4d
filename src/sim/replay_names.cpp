#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>
#include <accelsched/sim/replay.hpp>

namespace accelsched::sim {
namespace {

[[noreturn]] void reject(const char* what, std::string_view name,
                         const std::vector<std::string>& known) {
  std::string list;
  for (const std::string& each : known) list.append(list.empty() ? "" : ", ").append(each);
  throw InvalidInput("there is no " + std::string(what) + " '" + std::string(name) +
                     "'; there are " + list);
}

}  // namespace

std::vector<std::string> order_names() { return {"fifo", "priority", "sjf", "fair", "balanced"}; }

AnyOrder make_order(std::string_view name) {
  if (name == "fifo") return Fifo{};
  if (name == "priority") return ByPriority{};
  if (name == "sjf") return ShortestFirst{};
  if (name == "fair") return Fair{};
  if (name == "balanced") return Balanced{};
  reject("order", name, order_names());
}

std::vector<std::string> backfill_names() { return {"easy", "none", "greedy", "conservative"}; }

Backfill make_backfill(std::string_view name, std::size_t depth) {
  if (name == "easy") return Backfill::easy(depth);
  if (name == "none") return Backfill::none();
  if (name == "greedy") return Backfill::greedy(depth);
  if (name == "conservative") return Backfill::conservative(depth);
  reject("backfill", name, backfill_names());
}

std::vector<std::string> defrag_names() { return {"off", "periodic", "demand"}; }

Defrag make_defrag(std::string_view name) {
  if (name == "off") return {};
  if (name == "periodic") return PeriodicDefrag{};
  if (name == "demand") return DemandDefrag{};
  reject("defragmentation policy", name, defrag_names());
}

}  // namespace accelsched::sim
