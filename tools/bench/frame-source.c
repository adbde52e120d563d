// SPDX-License-Identifier: MIT
/* frame-source IFACE SOURCE COUNT: sends one NVMe/TCP data frame over and over. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "tests/unit/frames.h"
#include "util/parse.h"

#define BATCH 64

int main(int argc, char **argv)
{
	struct packet packet = { .protocol = IPPROTO_TCP,
				 .source_port = 32768,
				 .port = 4420,
				 .tcp_flags = TH_ACK,
				 .tcp_option_words = 3,
				 .payload_size = 1428 };
	struct sockaddr_ll link = { .sll_family = AF_PACKET };
	int fd = socket(AF_PACKET, SOCK_RAW, 0);
	struct mmsghdr batch[BATCH];
	static struct frame frame;
	struct iovec bytes;
	uint64_t count;

	if (argc != 4 || inet_pton(AF_INET6, argv[2], &packet.source) != 1 ||
	    parse_u64(argv[3], &count))
		errx(2, "give an interface, an IPv6 or ::ffff:IPv4 source, and a count");
	packet.destination = packet.source;
	packet.destination.s6_addr[13] = 0xff;
	frame_build(&frame, &packet);
	bytes = (struct iovec){ frame.bytes, frame.size };
	for (int i = 0; i < BATCH; i++)
		batch[i] = (struct mmsghdr){ .msg_hdr = { .msg_iov = &bytes, .msg_iovlen = 1 } };
	link.sll_ifindex = (int)if_nametoindex(argv[1]);
	if (!link.sll_ifindex || fd < 0 || bind(fd, (struct sockaddr *)&link, sizeof(link)))
		err(1, "cannot open %s", argv[1]);
	while (count) {
		int sent = sendmmsg(fd, batch, count < BATCH ? (unsigned int)count : BATCH, 0);

		if (sent < 0)
			err(1, "cannot send on %s", argv[1]);
		count -= (uint64_t)sent;
	}
	return 0;
}
