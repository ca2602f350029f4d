/* Native.java over the C API. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <accelsched/accelsched.h>

#include "org_apache_spark_scheduler_accelsched_Native.h"

#define NATIVE(name, ...)                                                                     \
  JNICALL Java_org_apache_spark_scheduler_accelsched_Native_##name(JNIEnv* env, jclass owner, \
                                                                   __VA_ARGS__)

static const char* const host_label = "host";

typedef struct {
  accelsched_cluster* cluster;
  accelsched_placer* placer;
} Ledger;

static Ledger* ledger_of(jlong handle) { return (Ledger*)(intptr_t)handle; }

static void throw_new(JNIEnv* env, const char* type, const char* message) {
  if ((*env)->ExceptionCheck(env)) return;
  jclass found = (*env)->FindClass(env, type);
  if (found) (*env)->ThrowNew(env, found, message);
}

/* Leaves an exception pending unless it is true. */
static int succeeded(JNIEnv* env, accelsched_status status, const accelsched_error* error) {
  if (status == ACCELSCHED_OK) return 1;
  const int bad_input = status == ACCELSCHED_INVALID_INPUT || status == ACCELSCHED_FILE_ERROR;
  throw_new(env,
            bad_input ? "java/lang/IllegalArgumentException" : "java/lang/IllegalStateException",
            error->message);
  return 0;
}

/* These three return null only with an exception pending, and do nothing once one is. */

static void* zeroed(JNIEnv* env, size_t count, size_t size) {
  if ((*env)->ExceptionCheck(env)) return NULL;
  void* made = calloc(count + 1, size);
  if (!made) throw_new(env, "java/lang/OutOfMemoryError", "accelsched");
  return made;
}

static char* copy_text(JNIEnv* env, jstring text) {
  if ((*env)->ExceptionCheck(env)) return NULL;
  char* copy = zeroed(env, (size_t)(*env)->GetStringUTFLength(env, text), 1);
  if (copy) (*env)->GetStringUTFRegion(env, text, 0, (*env)->GetStringLength(env, text), copy);
  return copy;
}

/* Ends in a null. */
static char** copy_texts(JNIEnv* env, jobjectArray texts, size_t count) {
  char** copies = zeroed(env, count, sizeof *copies);
  for (size_t at = 0; at < count && !(*env)->ExceptionCheck(env); ++at) {
    jstring text = (*env)->GetObjectArrayElement(env, texts, (jsize)at);
    copies[at] = copy_text(env, text);
    (*env)->DeleteLocalRef(env, text);
  }
  return copies;
}

static void free_texts(char** texts) {
  for (char** text = texts; text && *text; ++text) free(*text);
  free(texts);
}

JNIEXPORT jlong NATIVE(readListing, jobjectArray paths) {
  (void)owner;
  const size_t count = (size_t)(*env)->GetArrayLength(env, paths);
  char** files = copy_texts(env, paths, count);
  const accelsched_probe_options options = {
      .size = sizeof options, .paths = (const char* const*)files, .path_count = count};
  accelsched_probe* probe = NULL;
  accelsched_inventory* inventory = NULL;
  const accelsched_listing* listing = NULL;
  accelsched_error error;
  if (!(*env)->ExceptionCheck(env) &&
      succeeded(env, accelsched_probe_create(&options, &probe, &error), &error) &&
      succeeded(env, accelsched_probe_read(probe, &inventory, &error), &error)) {
    succeeded(env, accelsched_inventory_list(inventory, &listing, &error), &error);
  }
  accelsched_inventory_destroy(inventory);
  accelsched_probe_destroy(probe);
  free_texts(files);
  return (jlong)(intptr_t)listing;
}

JNIEXPORT void NATIVE(freeListing, jlong listing) {
  (void)env, (void)owner;
  accelsched_free((const void*)(intptr_t)listing);
}

static void destroy(Ledger* ledger) {
  if (!ledger) return;
  accelsched_placer_destroy(ledger->placer);
  accelsched_cluster_destroy(ledger->cluster);
  free(ledger);
}

JNIEXPORT jlong NATIVE(open, jstring policy) {
  (void)owner;
  char* name = copy_text(env, policy);
  Ledger* ledger = zeroed(env, 1, sizeof *ledger);
  const accelsched_placer_options options = {
      .size = sizeof options, .policy = name, .levels = &host_label, .level_count = 1};
  accelsched_error error;
  if (!ledger || !succeeded(env, accelsched_cluster_create(&ledger->cluster, &error), &error) ||
      !succeeded(env, accelsched_placer_create(ledger->cluster, &options, &ledger->placer, &error),
                 &error)) {
    destroy(ledger);
    ledger = NULL;
  }
  free(name);
  return (jlong)(intptr_t)ledger;
}

JNIEXPORT void NATIVE(close, jlong ledger) {
  (void)env, (void)owner;
  destroy(ledger_of(ledger));
}

/* Returns `count` if there is none. */
static size_t position_of(const char* address, const accelsched_device* devices, size_t count) {
  size_t at = 0;
  while (at < count && strcmp(devices[at].address, address) != 0) ++at;
  return at;
}

/* An executor has some of its host's GPUs. Gives it their NUMA nodes, and the links among them. */
static void describe(JNIEnv* env, const accelsched_listing* host, accelsched_device* devices,
                     accelsched_link* links, accelsched_node_spec* spec) {
  const size_t count = spec->device_count;
  size_t known = 0;
  for (size_t at = 0; at < host->device_count; ++at) {
    const accelsched_device* listed = host->devices[at];
    const size_t own = position_of(listed->address, devices, count);
    if (own == count) continue;
    devices[own].has_numa_node = listed->has_numa_node;
    devices[own].numa_node = listed->numa_node;
    ++known;
  }
  if (known < count) {
    char message[96];
    snprintf(message, sizeof message, "its host's listing has only %zu of its %zu GPUs", known,
             count);
    throw_new(env, "java/lang/IllegalArgumentException", message);
  }
  for (size_t at = 0; at < host->link_count; ++at) {
    accelsched_link link = host->links[at];
    link.a = position_of(host->devices[link.a]->address, devices, count);
    link.b = position_of(host->devices[link.b]->address, devices, count);
    if (link.a < count && link.b < count) links[spec->link_count++] = link;
  }
}

JNIEXPORT jlong NATIVE(addNode, jlong ledger, jstring name, jstring host, jint cores,
                       jobjectArray gpus, jlong listed) {
  (void)owner;
  const accelsched_listing* listing = (const accelsched_listing*)(intptr_t)listed;
  const size_t count = (size_t)(*env)->GetArrayLength(env, gpus);
  char** addresses = copy_texts(env, gpus, count);
  char* node_name = copy_text(env, name);
  char* host_name = copy_text(env, host);
  accelsched_device* devices = zeroed(env, count, sizeof *devices);
  accelsched_link* links = zeroed(env, listing ? listing->link_count : 0, sizeof *links);
  accelsched_id node = 0;
  if (links) {
    for (size_t at = 0; at < count; ++at) {
      devices[at] = (accelsched_device){.size = sizeof *devices, .address = addresses[at]};
      /* Spark's amounts are of an address, so a MIG instance is a whole GPU to its tasks. */
      if (strncmp(addresses[at], "MIG-", 4) == 0) devices[at].part_of_card = 1;
    }
    const accelsched_pair label = {host_label, host_name};
    accelsched_node_spec spec = {.size = sizeof spec,
                                 .name = node_name,
                                 .resources = {.cpus = cores},
                                 .devices = devices,
                                 .device_count = count,
                                 .links = links,
                                 .labels = &label,
                                 .label_count = 1};
    if (listing) describe(env, listing, devices, links, &spec);
    accelsched_cluster* cluster = ledger_of(ledger)->cluster;
    accelsched_error error;
    if (!(*env)->ExceptionCheck(env))
      succeeded(env, accelsched_cluster_add_node(cluster, &spec, &node, &error), &error);
  }
  free(links);
  free(devices);
  free(host_name);
  free(node_name);
  free_texts(addresses);
  return (jlong)node;
}

JNIEXPORT void NATIVE(loseNode, jlong ledger, jlong node) {
  (void)owner;
  accelsched_cluster* cluster = ledger_of(ledger)->cluster;
  accelsched_error error;
  succeeded(env, accelsched_cluster_lose_node(cluster, (accelsched_id)node, NULL, &error), &error);
}

/* The most devices that `addNode` accepts. */
enum { max_devices = 64 };

/* Reads one update and moves past it. */
static accelsched_status update(accelsched_cluster* cluster, const jlong** next, jlong* held,
                                accelsched_error* error) {
  const accelsched_id node = (accelsched_id) * (*next)++;
  accelsched_status status = accelsched_cluster_set_cordoned(cluster, node, *(*next)++ != 0, error);
  for (jlong count = *(*next)++; count > 0; --count) {
    const accelsched_id old = (accelsched_id) * (*next)++;
    if (status >= 0) status = accelsched_cluster_release(cluster, old, error);
  }
  accelsched_grant grants[max_devices];
  accelsched_placement busy = {.size = sizeof busy,
                               .node = node,
                               .resources = {.cpus = (double)*(*next)++},
                               .grants = grants};
  const size_t devices = (size_t) * (*next)++;
  for (size_t at = 0; at < devices; ++at) {
    const jlong billionths = *(*next)++;
    if (billionths > 0)
      grants[busy.grant_count++] =
          (accelsched_grant){.position = at, .share = (double)billionths / 1e9};
  }
  accelsched_id allocation = 0;
  if (status >= 0 && (busy.resources.cpus > 0 || busy.grant_count > 0))
    status = accelsched_cluster_adopt(cluster, &busy, 0, &allocation, error);
  *held = (jlong)allocation;
  return status;
}

static void write_seat(const accelsched_placement* placed, accelsched_id allocation, jlong** next) {
  *(*next)++ = (jlong)allocation;
  *(*next)++ = (jlong)placed->node;
  for (size_t at = 0; at < placed->grant_count; ++at)
    *(*next)++ = (jlong)placed->grants[at].position;
}

static accelsched_status place_tasks(const Ledger* ledger, const accelsched_request* request,
                                     size_t tasks, jlong** next, accelsched_error* error) {
  accelsched_status status = ACCELSCHED_OK;
  for (; tasks > 0 && status == ACCELSCHED_OK; --tasks) {
    const accelsched_placement* placed = NULL;
    accelsched_id allocation = 0;
    status = accelsched_placer_place(ledger->placer, request, NULL, &placed, error);
    if (status == ACCELSCHED_OK)
      status = accelsched_cluster_commit(ledger->cluster, &placed, 1, 0, &allocation, error);
    if (status == ACCELSCHED_OK) write_seat(placed, allocation, next);
    accelsched_free(placed);
  }
  return status;
}

static accelsched_status place_gang(const Ledger* ledger, const accelsched_request* request,
                                    size_t tasks, jlong** next, accelsched_error* error) {
  const accelsched_role role = {.size = sizeof role, .request = request, .count = tasks};
  const accelsched_gang gang = {.size = sizeof gang, .roles = &role, .role_count = 1};
  const accelsched_members* members = NULL;
  const accelsched_status status =
      accelsched_placer_place_gang(ledger->placer, &gang, NULL, &members, error);
  for (size_t at = 0; status == ACCELSCHED_OK && at < members->count; ++at)
    write_seat(members->placements[at], 0, next);
  accelsched_free(members);
  return status;
}

JNIEXPORT jlongArray NATIVE(place, jlong handle, jlongArray updates, jint tasks, jboolean is_gang,
                            jint cpus, jint gpus, jdouble share) {
  (void)owner;
  const Ledger* ledger = ledger_of(handle);
  const jsize length = (*env)->GetArrayLength(env, updates);
  /* The updates, and then room for the result. */
  jlong* words =
      zeroed(env, 2 * (size_t)length + (size_t)tasks * (2 + (size_t)gpus), sizeof *words);
  if (!words) return NULL;
  (*env)->GetLongArrayRegion(env, updates, 0, length, words);
  jlong* const first = words + length;
  jlong* next = first;
  accelsched_error error;
  accelsched_status status = ACCELSCHED_OK;
  for (const jlong* read = words; read != first && status >= 0;)
    status = update(ledger->cluster, &read, next++, &error);

  const accelsched_device_request devices = {
      .size = sizeof devices, .count = (size_t)gpus, .share = share};
  const accelsched_request request = {.size = sizeof request,
                                      .resources = {.cpus = cpus},
                                      .devices = &devices,
                                      .device_count = gpus > 0};
  /* Explaining a refusal looks at every node, so a message is asked for only after an error. */
  if (status >= 0 &&
      (is_gang ? place_gang : place_tasks)(ledger, &request, (size_t)tasks, &next, NULL) < 0)
    status = (is_gang ? place_gang : place_tasks)(ledger, &request, is_gang ? (size_t)tasks : 1,
                                                  &next, &error);

  jlongArray result = NULL;
  if (status >= 0 || succeeded(env, status, &error))
    result = (*env)->NewLongArray(env, (jsize)(next - first));
  if (result) (*env)->SetLongArrayRegion(env, result, 0, (jsize)(next - first), first);
  free(words);
  return result;
}

JNIEXPORT jlong NATIVE(nodeCount, jlong ledger) {
  (void)owner;
  const accelsched_usage* usage = NULL;
  accelsched_error error;
  const accelsched_status status =
      accelsched_cluster_usage(ledger_of(ledger)->cluster, "cpus", &usage, &error);
  const jlong count = succeeded(env, status, &error) ? (jlong)usage->nodes : 0;
  accelsched_free(usage);
  return count;
}
