// SPDX-License-Identifier: MIT
#include "filter/cut.h"

#include <errno.h>

static bool is_revoked(const struct cut *cut, const struct connection *connection)
{
	return prefixes_contain(cut->peers, cut->peer_count, &connection->peer.address) &&
	       policy_refuses(cut->policy, &connection->peer.address, &connection->local);
}

/* Whether the peer has a path that avoids the filter. If so, sets `why` if that is empty. */
static bool could_reconnect(const struct cut *cut, const struct connection *connection,
			    struct error *why)
{
	struct bypasses open = { 0 };
	bool has_bypass;

	bypasses_of_connection(cut->network, connection, &open);
	has_bypass = open.count;
	if (has_bypass && !why->text[0])
		error_set_text(
			why,
			"--cut cannot block %s, which could reconnect without passing the filter: %s",
			address_format(&connection->peer.address).text,
			bypass_describe(&open.items[0]).text);
	bypasses_free(&open);
	return has_bypass;
}

/*
 * Lists the connections to close. If a peer is skipped because it could reconnect, `why_skipped`
 * describes the first such peer. Call connections_free() whatever the result.
 */
static int find_revoked(const struct cut *cut, struct connections *list, struct error *why_skipped,
			struct error *error)
{
	int result = connections_read(list, error);
	size_t kept = 0;

	why_skipped->text[0] = '\0';
	if (result)
		return result;
	for (size_t i = 0; i < list->count; i++) {
		const struct connection *connection = &list->items[i];

		if (!is_revoked(cut, connection) || could_reconnect(cut, connection, why_skipped))
			continue;
		if (!connection->local.is_udp)
			list->items[kept++] = *connection;
	}
	list->count = kept;
	return 0;
}

/* Only a warning: the filter still blocks the host, and an error would prevent revoking it. */
static bool can_close(const struct cut *cut, bool warns)
{
	struct error why;

	if (!connections_check_closing(&why))
		return true;
	error_set_text(
		&why,
		"warning: %s; the filter drops all frames from these peers, but their sockets stay open until they time out, and will work again if the filter stops enforcing before then",
		why.text);
	if (warns)
		cut->warn(why.text);
	return false;
}

int cut_check(const struct cut *cut, size_t *count, struct error *error)
{
	struct connections list;
	struct error why_skipped;
	int result = find_revoked(cut, &list, &why_skipped, error);

	*count = !result && list.count && can_close(cut, true) ? list.count : 0;
	connections_free(&list);
	if (result || !why_skipped.text[0])
		return result;
	if (!cut->skips_unfiltered)
		return error_set(error, -EPERM, "cut-ineffective", "nothing was changed: %s",
				 why_skipped.text);
	error_set_text(&why_skipped, "warning: %s", why_skipped.text);
	cut->warn(why_skipped.text);
	return 0;
}

int cut_close(const struct cut *cut, size_t *count, struct error *error)
{
	struct connections list;
	struct error why_skipped;
	int result = find_revoked(cut, &list, &why_skipped, error);

	*count = !result && list.count && can_close(cut, false) ? list.count : 0;
	if (*count)
		result = connections_close(&list, error);
	connections_free(&list);
	if (result)
		error_set(error, result, "cannot-close-connections",
			  "the change is in force, but the sockets are still open: %s",
			  error->text);
	return result;
}
