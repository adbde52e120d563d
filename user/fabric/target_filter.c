// SPDX-License-Identifier: MIT
#include "fabric/target_filter.h"

#include <errno.h>
#include <string.h>

#include "filter/troubles.h"

static bool prefixes_match(const struct strings *texts, const struct prefix *prefix,
			   bool may_be_part)
{
	struct error ignored;
	struct prefix own;

	for (size_t i = 0; i < texts->count; i++)
		if (!prefix_parse(texts->items[i], &own, &ignored) &&
		    (prefix_covers(&own, prefix) || (may_be_part && prefix_covers(prefix, &own))))
			return true;
	return false;
}

bool prefixes_cover(const struct strings *texts, const struct prefix *prefix)
{
	return prefixes_match(texts, prefix, false);
}

bool prefixes_overlap(const struct strings *texts, const struct prefix *prefix)
{
	return prefixes_match(texts, prefix, true);
}

struct strings port_prefixes(const struct target *saved, const struct part *port)
{
	struct strings prefixes = { 0 };

	port_allowed(saved, port, &prefixes);
	return prefixes;
}

static const struct listener *find_listener(const struct running *running,
					    const struct endpoint *endpoint)
{
	return running->links.count
		       ? policy_match(&running->policy, &in6addr_any, endpoint).listener
		       : NULL;
}

bool filter_enforces(const struct filter_coverage *filter, const struct endpoint *endpoint)
{
	struct bypasses bypasses = { 0 };
	bool enforces = true;

	if (!find_listener(&filter->running, endpoint) || !filter->running.enforce)
		return false;
	coverage_find_bypasses(filter, endpoint, &bypasses);
	for (size_t i = 0; i < bypasses.count; i++)
		enforces &= !bypasses.items[i].is_direct;
	bypasses_free(&bypasses);
	return enforces;
}

static void review_bypasses(const struct filter_coverage *filter, const struct endpoint *endpoint,
			    struct plan *plan)
{
	struct bypasses bypasses = { 0 };

	coverage_find_bypasses(filter, endpoint, &bypasses);
	for (size_t i = 0; i < bypasses.count; i++)
		plan_note(plan, "filter-bypassed",
			  filter->running.enforce ? SEVERITY_WARNING : SEVERITY_INFO,
			  bypasses.items[i].name,
			  "See 'nvmescope filter status', which lists each such interface.",
			  "%s is reached without the filter: %s.", endpoint_format(endpoint).text,
			  bypass_describe(&bypasses.items[i]).text);
	bypasses_free(&bypasses);
}

static void review_rules(const struct running *running, const struct endpoint *endpoint,
			 const struct strings *allowed, const char *policy, struct plan *plan)
{
	const char *remedy =
		plan_text(plan, "Give %s to 'nvmescope filter reload --policy'.", policy);
	const struct listener *listener = find_listener(running, endpoint);
	const struct address_text name = endpoint_format(endpoint);
	struct prefix prefix;
	struct error why;

	for (size_t i = 0; i < allowed->count; i++) {
		struct in6_addr last;

		if (prefix_parse(allowed->items[i], &prefix, &why))
			continue;
		last = prefix_last(&prefix);
		if (!policy_match(&running->policy, &prefix.address, endpoint).rule ||
		    !policy_match(&running->policy, &last, endpoint).rule ||
		    listener_denies_part(listener, &prefix))
			plan_note(
				plan, "filter-refuses", SEVERITY_WARNING, name.text, remedy,
				"%s was exported to %s, which the running filter refuses in whole or in part.",
				name.text, allowed->items[i]);
	}
	for (size_t i = 0; allowed->count && i < listener->allowed_count; i++) {
		if (prefixes_cover(allowed, &listener->allowed[i]))
			continue;
		/* A policy of the user's own may be wider on purpose. */
		plan_note(plan, "filter-admits",
			  listener_port_id(listener) ? SEVERITY_WARNING : SEVERITY_INFO, name.text,
			  remedy, "The running filter admits %s to %s, which no export allows.",
			  prefix_format(&listener->allowed[i]).text, name.text);
		return;
	}
}

static void review_port(const struct filter_coverage *filter, const struct endpoint *endpoint,
			const struct strings *allowed, const char *policy, struct plan *plan)
{
	const struct address_text name = endpoint_format(endpoint);

	if (!find_listener(&filter->running, endpoint)) {
		plan_note(
			plan, "unfiltered", allowed->count ? SEVERITY_WARNING : SEVERITY_INFO,
			name.text,
			allowed->count
				? plan_text(
					  plan,
					  "Give %s to 'nvmescope filter attach IFACE --policy', or to 'filter reload'.",
					  policy)
				: "To admit only some addresses, see 'nvmescope filter attach IFACE --allow'.",
			"The running filter does not guard %s.", name.text);
		return;
	}
	if (!filter->running.enforce)
		plan_note(
			plan, "filter-observing", SEVERITY_INFO, name.text,
			"Once 'filter status' shows no known host as refused, run 'filter reload --enforce'.",
			"The filter counts unlisted sources at %s, but does not drop their packets.",
			name.text);
	review_bypasses(filter, endpoint, plan);
	review_rules(&filter->running, endpoint, allowed, policy, plan);
}

void target_require_filter(const struct target *wanted, const struct targets *targets,
			   const char *pin_dir, struct plan *plan)
{
	const struct filter_places places = { pin_dir, targets->state_dir };
	struct endpoint endpoint;
	struct error why;

	FOR_EACH_PART(port, wanted, PART_PORT) {
		const struct part *live = target_match(&targets->live, port);

		if (port->links.count && !(live && live->links.count) &&
		    port_endpoint(port, &endpoint) && coverage_check_port(&places, &endpoint, &why))
			plan_refuse(plan, -EBUSY, why.id, "%s stays closed: %s",
				    endpoint_format(&endpoint).text, why.text);
	}
}

void target_review_filter(const struct target *target, const struct targets *targets,
			  const char *pin_dir, struct plan *plan)
{
	const struct filter_places places = { pin_dir, targets->state_dir };
	const char *policy = plan_text(plan, "%s/" FABRIC_POLICY, targets->state_dir);
	struct endpoint endpoint;
	struct filter_coverage filter;
	struct error why;
	int result = coverage_open(&filter, &places, &why);

	FOR_EACH_PART(port, target, PART_PORT) {
		struct strings allowed;

		if (!port->links.count || !port_endpoint(port, &endpoint))
			continue;
		allowed = port_prefixes(&targets->saved, target_match(&targets->saved, port));
		if (result)
			plan_note(plan, "not-read",
				  allowed.count ? SEVERITY_WARNING : SEVERITY_INFO,
				  endpoint_format(&endpoint).text, "Run it as root.",
				  "The filter was not checked: %s.", why.text);
		else
			review_port(&filter, &endpoint, &allowed, policy, plan);
		strings_free(&allowed);
	}
	coverage_close(&filter);
}

static void note_finding(struct plan *plan, struct finding finding)
{
	plan_note(plan, finding.id, finding.severity, finding.subject,
		  plan_text(plan, "%s", finding.remedy), "%s", finding.evidence);
}

void target_review_sources(const char *pin_dir, struct plan *plan)
{
	struct troubles troubles = { 0 };
	struct peers peers = { 0 };
	struct running running;
	struct error why;

	/* target_review_filter() reports a filter that cannot be read. */
	if (!running_open(&running, pin_dir, PINS_READ, &why) &&
	    (peers_read(&peers, &running, &why) ||
	     troubles_find(&running.policy, &peers, &troubles, &why)))
		plan_note(plan, "not-read", SEVERITY_INFO, "node", "Run it as root.",
			  "Connection storms were not looked for: %s.", why.text);
	peers_free(&peers);
	running_close(&running);
	for (size_t i = 0; i < troubles.count; i++) {
		if (source_is_storming(&troubles.items[i]))
			note_finding(plan, source_storm_finding(&troubles.items[i]));
		if (source_is_refused(&troubles.items[i]))
			note_finding(plan, source_refused_finding(&troubles.items[i]));
	}
	g_free(troubles.items);
}
