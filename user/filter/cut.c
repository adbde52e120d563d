// SPDX-License-Identifier: MIT
#include "filter/cut.h"

#include <errno.h>

static bool is_revoked(const struct cut *cut, const struct connection *connection)
{
	return prefixes_contain(cut->peers, cut->peer_count, &connection->peer.address) &&
	       policy_refuses(cut->policy, &connection->peer.address, &connection->local);
}

/* -EPERM if the peer has a way round the filter. */
static int check_path(const struct cut *cut, const struct connection *connection,
		      struct error *error)
{
	struct bypasses open = { 0 };
	int result = bypasses_of_connection(cut->network, connection, &open);

	if (result)
		error_no_memory(error);
	else if (open.count)
		result = error_set(
			error, -EPERM, "cut-ineffective",
			"--cut cannot end the access of %s, which would connect again: %s",
			address_format(&connection->peer.address).text,
			bypass_describe(&open.items[0]).text);
	bypasses_free(&open);
	return result;
}

/*
 * Leaves in the list those to close. `left` says why the first one that has to stay does. Call
 * connections_free() whatever the result.
 */
static int find_revoked(const struct cut *cut, struct connections *list, struct error *left,
			struct error *error)
{
	int result = connections_read(list, error);
	size_t kept = 0;

	left->text[0] = '\0';
	for (size_t i = 0; i < list->count && !result; i++) {
		if (!is_revoked(cut, &list->items[i]))
			continue;
		result = check_path(cut, &list->items[i], error);
		if (!result && !list->items[i].local.is_udp)
			list->items[kept++] = list->items[i];
		if (result != -EPERM)
			continue;
		if (!left->text[0])
			*left = *error;
		result = 0;
	}
	list->count = kept;
	return result;
}

/* Refusing here would leave no way to revoke a host, and the filter does end its access. */
static bool can_close(const struct cut *cut, bool warns)
{
	struct error why;

	if (!connections_check_closing(&why))
		return true;
	error_set_text(
		&why,
		"warning: %s; the filter drops all that these peers send, but their sockets stay until they time out, and work again if it stops enforcing before then",
		why.text);
	if (warns)
		cut->warn(why.text);
	return false;
}

int cut_check(const struct cut *cut, size_t *count, struct error *error)
{
	struct connections list;
	struct error left;
	int result = find_revoked(cut, &list, &left, error);

	*count = !result && list.count && can_close(cut, true) ? list.count : 0;
	connections_free(&list);
	if (result || !left.text[0])
		return result;
	if (!cut->skips_unfiltered)
		return error_set(error, -EPERM, "cut-ineffective", "nothing was changed: %s",
				 left.text);
	error_set_text(&left, "warning: %s", left.text);
	cut->warn(left.text);
	return 0;
}

int cut_close(const struct cut *cut, size_t *count, struct error *error)
{
	struct connections list;
	struct error left;
	int result = find_revoked(cut, &list, &left, error);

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
