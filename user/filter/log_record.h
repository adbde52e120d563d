/* SPDX-License-Identifier: MIT */
/* One record of the filter's log, and the numbered files that hold them. */
#pragma once

#include "filter/differences.h"
#include "util/json_build.h"
#include "util/text.h"

#define FILTER_LOG_VERSION 1
#define FILTER_LOG_DIR "filter-log"
#define MAX_LOGGED_DIFFERENCES 1000

enum log_event {
	EVENT_CHANGE,
	EVENT_ROLLBACK,
	EVENT_FOUND, /* the filter was like this, and no record said so */
	EVENT_COUNT,
};

const char *log_event_name(unsigned int event);

/* All zeros is empty. */
struct log_record {
	uint64_t number; /* its file's name; not in the file */
	uint64_t unix_ns;
	enum log_event event;
	char user[128], command[1024]; /* only of a change */
	uint64_t rollback_unix_ns;     /* 0 unless the change is on trial */
	struct strings differences; /* from the record before, as difference_describe() has them */
	uint64_t more_differences;

	/* The filter afterwards. */
	bool enforce;
	struct strings interfaces; /* sorted */
	char *policy;
};

/* With `with_policy`, that is the stored form. */
void log_record_add_json(struct json object, const struct log_record *record, bool with_policy);
int log_record_read(const char *path, struct log_record *record, struct error *error);
int log_record_write(const char *dir, const char *name, const struct log_record *record,
		     struct error *error);
void log_record_free(struct log_record *record);

struct log_name {
	char text[32];
};

struct log_name log_name_of(uint64_t number);
/* The numbers of the records in `dir`, each a uint64_t, rising. Free the result. */
GArray *log_list(const char *dir);
/* Call log_record_free() whatever the result. */
int log_read(const char *dir, uint64_t number, struct log_record *record, struct error *error);
/* Removes the oldest records beyond the limits. */
void log_prune(const char *dir);
