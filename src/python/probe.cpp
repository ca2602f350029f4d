#include <accelsched/io/nvidia_smi.hpp>
#include <accelsched/probe/live.hpp>

#include "bind.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

struct ProbeObject : Object {
  ProbeObject(std::unique_ptr<probe::Probe> given, const char* what)
      : source(std::move(given)), subject(what) {}
  [[nodiscard]] probe::Probe& get() const { return *source; }

  std::unique_ptr<probe::Probe> source;
  const char* subject;
};

}  // namespace

void bind_probe(nb::module_& module) {
  Class<ProbeObject> probes{module, "Probe", "Finds a machine's GPUs and the links between them."};
  probes.type
      .def(
          "__init__",
          [](ProbeObject* self, Argument<probe::Sources> sources, Argument<bool> watch_xids) {
            new (self)
                ProbeObject{probe::live({sources.read("sources"), watch_xids.read("watch_xids")}),
                            "this machine"};
          },
          nb::kw_only(), "sources"_a = "nvml_else_cuda", "watch_xids"_a = false,
          "A probe of this machine, narrowed by CUDA_VISIBLE_DEVICES as it is now.")
      .def_static(
          "saved",
          [](Argument<std::vector<std::filesystem::path>> paths,
             Argument<std::vector<std::string>> columns) {
            return new ProbeObject{io::saved_probe(paths.read("paths"), {columns.read("columns")}),
                                   "saved output"};
          },
          "paths"_a, nb::kw_only(), "columns"_a = nb::tuple(),
          "A probe of one machine's saved nvidia-smi outputs. `columns` is for a CSV without a "
          "header.");
  probes
      .method(
          "read",
          [](probe::Probe& self) {
            const WithoutGil released;  // a driver can take seconds
            return self.read();
          },
          "Looks afresh. A machine without GPUs is no error: see `Inventory.reason`.")
      .method(
          "__repr__",
          [](const ProbeObject& self) { return std::string("<Probe of ") + self.subject + '>'; },
          "");
  function(module, "fill_in", &probe::fill_in,
           "The node, with the inventory's devices and links in place of its GPUs.", "node"_a,
           "inventory"_a);
}

}  // namespace accelsched::python
