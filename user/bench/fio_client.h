/* SPDX-License-Identifier: MIT */
/* The hosts whose fio servers load one target together. They are the target's clients. */
#pragma once

#include "bench/result.h"
#include "util/error.h"

#define MAX_CLIENTS 1024
#define CLIENT_PATH_BYTES 256
/*
 * The link to the device in the working directory of the fio server that `bench serve` starts, from
 * the token and the device's WWID. A run can write through no other server, and to no other device.
 */
#define SERVED_LINK "nvmescope-%s-%s"
/* With the UUID after it, the WWID that an initiator gives a namespace of the kernel's target. */
#define NAMESPACE_WWID_PREFIX "uuid."

struct fio_client {
	char name[160];		      /* as the user gave it */
	char address[200];	      /* as fio takes it: "ip:HOST,PORT" or "sock:PATH" */
	char path[CLIENT_PATH_BYTES]; /* of the target on that host; empty until it is chosen */
};
typedef LIST_OF(struct fio_client) client_list;

/* HOST, HOST:PORT, [IPV6]:PORT or sock:PATH, and fio's own [ip:|ip6:]HOST,PORT. */
int fio_address_parse(const char *text, char *address, size_t size, struct error *error);
/*
 * Adds clients, each ADDRESS or ADDRESS=PATH. Commas, spaces or lines separate them. The caller
 * frees `items` with g_free().
 */
int clients_add_text(client_list *clients, char *text, struct error *error);
/* The same for a file's text, which may have comments. */
int clients_add_file(client_list *clients, const char *path, struct error *error);
/*
 * Refuses two clients that lead to one socket, or to one address and port. Unless it `may_look_up`
 * names, it compares only numeric addresses.
 */
int clients_check_distinct(const client_list *clients, bool may_look_up, struct error *error);
/* Refuses a path that fio would not take as the name of one file. */
int client_set_path(struct fio_client *client, const char *path, struct error *error);
