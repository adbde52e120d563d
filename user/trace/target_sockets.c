// SPDX-License-Identifier: MIT
#include "trace/target_sockets.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bpf/target_sockets.h"
#include "sys/access.h"
#include "target_sockets.skel.h"

void target_sockets_add(struct target_sockets *sockets, const struct target_socket *socket)
{
	if (sockets->count >= sockets->capacity) {
		sockets->capacity = 2 * sockets->count + 1;
		sockets->items = g_renew(struct target_socket, sockets->items, sockets->capacity);
	}
	sockets->items[sockets->count++] = *socket;
}

static void add_record(struct target_sockets *sockets, const struct target_socket_record *record)
{
	struct target_socket socket = {
		.ends = { .local.port = record->local_port, .peer.port = ntohs(record->peer_port) },
		.is_listener = record->is_listener,
		.has_key = record->has_key,
		.queue = record->queue,
		.segments_in = record->segments_in,
		.segments_out = record->segments_out,
	};

	memcpy(&socket.ends.local.address, record->local, sizeof(record->local));
	memcpy(&socket.ends.peer.address, record->peer, sizeof(record->peer));
	text_copy(socket.host, sizeof(socket.host), record->host);
	text_copy(socket.subsystem, sizeof(socket.subsystem), record->subsystem);
	target_sockets_add(sockets, &socket);
}

/* The kernel returns EAGAIN after a million sockets that gave no output. */
static int read_records(int fd, struct target_sockets *sockets)
{
	struct target_socket_record record;
	size_t filled = 0;

	for (;;) {
		ssize_t got = read(fd, (char *)&record + filled, sizeof(record) - filled);

		if (!got)
			return filled ? -EIO : 0;
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return -errno;
		filled += got > 0 ? (size_t)got : 0;
		if (filled < sizeof(record))
			continue;
		filled = 0;
		add_record(sockets, &record);
	}
}

struct target_sockets_bpf *target_sockets_open(void)
{
	struct target_sockets_bpf *object;
	int result;

	access_route_bpf_log();
	object = target_sockets_bpf__open_and_load();
	result = object ? target_sockets_bpf__attach(object) : 0;
	if (!result)
		return object;
	target_sockets_bpf__destroy(object);
	errno = -result;
	return NULL;
}

int target_sockets_list(const struct target_sockets_bpf *object, struct target_sockets *sockets)
{
	int fd = bpf_iter_create(bpf_link__fd(object->links.list_target_sockets)), result;

	if (fd < 0)
		return fd;
	result = read_records(fd, sockets);
	close(fd);
	sockets->count =
		connections_remove_repeats(sockets->items, sockets->count, sizeof(*sockets->items));
	return result;
}

void target_sockets_close(struct target_sockets_bpf *object)
{
	target_sockets_bpf__destroy(object);
}

int target_sockets_read(struct target_sockets *sockets, struct error *error)
{
	struct target_sockets_bpf *object = target_sockets_open();
	int result;

	*sockets = (struct target_sockets){ 0 };
	result = object ? target_sockets_list(object, sockets) : -errno;
	target_sockets_close(object);
	if (!result)
		return 0;
	return error_set(
		error, result, "bpf-failed",
		"cannot read the target's sockets: %s; this needs root, BPF, and BTF for nvmet-tcp",
		strerror(-result));
}
