// SPDX-License-Identifier: MIT
#include "filter/refusal.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <unistd.h>

#include "sys/netlink.h"
#include "util/file.h"
#include "util/text.h"

#define LOG_RECORD_SIZE 8192 /* /dev/kmsg gives a record whole or not at all */

struct number_attribute {
	struct nlattr header;
	uint32_t value;
};

int refusal_open_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (log >= 0)
		lseek(log, 0, SEEK_END);
	return log;
}

/* "4,812,90321,-;bnxt_en 0000:41:00.0 eth2: Unable to reserve enough TX rings to support XDP." */
struct error refusal_from_log(int log, const struct nic *nic)
{
	/* For a bond, the line may be any member's. */
	const struct path mark = nic->kind == NIC_BOND ? path_of(";") : path_of(" %s: ", nic->name);
	struct error reason = { 0 };
	char record[LOG_RECORD_SIZE];
	ssize_t length;

	while (log >= 0 && (length = read(log, record, sizeof(record) - 1)) > 0) {
		const char *found;

		record[length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		found = strstr(record, mark.text);
		if (found && strstr(found, "XDP"))
			text_copy(reason.text, sizeof(reason.text), found + strlen(mark.text));
	}
	return reason;
}

struct error refusal_from_netlink(const struct nic *nic, int program)
{
	const uint16_t size = sizeof(struct number_attribute);
	struct {
		struct ifinfomsg link;
		struct nlattr xdp;
		struct number_attribute program, flags;
	} body = {
		.link.ifi_index = (int)nic->index,
		.xdp = { (uint16_t)(sizeof(struct nlattr) + size + size), IFLA_XDP | NLA_F_NESTED },
		.program = { { size, IFLA_XDP_FD }, (uint32_t)program },
		.flags = { { size, IFLA_XDP_FLAGS },
			   XDP_FLAGS_DRV_MODE | XDP_FLAGS_UPDATE_IF_NOEXIST },
	};
	LIBBPF_OPTS(bpf_xdp_attach_opts, only_ours, .old_prog_fd = program);
	struct error reason = { 0 };

	/* If the retry succeeds after all, detach again: no pin would track this attachment. */
	if (!netlink_ask(&(struct netlink_request){ NETLINK_ROUTE, RTM_SETLINK, .body = &body,
						    .size = sizeof(body), .reason = &reason }))
		bpf_xdp_detach((int)nic->index, XDP_FLAGS_DRV_MODE, &only_ours);
	return reason;
}
