// SPDX-License-Identifier: MIT
#include "sys/resolver.h"

#include <glib.h>
#include <netdb.h>
#include <nss.h>
#include <string.h>
#include <sys/auxv.h>

#define MAPPED_IPV4 "::ffff:"

char *resolver_first_address(const char *host, int family, bool may_look_up)
{
	const struct addrinfo hints = { .ai_flags = may_look_up ? 0 : AI_NUMERICHOST,
					.ai_family = family,
					.ai_socktype = SOCK_STREAM };
	char number[NI_MAXHOST];
	struct addrinfo *found;
	int code;

	/* The portable build is static, so it cannot run the host's NSS modules. */
	if (!getauxval(AT_BASE))
		__nss_configure_lookup("hosts", "files dns");
	if (getaddrinfo(host, NULL, &hints, &found))
		return NULL;
	code = getnameinfo(found->ai_addr, found->ai_addrlen, number, sizeof(number), NULL, 0,
			   NI_NUMERICHOST);
	freeaddrinfo(found);
	if (code)
		return NULL;
	return g_strdup(number + (g_str_has_prefix(number, MAPPED_IPV4) ? strlen(MAPPED_IPV4) : 0));
}
