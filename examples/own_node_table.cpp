// A scheduler that keeps its own node table. It shows the table to accelsched as a `ClusterView`,
// tries a job's placements on an overlay, and writes to the table only when all of them fit.

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <accelsched/accelsched.hpp>

using namespace accelsched;

/// The host's own records, in the host's own units.
class MachineTable {
 public:
  void add(const std::string& name, int cores, int gpu_count) {
    const Node node{{.name = name, .resources = {cpus(cores)}, .devices = gpus(gpu_count)}};
    machines_.push_back({node, cores, std::vector<bool>(node.hardware().device_count())});
  }

  void start(const Placement& placement) {
    Machine& machine = machines_[placement.node.slot];
    machine.free_cores -= static_cast<int>(placement.resources.cpus().to_double());
    for (const std::size_t device : placement.devices()) machine.gpu_busy[device] = true;
  }

  // These three functions model ClusterView.
  [[nodiscard]] std::size_t slot_count() const { return machines_.size(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const { return &machines_[slot].node; }
  [[nodiscard]] NodeState state_at(std::size_t slot) const {
    NodeState state{.free = {cpus(machines_[slot].free_cores)}};
    for (const bool busy : machines_[slot].gpu_busy) state.free_shares.emplace_back(busy ? 0 : 1);
    return state;
  }

 private:
  struct Machine {
    Node node;
    int free_cores;
    std::vector<bool> gpu_busy;
  };
  std::vector<Machine> machines_;
};

class JobScheduler {
 public:
  explicit JobScheduler(MachineTable& table) : table_(table), draft_(table), placer_(draft_) {}

  /// Starts all of the job's workers, or none.
  void submit(const std::string& job, int workers, const Request& each) {
    for (int worker = 0; worker < workers; ++worker) {
      const auto placed = placer_.place(each);
      if (!placed) {
        std::cout << job << " waits: " << placed.refusal() << '\n';
        draft_.rollback();
        return;
      }
      draft_.add(*placed);
    }
    const Plan plan = draft_.plan();
    draft_.rollback();
    std::cout << job << " starts on";
    for (const Placement& placement : plan.placements) {
      table_.start(placement);
      placer_.node_changed(placement.node.slot);
      std::cout << ' ' << table_.node_at(placement.node.slot)->name();
    }
    std::cout << '\n';
  }

 private:
  MachineTable& table_;
  Overlay<MachineTable> draft_;
  Placer<Overlay<MachineTable>> placer_;
};

int main() {
  MachineTable table;
  table.add("rack1-a", 32, 4);
  table.add("rack1-b", 32, 4);

  JobScheduler scheduler{table};
  const Request worker{.resources = {cpus(8)}, .devices = gpu(2)};
  scheduler.submit("first", 3, worker);
  scheduler.submit("second", 2, worker);  // one would fit, so the attempt must leave no trace
  scheduler.submit("third", 1, worker);
}
