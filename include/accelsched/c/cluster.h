#ifndef ACCELSCHED_C_CLUSTER_H
#define ACCELSCHED_C_CLUSTER_H

#include <accelsched/c/base.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_cluster accelsched_cluster;
typedef struct accelsched_inventory accelsched_inventory;

typedef struct accelsched_device {
  size_t size;
  const char* kind; /* by default "gpu" */
  const char* address;
  const char* model;
  int64_t memory;
  int64_t capability_major;
  int64_t capability_minor;
  accelsched_bool failed;
  accelsched_bool has_numa_node;
  int64_t numa_node;
} accelsched_device;

enum {
  ACCELSCHED_PCIE_UNKNOWN,
  ACCELSCHED_PCIE_SYSTEM,
  ACCELSCHED_PCIE_NUMA_NODE,
  ACCELSCHED_PCIE_HOST_BRIDGE,
  ACCELSCHED_PCIE_BRIDGES,
  ACCELSCHED_PCIE_BRIDGE,
  ACCELSCHED_PCIE_BOARD
};

/* Between two positions in a node's list of devices. */
typedef struct accelsched_link {
  size_t a;
  size_t b;
  int64_t nvlinks;
  int64_t pcie;
} accelsched_link;

typedef struct accelsched_node_spec {
  size_t size;
  const char* name;
  accelsched_resources resources;
  const accelsched_device* devices;
  size_t device_count;
  const accelsched_link* links;
  size_t link_count;
  const accelsched_pair* labels;
  size_t label_count;
  /* If set, its GPUs and links take the place of those above. */
  const accelsched_inventory* inventory;
} accelsched_node_spec;

/* Part or all of one device. The kind and address are only ever written by the library. */
typedef struct accelsched_grant {
  size_t position;
  double share;
  const char* kind;
  const char* address;
} accelsched_grant;

typedef struct accelsched_placement {
  size_t size;
  accelsched_id node;
  const char* node_name; /* only ever written by the library */
  accelsched_resources resources;
  const accelsched_grant* grants;
  size_t grant_count;
  size_t wish;
  uint64_t revision;
  size_t role; /* of a gang's member */
} accelsched_placement;

typedef struct accelsched_ids {
  size_t size;
  const accelsched_id* ids;
  size_t count;
} accelsched_ids;

typedef struct accelsched_usage {
  size_t size;
  /* In wholes, or in bytes. */
  double capacity;
  double allocated;
  size_t nodes;
  size_t allocations;
} accelsched_usage;

accelsched_status accelsched_cluster_create(accelsched_cluster** made, accelsched_error* error);
void accelsched_cluster_destroy(accelsched_cluster* cluster);

accelsched_status accelsched_cluster_add_node(accelsched_cluster* cluster,
                                              const accelsched_node_spec* spec, accelsched_id* node,
                                              accelsched_error* error);
accelsched_status accelsched_cluster_resize_node(accelsched_cluster* cluster, accelsched_id node,
                                                 const accelsched_node_spec* spec,
                                                 accelsched_error* error);
accelsched_status accelsched_cluster_set_cordoned(accelsched_cluster* cluster, accelsched_id node,
                                                  accelsched_bool cordoned,
                                                  accelsched_error* error);
/* These two list the allocations concerned, unless the pointer for them is null. */
accelsched_status accelsched_cluster_lose_node(accelsched_cluster* cluster, accelsched_id node,
                                               const accelsched_ids** released,
                                               accelsched_error* error);
accelsched_status accelsched_cluster_fail_device(accelsched_cluster* cluster, accelsched_id node,
                                                 size_t position, const accelsched_ids** affected,
                                                 accelsched_error* error);
accelsched_status accelsched_cluster_restore_device(accelsched_cluster* cluster, accelsched_id node,
                                                    size_t position, accelsched_error* error);

/* Holds all the placements or none, and writes an id for each. */
accelsched_status accelsched_cluster_commit(accelsched_cluster* cluster,
                                            const accelsched_placement* const* placements,
                                            size_t count, uint64_t owner,
                                            accelsched_id* allocations, accelsched_error* error);
/* Records work that runs already. */
accelsched_status accelsched_cluster_adopt(accelsched_cluster* cluster,
                                           const accelsched_placement* placement, uint64_t owner,
                                           accelsched_id* allocation, accelsched_error* error);
accelsched_status accelsched_cluster_release(accelsched_cluster* cluster, accelsched_id allocation,
                                             accelsched_error* error);

/* Writes zero if there is none of that name. */
accelsched_status accelsched_cluster_find_node(const accelsched_cluster* cluster, const char* name,
                                               accelsched_id* node, accelsched_error* error);
accelsched_status accelsched_cluster_allocation(const accelsched_cluster* cluster,
                                                accelsched_id allocation,
                                                const accelsched_placement** held,
                                                accelsched_error* error);
/* Of one resource or kind of device. */
accelsched_status accelsched_cluster_usage(const accelsched_cluster* cluster, const char* resource,
                                           const accelsched_usage** usage, accelsched_error* error);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
