/* SPDX-License-Identifier: MIT */
/* Writes and reads the contents of the history's records. docs/history.md has the format. */
#pragma once

#include "model/incident.h"
#include "model/node_events.h"
#include "record/recording.h"
#include "record/slow_log.h"

/* Steps of a second, and their sums over 10 s, a minute and ten minutes. */
#define HISTORY_LEVELS 4
#define COARSEST_LEVEL (HISTORY_LEVELS - 1)

/* Of a sum of steps. Where cgroups come and go, it would otherwise grow with each of them. */
#define HISTORY_OWNER_ROWS 4096

uint64_t history_step_ns(unsigned int level);

/* Each appends a record's contents. */
void history_topology_write(GString *to, const struct window *window);
void history_step_write(GString *to, const struct window *window, const struct slow_log *slow);
void history_incident_write(GString *to, const struct incident *incident);
void history_event_write(GString *to, const struct node_event *event);

/* The same members, in the caller's document. */
void incident_json_add(struct json object, const struct incident *incident);
void event_json_add(struct json object, const struct node_event *event);

/* Changes with anything that history_topology_write() writes. */
uint64_t history_topology_hash(const struct window *window);

/* Contents as they are stored. The checksum shows any damage. */
void history_compress(GString *to, const void *contents, size_t size);
int history_expand(GString *to, const void *stored, size_t size, struct error *error);

/* The steps that were written with one topology. All zeros at first. */
struct step_reader {
	struct recording recording; /* its `line` is the window */
	struct slow_log slow;
};

/* These fail with -EBADMSG. The first begins afresh. */
int history_topology_read(struct step_reader *reader, const GString *contents, struct error *error);
int history_step_read(struct step_reader *reader, const GString *contents, unsigned int level,
		      struct error *error);
/* Its times and its boot are not in the contents. */
int history_incident_read(struct incident *incident, const GString *contents, struct error *error);
int history_event_read(struct node_event *event, const GString *contents, struct error *error);

void step_reader_free(struct step_reader *reader);
