#ifndef ACCELSCHED_C_OFFERS_H
#define ACCELSCHED_C_OFFERS_H

#include <accelsched/c/scheduler.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

/** A second-level scheduler, which is offered room and picks tasks for it. */
typedef struct accelsched_framework_spec {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The queue that gives its share and quota. It is made if there is none. */
  const char* queue;
  /** If not null, the framework gets no offer in which this would not fit. */
  const accelsched_request* min_offer;
  /** If set, it is offered no device, nor the CPUs and memory that idle devices need. */
  accelsched_bool wants_no_devices;
  /** If set, it is also offered resources that can be taken back. */
  accelsched_bool accepts_revocable;
} accelsched_framework_spec;

/** A task to launch on an offer. It may name a resource in either part, but not in both. */
typedef struct accelsched_offered_task {
  /** The `sizeof` of this struct. */
  size_t size;
  /** What it takes of the offer's firm part; null for nothing. */
  const accelsched_request* firm;
  /** What it takes of the offer's revocable part; null for nothing. */
  const accelsched_request* revocable;
  /** Null for the defaults. Its queue is the framework's, and it is never requeued. */
  const accelsched_job_terms* terms;
} accelsched_offered_task;

/** Registers a framework, and writes its id. Offers then come with the decisions. */
accelsched_status accelsched_offers_add_framework(accelsched_scheduler* scheduler,
                                                  const accelsched_framework_spec* spec,
                                                  accelsched_id* framework,
                                                  accelsched_error* error);
/** Unregisters a framework, which gets no more offers. */
accelsched_status accelsched_offers_remove_framework(accelsched_scheduler* scheduler,
                                                     accelsched_id framework,
                                                     accelsched_error* error);
/** Stops the offers to a framework, or starts them again. */
accelsched_status accelsched_offers_set_suppressed(accelsched_scheduler* scheduler,
                                                   accelsched_id framework,
                                                   accelsched_bool suppressed,
                                                   accelsched_error* error);
/** Declares the largest task that a framework is waiting to launch, so that room is gathered for
 * it. A null request retracts the last declaration. */
accelsched_status accelsched_offers_declare(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id framework,
                                            const accelsched_request* largest, int64_t priority,
                                            accelsched_error* error);
/** Launches tasks on an offer, and declines the rest of it for `refuse_for`, which is 5 s if it is
 * ACCELSCHED_UNSET. The result has only starts. */
accelsched_status accelsched_offers_accept(accelsched_scheduler* scheduler, accelsched_ms now,
                                           accelsched_id offer,
                                           const accelsched_offered_task* tasks, size_t task_count,
                                           accelsched_ms refuse_for,
                                           const accelsched_decisions** started,
                                           accelsched_error* error);
/** Gives an offer back, and refuses that room for `refuse_for`, which is 5 s if it is
 * ACCELSCHED_UNSET. */
accelsched_status accelsched_offers_decline(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id offer, accelsched_ms refuse_for,
                                            accelsched_error* error);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
