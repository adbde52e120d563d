/* SPDX-License-Identifier: MIT */
/* Policies, and the reports of `explain` and `learn`. */
#pragma once

#include <stdio.h>

#include "filter/learn.h"
#include "filter/policy.h"
#include "sys/nvmet.h"
#include "util/json_output.h"

/* A line for each listener, with the start of its allowlist. */
void filter_policy_print(FILE *stream, const struct policy *policy);
/* Adds the whole policy, under the key "policy". */
void filter_policy_add(struct json document, const struct policy *policy);

struct explanation {
	struct in6_addr source;
	struct endpoint target;
	struct policy_match match;
	bool enforce;
};

void filter_explanation_print(FILE *stream, const struct explanation *explanation, bool as_json);

/* The text is a policy file. */
void filter_proposal_print(FILE *stream, const struct policy *policy, const struct nvmet *nvmet,
			   const struct learned *learned, bool as_json);
