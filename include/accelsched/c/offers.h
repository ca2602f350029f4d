#ifndef ACCELSCHED_C_OFFERS_H
#define ACCELSCHED_C_OFFERS_H

#include <accelsched/c/scheduler.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_framework_spec {
  size_t size;
  const char* queue;
  const accelsched_request* min_offer;
  accelsched_bool wants_no_devices;
  accelsched_bool accepts_revocable;
} accelsched_framework_spec;

typedef struct accelsched_offered_task {
  size_t size;
  const accelsched_request* firm;
  const accelsched_request* revocable;
  const accelsched_job_terms* terms;
} accelsched_offered_task;

accelsched_status accelsched_offers_add_framework(accelsched_scheduler* scheduler,
                                                  const accelsched_framework_spec* spec,
                                                  accelsched_id* framework,
                                                  accelsched_error* error);
accelsched_status accelsched_offers_remove_framework(accelsched_scheduler* scheduler,
                                                     accelsched_id framework,
                                                     accelsched_error* error);
accelsched_status accelsched_offers_set_suppressed(accelsched_scheduler* scheduler,
                                                   accelsched_id framework,
                                                   accelsched_bool suppressed,
                                                   accelsched_error* error);
/* A null request retracts the last. */
accelsched_status accelsched_offers_declare(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id framework,
                                            const accelsched_request* largest, int64_t priority,
                                            accelsched_error* error);
/* The result has only starts. `refuse_for` may be ACCELSCHED_UNSET. */
accelsched_status accelsched_offers_accept(accelsched_scheduler* scheduler, accelsched_ms now,
                                           accelsched_id offer,
                                           const accelsched_offered_task* tasks, size_t task_count,
                                           accelsched_ms refuse_for,
                                           const accelsched_decisions** started,
                                           accelsched_error* error);
accelsched_status accelsched_offers_decline(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id offer, accelsched_ms refuse_for,
                                            accelsched_error* error);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
