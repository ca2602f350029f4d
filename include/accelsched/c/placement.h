#ifndef ACCELSCHED_C_PLACEMENT_H
#define ACCELSCHED_C_PLACEMENT_H

#include <accelsched/c/cluster.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_placer accelsched_placer;

typedef struct accelsched_placer_options {
  size_t size;
  /* "lookahead" (the default), "best-fit", "dot-product", "first-fit", "spread" or "random". */
  const char* policy;
  /* The labels that name network domains, widest first. */
  const char* const* levels;
  size_t level_count;
} accelsched_placer_options;

typedef struct accelsched_place_options {
  size_t size;
  /* If not null, only these nodes are used. */
  const accelsched_id* within;
  size_t within_count;
  const accelsched_id* avoid;
  size_t avoid_count;
  /* Keeps a learning policy from counting the request. */
  accelsched_bool is_retry;
} accelsched_place_options;

typedef struct accelsched_role {
  size_t size;
  const char* name;
  const accelsched_request* request;
  size_t count;
  size_t max_count;
  accelsched_bool equal_per_node;
  size_t per_node;
  accelsched_bool unranked;
} accelsched_role;

enum {
  ACCELSCHED_SPACING_PACK,
  ACCELSCHED_SPACING_SPREAD,
  ACCELSCHED_SPACING_STRICT_PACK,
  ACCELSCHED_SPACING_STRICT_SPREAD
};

typedef struct accelsched_gang {
  size_t size;
  const accelsched_role* roles;
  size_t role_count;
  int64_t spacing;
  accelsched_bool one_gpu_model;
  const char* required_level;
  const char* preferred_level;
} accelsched_gang;

typedef struct accelsched_members {
  size_t size;
  const accelsched_placement* const* placements;
  size_t count;
} accelsched_members;

typedef struct accelsched_rank {
  size_t size;
  const char* host;
  size_t rank;
  size_t world_size;
  size_t local_rank;
  size_t local_size;
  size_t cross_rank;
  size_t cross_size;
  size_t host_rank;
  size_t host_count;
  size_t member;
  const char* role;
  size_t role_rank;
  size_t role_size;
  const char* const* gpus;
  size_t gpu_count;
} accelsched_rank;

typedef struct accelsched_ranks {
  size_t size;
  const accelsched_rank* const* ranks;
  size_t count;
} accelsched_ranks;

enum { ACCELSCHED_LAUNCHER_HOROVOD, ACCELSCHED_LAUNCHER_TORCHRUN };
enum { ACCELSCHED_VISIBLE_BY_LOCAL_RANK, ACCELSCHED_VISIBLE_OWN, ACCELSCHED_VISIBLE_UNSET };

typedef struct accelsched_environment_options {
  size_t size;
  int64_t launcher;
  const char* address;
  int64_t port; /* by default 29500 */
  int64_t visibility;
} accelsched_environment_options;

typedef struct accelsched_environment {
  size_t size;
  const accelsched_pair* variables;
  size_t count;
} accelsched_environment;

/* The placer keeps the cluster alive, so they may be destroyed in either order. */
accelsched_status accelsched_placer_create(accelsched_cluster* cluster,
                                           const accelsched_placer_options* options,
                                           accelsched_placer** made, accelsched_error* error);
void accelsched_placer_destroy(accelsched_placer* placer);

/* With a null `error`, these three skip the work of explaining a refusal, and call it NOT_NOW. */
accelsched_status accelsched_placer_place(accelsched_placer* placer,
                                          const accelsched_request* request,
                                          const accelsched_place_options* options,
                                          const accelsched_placement** placed,
                                          accelsched_error* error);
accelsched_status accelsched_placer_place_gang(accelsched_placer* placer,
                                               const accelsched_gang* gang,
                                               const accelsched_place_options* options,
                                               const accelsched_members** placed,
                                               accelsched_error* error);
accelsched_status accelsched_placer_grow_gang(accelsched_placer* placer,
                                              const accelsched_gang* gang,
                                              const accelsched_members* running,
                                              const accelsched_place_options* options,
                                              const accelsched_members** newcomers,
                                              accelsched_error* error);

accelsched_status accelsched_ranks_assign(const accelsched_cluster* cluster,
                                          const accelsched_gang* gang,
                                          const accelsched_members* members,
                                          const accelsched_ranks** ranks, accelsched_error* error);
accelsched_status accelsched_ranks_environment(const accelsched_ranks* ranks, size_t rank,
                                               const accelsched_environment_options* options,
                                               const accelsched_environment** environment,
                                               accelsched_error* error);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
