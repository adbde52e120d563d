// SPDX-License-Identifier: MIT
#include "util/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int message_pair(int sockets[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) ? -errno : 0;
}

int message_send(int socket, const void *bytes, size_t size, int fd)
{
	struct iovec data = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	union rights rights = { .bytes = { 0 } };

	if (fd >= 0) {
		rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(rights.bytes + CMSG_LEN(0), &fd, sizeof(fd));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

ssize_t message_receive(int socket, void *bytes, size_t size, int *fd)
{
	union rights rights;
	struct iovec data = { bytes, size };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = fd ? &rights : NULL,
				  .msg_controllen = fd ? sizeof(rights) : 0 };
	ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);

	if (fd)
		*fd = -1;
	if (count <= 0)
		return count ? -errno : -EPIPE;
	if (fd && CMSG_FIRSTHDR(&message))
		memcpy(fd, rights.bytes + CMSG_LEN(0), sizeof(*fd));
	return count;
}
