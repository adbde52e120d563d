// SPDX-License-Identifier: MIT
#include "trace/pinger.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bpf/ping.h"
#include "ping.skel.h"
#include "sys/kernel_clock.h"
#include "sys/network_namespace.h"
#include "trace/kernel.h"
#include "util/clock.h"

#define LEAST_INTERVAL_NS (190 * NS_PER_MS)
/* With many peers the interval grows, so that all together get 100 pings a second. */
#define INTERVAL_PER_PEER_NS (10 * NS_PER_MS)
/* A peer is pinged for this long after its last I/O. Its socket keeps its namespace alive. */
#define BUSY_NS NS_PER_S
#define FORGET_NS (10 * NS_PER_S)
/* A ping counts as lost once a later one is answered, or this many later ones have been sent. */
#define OUTSTANDING_PINGS 5

struct ping_socket {
	uint32_t network_namespace;
	bool is_ipv4;
	int fd; /* a negative errno if it could not be made */
	uint64_t used_ns;
};

struct peer {
	uint32_t network_namespace;
	struct in6_addr local, address;
	uint64_t number, used_ns;
	uint16_t sequence;
	uint32_t outstanding;
};

static bool is_peer_of(const struct peer *peer, const struct tcp_controller *controller)
{
	return !address_compare(&peer->address, &controller->peer) &&
	       !address_compare(&peer->local, &controller->local) &&
	       peer->network_namespace == controller->network_namespace;
}

static void count_ping(struct tcp_tracker *tracker, const struct peer *peer, uint64_t round_trip_ns)
{
	FOR_EACH_TRACKED(controller, tracker)
		if (is_peer_of(peer, &controller->totals))
			tracked_controller_add_ping(controller, round_trip_ns);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libbpf fixes the type
static int take_reply(void *context, void *record, size_t size)
{
	const struct ping_reply *reply = record;
	struct pinger *pinger = context;

	(void)size;
	for (guint i = 0; i < pinger->peers->len; i++) {
		struct peer *peer = &g_array_index(pinger->peers, struct peer, i);
		const uint16_t later =
			(uint16_t)(peer->sequence - ntohs((uint16_t)reply->sequence));

		if (peer->number != reply->peer || later >= peer->outstanding)
			continue;
		while (--peer->outstanding > later)
			count_ping(pinger->tracker, peer, 0);
		count_ping(pinger->tracker, peer, reply->round_trip_ns);
	}
	return 0;
}

static int load(struct pinger *pinger)
{
	int result;

	pinger->secret = (uint64_t)g_random_int() << 32 | g_random_int();
	pinger->bpf = ping_bpf__open_opts(kernel_open_options(false));
	if (!pinger->bpf)
		return -errno;
	pinger->bpf->rodata->secret = pinger->secret;
	result = ping_bpf__load(pinger->bpf);
	if (result)
		return result;
	pinger->replies = ring_buffer__new(bpf_map__fd(pinger->bpf->maps.ping_replies), take_reply,
					   pinger, NULL);
	return pinger->replies ? 0 : -errno;
}

static int make_socket(void *context)
{
	const struct ping_socket *wanted = context;
	const int fd = socket(wanted->is_ipv4 ? AF_INET : AF_INET6,
			      SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC,
			      wanted->is_ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6);

	return fd < 0 ? -errno : fd;
}

static void open_socket(struct pinger *pinger, struct ping_socket *made)
{
	const int program = bpf_program__fd(pinger->bpf->progs.time_reply);

	made->fd = network_namespace_run(made->network_namespace, make_socket, made);
	if (made->fd >= 0 &&
	    setsockopt(made->fd, SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program))) {
		const int code = -errno;

		close(made->fd);
		made->fd = code;
	}
	if (made->fd == -ENOENT)
		error_set_text(&pinger->failure, "its network namespace cannot be seen from here");
	else if (made->fd < 0)
		error_set_text(&pinger->failure,
			       "%s; that needs CAP_NET_RAW, and setns() for another namespace",
			       strerror(-made->fd));
}

static int socket_for(struct pinger *pinger, const struct peer *peer)
{
	struct ping_socket wanted = { peer->network_namespace, address_is_ipv4(&peer->address),
				      .used_ns = peer->used_ns };

	for (guint i = 0; i < pinger->sockets->len; i++) {
		struct ping_socket *each = &g_array_index(pinger->sockets, struct ping_socket, i);

		if (each->network_namespace != wanted.network_namespace ||
		    each->is_ipv4 != wanted.is_ipv4)
			continue;
		each->used_ns = wanted.used_ns;
		return each->fd;
	}
	open_socket(pinger, &wanted);
	g_array_append_val(pinger->sockets, wanted);
	return wanted.fd;
}

/* The kernel does this for IPv6. */
static uint16_t checksum_of(const struct ping *ping)
{
	uint16_t words[sizeof(*ping) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, ping, sizeof(words));
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		sum += words[i];
	sum = (sum & 0xffff) + (sum >> 16);
	return (uint16_t) ~(sum + (sum >> 16));
}

/* It leaves from the connection's own address, and by its interface if it is bound to one. */
static bool send_ping(int fd, const struct peer *peer, uint32_t interface, struct ping ping)
{
	const bool is_ipv4 = address_is_ipv4(&peer->address);
	struct sockaddr_in ipv4 = { AF_INET, .sin_addr = { peer->address.s6_addr32[3] } };
	struct sockaddr_in6 ipv6 = { AF_INET6, .sin6_addr = peer->address,
				     .sin6_scope_id = interface };
	const struct in_pktinfo from_ipv4 = { (int)interface,
					      .ipi_spec_dst = { peer->local.s6_addr32[3] } };
	const struct in6_pktinfo from_ipv6 = { peer->local, interface };
	const size_t from_size = is_ipv4 ? sizeof(from_ipv4) : sizeof(from_ipv6);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(from_ipv6))] = { 0 };
	const struct msghdr message = { is_ipv4 ? (void *)&ipv4 : (void *)&ipv6,
					is_ipv4 ? sizeof(ipv4) : sizeof(ipv6),
					&(struct iovec){ &ping, sizeof(ping) },
					1,
					control,
					CMSG_SPACE(from_size),
					0 };
	struct cmsghdr *from = CMSG_FIRSTHDR(&message);

	from->cmsg_len = CMSG_LEN(from_size);
	from->cmsg_level = is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6;
	from->cmsg_type = is_ipv4 ? IP_PKTINFO : IPV6_PKTINFO;
	memcpy(CMSG_DATA(from), is_ipv4 ? (const void *)&from_ipv4 : &from_ipv6, from_size);
	ping.type = is_ipv4 ? ICMP_ECHO : ICMP6_ECHO_REQUEST;
	ping.sent_ns = kernel_clock_ns();
	if (is_ipv4)
		ping.checksum = checksum_of(&ping);
	return sendmsg(fd, &message, 0) > 0;
}

static struct peer *peer_of(struct pinger *pinger, const struct tcp_controller *controller)
{
	const struct peer added = { controller->network_namespace, controller->local,
				    controller->peer, .number = pinger->last_peer_number + 1 };

	for (guint i = 0; i < pinger->peers->len; i++)
		if (is_peer_of(&g_array_index(pinger->peers, struct peer, i), controller))
			return &g_array_index(pinger->peers, struct peer, i);
	pinger->last_peer_number++;
	g_array_append_val(pinger->peers, added);
	return &g_array_index(pinger->peers, struct peer, pinger->peers->len - 1);
}

static void ping_peer(struct pinger *pinger, const struct tracked_controller *controller)
{
	struct peer *peer = peer_of(pinger, &controller->totals);
	int fd;

	if (peer->used_ns == pinger->sent_ns)
		return;
	peer->used_ns = pinger->sent_ns;
	fd = socket_for(pinger, peer);
	if (fd < 0 || !send_ping(fd, peer, controller->bound_interface_index,
				 (struct ping){ .identifier = (uint16_t)pinger->secret,
						.sequence = htons((uint16_t)(peer->sequence + 1)),
						.secret = pinger->secret,
						.peer = peer->number }))
		return;
	peer->sequence++;
	if (peer->outstanding < OUTSTANDING_PINGS)
		peer->outstanding++;
	else
		count_ping(pinger->tracker, peer, 0);
}

static bool has_started(struct pinger *pinger)
{
	int result;

	if (pinger->peers)
		return pinger->replies;
	pinger->peers = g_array_new(false, false, sizeof(struct peer));
	pinger->sockets = g_array_new(false, false, sizeof(struct ping_socket));
	result = load(pinger);
	if (result)
		kernel_explain(result, "time the replies", &pinger->failure);
	return !result;
}

static void forget_unused(struct pinger *pinger, uint64_t before_ns)
{
	for (guint i = pinger->peers->len; i--;)
		if (g_array_index(pinger->peers, struct peer, i).used_ns < before_ns)
			g_array_remove_index_fast(pinger->peers, i);
	for (guint i = pinger->sockets->len; i--;) {
		const struct ping_socket *each =
			&g_array_index(pinger->sockets, struct ping_socket, i);

		if (each->used_ns >= before_ns)
			continue;
		if (each->fd >= 0)
			close(each->fd);
		g_array_remove_index_fast(pinger->sockets, i);
	}
	if (pinger->replies && !pinger->sockets->len)
		pinger->failure.text[0] = '\0';
}

void pinger_update(struct pinger *pinger, struct tcp_tracker *tracker)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	const uint64_t peer_count = pinger->peers ? pinger->peers->len : 0;

	pinger->tracker = tracker;
	if (pinger->replies)
		ring_buffer__consume(pinger->replies);
	if (now_ns - pinger->sent_ns < MAX(LEAST_INTERVAL_NS, peer_count * INTERVAL_PER_PEER_NS))
		return;
	pinger->sent_ns = now_ns;
	FOR_EACH_TRACKED(controller, tracker)
		if (controller->totals.io_queue_count && controller->busy_ns &&
		    tracker->now_ns - controller->busy_ns < BUSY_NS && has_started(pinger))
			ping_peer(pinger, controller);
	if (pinger->peers)
		forget_unused(pinger, now_ns - MIN(now_ns, FORGET_NS));
}

bool pinger_is_waiting(const struct pinger *pinger)
{
	for (guint i = 0; pinger->peers && i < pinger->peers->len; i++)
		if (g_array_index(pinger->peers, struct peer, i).outstanding)
			return true;
	return false;
}

void pinger_close(struct pinger *pinger)
{
	if (!pinger->peers)
		return;
	forget_unused(pinger, UINT64_MAX);
	g_array_unref(pinger->peers);
	g_array_unref(pinger->sockets);
	ring_buffer__free(pinger->replies);
	ping_bpf__destroy(pinger->bpf);
	*pinger = (struct pinger){ 0 };
}
