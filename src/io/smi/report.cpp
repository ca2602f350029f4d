#include <array>

#ifdef ACCELSCHED_WITH_PUGIXML
#include <pugixml.hpp>
#endif

#include "../text.hpp"
#include "fields.hpp"
#include "listing.hpp"

namespace accelsched::io::smi {
namespace {

#ifdef ACCELSCHED_WITH_PUGIXML

/// Paths start at the element itself, as MIG devices nest elements of the same names.
std::string_view text_at(pugi::xml_node element, const char* path) {
  return trimmed(element.first_element_by_path(path).text().get());
}

probe::Gpu read_gpu(pugi::xml_node element) {
  constexpr std::array<std::pair<const char*, const char*>, 12> paths{{
      {"uuid", "uuid"},
      {"name", "product_name"},
      {"memory.total", "fb_memory_usage/total"},
      {"memory.free", "fb_memory_usage/free"},
      {"utilization.gpu", "utilization/gpu_util"},
      {"compute_mode", "compute_mode"},
      {"mig.mode.current", "mig_mode/current_mig"},
      {"remapped_rows.failure", "remapped_rows/remapped_row_failure"},
      {"reset_status.reset_required", "gpu_reset_status/reset_required"},
      {"gpu_recovery_action", "gpu_recovery_action"},
      {"fabric.clusteruuid", "fabric/clusterUuid"},
      {"fabric.cliqueid", "fabric/cliqueId"},
  }};
  GpuFields fields;
  fields.set("pci.bus_id", trimmed(element.attribute("id").value()));
  for (const auto& [name, path] : paths) fields.set(name, text_at(element, path));
  probe::Gpu gpu = std::move(fields).finish();
  for (const pugi::xml_node device : element.child("mig_devices").children("mig_device")) {
    gpu.mig_instances.push_back(
        {.index = number_in(text_at(device, "index")),
         .gpu_instance = number_in(text_at(device, "gpu_instance_id")),
         .compute_instance = number_in(text_at(device, "compute_instance_id")),
         .memory = memory_in(text_at(device, "fb_memory_usage/total")),
         .free_memory = memory_in(text_at(device, "fb_memory_usage/free"))});
    if (gpu.mig_instances.size() > max_devices_per_node) {
      throw InvalidInput("a node has at most 64 devices");
    }
  }
  return gpu;
}

Listing read_document(const TextFile& file) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      file.text.data(), file.text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    throw FileError(file.name, line_at(file, parsed.offset), 0,
                    std::string("the XML is broken or cut short: ") + parsed.description());
  }
  const pugi::xml_node log = document.child("nvidia_smi_log");
  if (log.empty() || !log.next_sibling("nvidia_smi_log").empty()) {
    throw FileError(file.name, "should have one <nvidia_smi_log>, at the top");
  }
  Listing listing;
  for (const pugi::xml_node gpu : log.children("gpu")) {
    at_line(file, line_at(file, gpu.offset_debug()), [&] { listing.add(read_gpu(gpu)); });
  }
  listing.machine_size = at_line(file, 0, [&] { return number_in(text_at(log, "attached_gpus")); });
  // The report has no indices, and the minor number is not one. A whole report is in their order.
  std::vector<probe::Gpu>& gpus = listing.inventory.gpus;
  if (listing.machine_size == gpus.size()) {
    for (unsigned index = 0; index < gpus.size(); ++index) gpus[index].index = index;
  }
  if (gpus.empty()) listing.inventory.reason = file.name + " lists no GPU";
  return listing;
}

#else

Listing read_document(const TextFile& file) {
  throw FileError(file.name, "is XML, and accelsched was built without pugixml");
}

#endif

}  // namespace

std::optional<Listing> read_report(const TextFile& file) {
  if (!contains(file.text, "<nvidia_smi_log")) return std::nullopt;
  return read_document(file);
}

}  // namespace accelsched::io::smi
