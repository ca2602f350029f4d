#ifndef ACCELSCHED_C_BASE_H
#define ACCELSCHED_C_BASE_H

/* NOLINTBEGIN(modernize-deprecated-headers) */
#include <stddef.h>
#include <stdint.h>
/* NOLINTEND(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

/* Every field is 8 bytes wide, so no struct has padding. One that starts with `size` may grow: set
 * that to its `sizeof`, and what you do not need to zero. Null text counts as empty. */

typedef int32_t accelsched_status;
enum {
  ACCELSCHED_OK = 0,
  /* Answers. */
  ACCELSCHED_NOT_NOW = 1,
  ACCELSCHED_NEVER = 2,
  ACCELSCHED_IGNORED = 3, /* it concerns something that is over */
  /* Errors. */
  ACCELSCHED_INVALID_INPUT = -1,
  ACCELSCHED_FILE_ERROR = -2,
  ACCELSCHED_DRIVER_ERROR = -3,
  ACCELSCHED_OUT_OF_MEMORY = -4,
  ACCELSCHED_OTHER_ERROR = -5
};

/* The last argument of most calls, and may be null. Filled in for any status but OK. */
typedef struct accelsched_error {
  int64_t status;
  char message[1016];
} accelsched_error;

/* Names a node, allocation, job or the like. Zero names nothing. */
typedef uint64_t accelsched_id;
/* Milliseconds: a duration, or a time on the host's own clock. */
typedef int64_t accelsched_ms;
#define ACCELSCHED_UNSET INT64_MIN
typedef int64_t accelsched_bool;

/* "major.minor.patch". Never freed. */
const char* accelsched_version(void);

/* Frees a result, and all that it points to. Takes null. */
void accelsched_free(const void* result);

typedef struct accelsched_text {
  const char* text;
  size_t length;
} accelsched_text;

typedef struct accelsched_pair {
  const char* key;
  const char* value;
} accelsched_pair;

/* A count, which is exact to nine decimals, or else a size. */
typedef struct accelsched_amount {
  const char* name;
  double count;
  int64_t bytes;
} accelsched_amount;

typedef struct accelsched_resources {
  double cpus;
  int64_t memory;
  const accelsched_amount* others;
  size_t other_count;
} accelsched_resources;

typedef struct accelsched_device_request {
  size_t size;
  const char* kind; /* by default "gpu" */
  size_t count;     /* by default 1; for no devices, leave the request out */
  /* Of each device. With neither, all of it. */
  double share;
  int64_t memory;
  const char* const* models;
  size_t model_count;
  int64_t min_memory;
  int64_t min_capability_major;
  int64_t min_capability_minor;
} accelsched_device_request;

typedef struct accelsched_label_rule {
  const char* key;
  const char* const* values;
  size_t value_count;
  accelsched_bool negated;
} accelsched_label_rule;

typedef struct accelsched_request {
  size_t size;
  accelsched_resources resources;
  const accelsched_device_request* devices;
  size_t device_count;
  const accelsched_label_rule* labels;
  size_t label_count;
  /* A whole request, tried if this one fits nowhere. It may have a fallback of its own. */
  const struct accelsched_request* fallback;
} accelsched_request;

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
