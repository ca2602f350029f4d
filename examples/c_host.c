/* A host in C: it queues a gang of four ranks behind a small job, and prints where they run. */

#include <stdio.h>
#include <stdlib.h>

#include <accelsched/accelsched.h>

static accelsched_error error;

static void check(accelsched_status status) {
  if (status == ACCELSCHED_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(EXIT_FAILURE);
}

static void add_node(accelsched_scheduler* scheduler, const char* name) {
  const accelsched_device gpu = {.size = sizeof gpu, .model = "H100"};
  const accelsched_device gpus[] = {gpu, gpu};
  const accelsched_node_spec spec = {
      .size = sizeof spec, .name = name, .resources.cpus = 16, .devices = gpus, .device_count = 2};
  accelsched_id node = 0;
  check(accelsched_scheduler_add_node(scheduler, &spec, &node, &error));
}

static void print_ranks(const accelsched_scheduler* scheduler, const accelsched_gang* gang,
                        const accelsched_members* members) {
  const accelsched_ranks* ranks = NULL;
  check(accelsched_ranks_assign(accelsched_scheduler_cluster(scheduler), gang, members, &ranks,
                                &error));
  for (size_t at = 0; at < ranks->count; ++at) {
    printf("rank %zu: %s, GPU %s\n", at, ranks->ranks[at]->host, ranks->ranks[at]->gpus[0]);
  }
  accelsched_free(ranks);
}

int main(void) {
  accelsched_scheduler* scheduler = NULL;
  check(accelsched_scheduler_create(NULL, &scheduler, &error));
  add_node(scheduler, "a");
  add_node(scheduler, "b");

  const accelsched_device_request one_gpu = {.size = sizeof one_gpu};
  const accelsched_request task = {
      .size = sizeof task, .resources.cpus = 4, .devices = &one_gpu, .device_count = 1};
  const accelsched_role workers = {.size = sizeof workers, .request = &task, .count = 4};
  const accelsched_gang gang = {.size = sizeof gang, .roles = &workers, .role_count = 1};
  accelsched_job_terms terms;
  accelsched_job_terms_init(&terms, sizeof terms);
  terms.limit = 60000;

  accelsched_id small = 0;
  accelsched_id large = 0;
  check(accelsched_scheduler_submit(scheduler, 0, &task, &terms, &small, &error));
  check(accelsched_scheduler_submit_gang(scheduler, 0, &gang, &terms, &large, &error));
  const accelsched_decisions* decisions = NULL;
  check(accelsched_scheduler_decide(scheduler, 0, &decisions, &error));
  const accelsched_run first = decisions->starts[0]->run;
  accelsched_free(decisions);

  const accelsched_job_status* status = NULL;
  check(accelsched_scheduler_job_status(scheduler, large, &status, &error));
  printf("the gang waits: %s\n", status->why);
  accelsched_free(status);

  check(accelsched_scheduler_finished(scheduler, 45000, &first, &error));
  check(accelsched_scheduler_decide(scheduler, 45000, &decisions, &error));
  print_ranks(scheduler, &gang, decisions->starts[0]->members);
  accelsched_free(decisions);
  accelsched_scheduler_destroy(scheduler);
  return EXIT_SUCCESS;
}
