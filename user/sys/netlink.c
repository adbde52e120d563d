// SPDX-License-Identifier: MIT
#include "sys/netlink.h"

#include <errno.h>
#include <netlink/netlink.h>

#include "util/memory.h"

/* libnl's error codes lose the kernel's errno, so the callbacks save it here. */
struct exchange {
	const struct netlink_request *request;
	int result;
};

static int on_reply(struct nl_msg *message, void *context)
{
	struct exchange *exchange = context;
	const struct netlink_request *request = exchange->request;

	if (request->take)
		exchange->result = request->take(nlmsg_hdr(message), request->context);
	return exchange->result ? -NLE_FAILURE : NL_OK;
}

/* A dump that fails has its errno in the closing message. */
static int on_done(struct nl_msg *message, void *context)
{
	const struct nlmsghdr *header = nlmsg_hdr(message);
	struct exchange *exchange = context;

	if (nlmsg_datalen(header) >= (int)sizeof(int) && *(int *)nlmsg_data(header) < 0)
		exchange->result = *(int *)nlmsg_data(header);
	return NL_STOP;
}

/* The extended acknowledgement follows the echoed request, or only its header if it is capped. */
static void take_reason(struct nlmsgerr *failure, struct error *reason)
{
	struct nlmsghdr *reply = (struct nlmsghdr *)((char *)failure - NLMSG_HDRLEN);
	int repeated = reply->nlmsg_flags & NLM_F_CAPPED ? 0 : nlmsg_datalen(&failure->msg);
	const struct nlattr *text =
		nlmsg_find_attr(reply, (int)sizeof(*failure) + repeated, NLMSGERR_ATTR_MSG);

	if (text)
		error_set_text(reason, "%.*s", nla_len(text), (const char *)nla_data(text));
}

static int on_error(struct sockaddr_nl *sender, struct nlmsgerr *failure, void *context)
{
	struct exchange *exchange = context;

	(void)sender;
	exchange->result = failure->error;
	if (exchange->request->reason)
		take_reason(failure, exchange->request->reason);
	return NL_STOP;
}

/* Fails with one of libnl's codes. */
static int send_and_receive(struct nl_sock *socket, struct exchange *exchange)
{
	const struct netlink_request *request = exchange->request;
	int result;

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, exchange);
	nl_socket_modify_cb(socket, NL_CB_FINISH, NL_CB_CUSTOM, on_done, exchange);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, exchange);
	result = nl_connect(socket, request->protocol);
	if (result)
		return result;
	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_EXT_ACK, &(int){ 1 },
		   sizeof(int));
	result = nl_send_simple(socket, request->type, request->is_dump ? NLM_F_DUMP : 0,
				request->body, request->size);
	return result < 0 ? result : nl_recvmsgs_default(socket);
}

int netlink_ask(const struct netlink_request *request)
{
	struct exchange exchange = { .request = request };
	struct nl_sock *socket = nl_socket_alloc();
	int result;

	memory_require(socket);
	result = send_and_receive(socket, &exchange);
	nl_socket_free(socket);
	if (exchange.result || !result)
		return exchange.result;
	switch (-result) {
	case NLE_DUMP_INTR:
		return -EAGAIN;
	case NLE_NOMEM:
		return -ENOMEM;
	case NLE_PROTO_MISMATCH:
		return -EPROTONOSUPPORT;
	default:
		return -EIO;
	}
}
