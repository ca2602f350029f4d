#ifndef ACCELSCHED_C_PROBE_H
#define ACCELSCHED_C_PROBE_H

#include <accelsched/c/cluster.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_probe accelsched_probe;

enum {
  ACCELSCHED_SOURCES_NVML_ELSE_CUDA,
  ACCELSCHED_SOURCES_NVML,
  ACCELSCHED_SOURCES_CUDA,
  ACCELSCHED_SOURCES_NVML_AND_CUDA
};

typedef struct accelsched_probe_options {
  size_t size;
  /* Saved outputs of nvidia-smi. With none, it probes this machine. */
  const char* const* paths;
  size_t path_count;
  int64_t sources;
  accelsched_bool watch_xids;
} accelsched_probe_options;

/* The devices that a node gets from an inventory. */
typedef struct accelsched_listing {
  size_t size;
  const accelsched_device* const* devices;
  size_t device_count;
  const accelsched_link* links;
  size_t link_count;
  const char* reason; /* why there are none */
  const char* const* warnings;
  size_t warning_count;
} accelsched_listing;

accelsched_status accelsched_probe_create(const accelsched_probe_options* options,
                                          accelsched_probe** made, accelsched_error* error);
void accelsched_probe_destroy(accelsched_probe* probe);
accelsched_status accelsched_probe_read(accelsched_probe* probe, accelsched_inventory** made,
                                        accelsched_error* error);

void accelsched_inventory_destroy(accelsched_inventory* inventory);
accelsched_status accelsched_inventory_list(const accelsched_inventory* inventory,
                                            const accelsched_listing** listing,
                                            accelsched_error* error);

/* Lists the allocations on devices that have failed or gone, unless the pointer for them is null.
 */
accelsched_status accelsched_cluster_refresh(accelsched_cluster* cluster, accelsched_id node,
                                             const accelsched_inventory* inventory,
                                             const accelsched_ids** affected,
                                             accelsched_error* error);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
