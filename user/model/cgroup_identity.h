/* SPDX-License-Identifier: MIT */
/* Which service, pod or container a cgroup is. */
#pragma once

#include <stdbool.h>

#include "model/cgroup_names.h"

#define CONTAINER_ID_LENGTH 64
#define SHORT_CONTAINER_ID_LENGTH 12
#define POD_UID_SIZE 37

/* Who keeps the names of a pod or a container. */
enum container_manager {
	MANAGER_KUBELET,
	MANAGER_DOCKER,
	MANAGER_PODMAN,
	MANAGER_COUNT, /* none does */
};

/* All text here is printable, and empty where it is not known. */
struct container_names {
	char namespace[64];
	char pod[256];
	char container[128];
};

struct cgroup_identity {
	enum container_manager manager;
	char unit[256];
	char pod_uid[POD_UID_SIZE]; /* of a static pod: the hash of its manifest */
	char container_id[CONTAINER_ID_LENGTH + 1];
	bool is_monitor;	      /* conmon, which writes that container's log from outside */
	char below[128];	      /* the rest of the path, below the container or the unit */
	struct container_names names; /* the path does not have these */
};

struct cgroup_name {
	char text[CGROUP_NAME_SIZE];
};

/* `path` is a label from cgroup_label(). */
struct cgroup_identity cgroup_identity_of_path(const char *path);

/* "db.service", "prod/db-0:postgres", "docker:web", or empty if the path says as much. */
struct cgroup_name cgroup_identity_name(const struct cgroup_identity *identity);

/* What a manager's files say of a pod or a container. */
struct container_entry {
	char key[POD_UID_SIZE]; /* a pod's UID, or a container's short id */
	struct container_names names;
};

/* Each returns false unless the file's name has the form that kubelet gives it. */
bool container_entry_of_pod_logs(const char *dir_name, struct container_entry *entry);
bool container_entry_of_log_link(const char *link_name, struct container_entry *entry);
/* Docker's or Podman's. Returns false unless `id` is a container's id and there is a name. */
bool container_entry_of_name(const char *id, const char *name, struct container_entry *entry);
