// SPDX-License-Identifier: MIT
#include "trace/spare_policy.h"

#define MAX_RETURNS 8

enum spare_state spare_policy_next(struct spare_policy *policy, uint64_t misses, uint64_t events,
				   uint64_t now_ns)
{
	if (misses > policy->misses && !policy->is_refused) {
		policy->misses = misses;
		policy->events_at_last_miss = events;
		policy->returns += policy->state != SPARES_ON && policy->returns < MAX_RETURNS;
		return SPARES_ON;
	}
	if (policy->state != SPARES_ON)
		return now_ns - policy->detached_ns < SPARE_LEAVING_NS ? policy->state : SPARES_OFF;
	if (events < policy->events_at_last_miss + (SPARE_TRIAL_EVENTS << 2 * policy->returns))
		return SPARES_ON;
	policy->detached_ns = now_ns;
	return SPARES_LEAVING;
}
