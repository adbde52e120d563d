// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bench/cmd.h"
#include "bench/cmd_write_check.h"
#include "bench/print.h"
#include "bench/schema.h"
#include "checks/audit.h"
#include "model/names.h"
#include "util/signals.h"

static int choose_engine(const struct bench_options *options, struct bench_plan *plan,
			 struct error *error)
{
	struct engine *engine = &plan->runner.engine;

	*engine = (struct engine){ options->engine, options->is_polled, 0 };
	plan->runner.budget_bytes = options->budget_bytes;
	if (options->wants_huge_pages)
		engine->huge_page_bytes = host_meminfo_bytes(&plan->host, "Hugepagesize");
	if (options->wants_huge_pages && !engine->huge_page_bytes)
		return error_set(error, -EOPNOTSUPP, "no-huge-pages",
				 "--huge-pages: this kernel has no huge pages");
	return 0;
}

static int open_tracer(const struct bench_options *options, struct bench_plan *plan,
		       struct host *host, struct error *error)
{
	struct tracer_options tracing = { host, &plan->target.selection, options->features,
					  .report_coverage_warning = say, .only_failures = true };
	struct run *run = bench_plan_run(plan);
	int result;

	if (!plan->target.disks.count)
		return error_set(error, -ENODEV, "no-drive", "there is no drive below %s",
				 plan->target.label);
	result = host_open(host, "/", error);
	if (result)
		return result;
	result = tracer_open(&plan->runner.tracer, &tracing, error);
	if (result)
		return result;
	for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
		if (tracer_topology(plan->runner.tracer).measured & BIT(stage))
			WRITE(run->stages, "%s%s", run->stages[0] ? ", " : "", feature_word(stage));
	return 0;
}

/* If tracing fails and the user named no stages, the run goes on with a note. Opens `host`. */
static int start_tracing(const struct bench_options *options, struct bench_plan *plan,
			 struct host *host, struct error *error)
{
	int result = options->features ? open_tracer(options, plan, host, error) : 0;
	struct error note;

	if (!result || options->names_stages)
		return result;
	tracer_close(plan->runner.tracer);
	plan->runner.tracer = NULL;
	error_set_text(&note, "The stages were not traced: %s.", error->text);
	strings_add(&bench_plan_run(plan)->notes, note.text);
	return 0;
}

static int check_budget(const struct bench_plan *plan, struct error *error)
{
	struct bench_estimate estimate = bench_plan_estimate(plan);
	uint64_t bytes = estimate.fill_bytes + estimate.precondition_bytes + REGION_UNIT_BYTES;

	if (!plan->runner.budget_bytes || bytes <= plan->runner.budget_bytes)
		return 0;
	return error_set(
		error, -EDQUOT, "write-limit",
		"filling and preconditioning alone write %s, which is over --max-write: see --size and --no-precondition",
		bytes_figure((double)bytes).text);
}

static int show_plan(struct invocation *invocation, const struct bench_plan *plan)
{
	int result = command_open_output(invocation, NULL);

	if (result)
		return result;
	bench_estimate_print(invocation->output.stream, plan, invocation->as_json, "");
	return command_flush(invocation);
}

static void say_where(const struct bench_plan *plan)
{
	uint64_t overrun = fio_runner_overrun_bytes(&plan->runner);
	struct error line;

	if (overrun)
		say(path_of("fio wrote %s more than --max-write allows",
			    bytes_figure((double)overrun).text)
			    .text);
	error_set_text(
		&line, "%sthe results are in %s%s",
		plan->runner.is_over_budget ? "stopped at --max-write; " : "", plan->dir.text,
		bench_plan_run(plan)->is_finished ? "" : "; the same command resumes the run");
	say(line.text);
}

static int go(struct invocation *invocation, const struct bench_options *options,
	      struct bench_plan *plan, const struct bench_claim *claim)
{
	struct progress progress = { plan, .is_terminal = isatty(STDERR_FILENO) };
	struct error *error = &invocation->error;
	struct watchdog watchdog = { 0 };
	int result = bench_plan_make_dir(plan, error);

	if (result)
		return result;
	result = bench_claim_watch(claim, &watchdog, error);
	if (result)
		return result;
	bench_estimate_print(stderr, plan, false, OWN_CHATTER);
	plan->runner.wait = progress_wait;
	plan->runner.context = &progress;
	signals_catch();
	result = bench_plan_execute(plan, error);
	progress_end(&progress);
	watchdog_stop(&watchdog);
	if (!result || plan->benchmarks.results.count)
		say_where(plan);
	RESULT_TEXT(bench_plan_run(plan)->source, plan->dir.text);
	invocation->has_problem = benchmarks_have_problem(&plan->benchmarks);
	if (result)
		return result;
	return report_write(&options->form,
			    &(struct report_inputs){ .benchmarks = &plan->benchmarks }, error);
}

static int check_options(struct invocation *invocation, struct bench_options *options)
{
	struct error *error = &invocation->error;

	if (options->is_polled && strcmp(options->engine, "io_uring") != 0)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--poll needs --engine io_uring");
	invocation->is_usage_error = report_take_form(&options->form, invocation);
	if (invocation->is_usage_error)
		return -EINVAL;
	return report_check_targets(&options->form, &(struct strings){ 0 }, error);
}

/* Makes the plan and every check that a dry run makes too. Writes nothing. */
static int make_plan(struct invocation *invocation, struct bench_options *options,
		     struct bench_claim *claim)
{
	struct error *error = &invocation->error;
	struct bench_plan *plan = claim->plan;
	int result = bench_choose_target(invocation, options, plan);

	if (result)
		return result;
	result = claim->token ? bench_write_check(claim, options->wipes, error) : 0;
	if (result)
		return result;
	result = choose_engine(options, plan, error);
	if (result)
		return result;
	result = bench_plan_make(plan, options->features, error);
	if (result)
		return result;
	result = bench_plan_find_dir(plan, options->results_dir, error);
	if (result)
		return result;
	result = claim->token ? bench_claim_check_token(claim, error) : 0;
	if (result)
		return result;
	if (options->request.kind != BENCH_PLAN_RUN)
		audit_links(&plan->node, &plan->target.drives, &bench_plan_run(plan)->findings);
	return check_budget(plan, error);
}

static int run_plan(struct invocation *invocation, const struct bench_options *options,
		    struct bench_claim *claim)
{
	struct error *error = &invocation->error;
	struct bench_plan *plan = claim->plan;
	struct host traced = { .root = -1 };
	int result;

	if (!child_is_installed("fio"))
		return error_set(error, -ENOENT, "program-missing",
				 "fio is not installed, or not in PATH");
	result = start_tracing(options, plan, &traced, error);
	if (result)
		goto out;
	result = claim->token ? bench_claim_take(claim, error) : 0;
	if (result)
		goto out;
	result = go(invocation, options, plan, claim);
out:
	tracer_close(plan->runner.tracer);
	plan->runner.tracer = NULL;
	host_close(&traced);
	return result;
}

int bench_measure(struct invocation *invocation, void *own)
{
	struct bench_options *options = own;
	struct bench_plan plan;
	/* With clients, `bench serve` holds the device on each of them. */
	struct bench_claim claim = { &plan,
				     .token = options->clients.count ? NULL : invocation->token };
	int result = check_options(invocation, options);

	if (result)
		return result;
	result = bench_plan_begin(&plan, &options->request, &invocation->error);
	if (result)
		goto out;
	result = make_plan(invocation, options, &claim);
	if (result)
		goto out;
	for (size_t i = 0; i < options->notes.count; i++) {
		say(options->notes.items[i]);
		strings_add(&bench_plan_run(&plan)->notes, options->notes.items[i]);
	}
	result = invocation->is_dry_run ? show_plan(invocation, &plan)
					: run_plan(invocation, options, &claim);
out:
	bench_plan_free(&plan);
	return result;
}
