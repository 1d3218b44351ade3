/* Which chains of builds prove a patch. Each build here is only a Ninja log: nothing is run. */
#include "prove/verdict.h"

#define LINK_FAILS(target, symbol) \
	"FAILED: " target "\ncc main.o -o " target "\n" \
	"/usr/bin/ld: main.o: in function `main':\n" \
	"main.c:(.text+0x5): undefined reference to `" symbol "'\n" \
	"collect2: error: ld returned 1 exit status\n"

typedef struct {
	Prover prover;
	BuildModel *model;
	GPtrArray *arrays; /* owns the arrays of the prover and its steps */
	PatchStep steps[3];
	guint step_count;
} Chain;

static GPtrArray *new_array(Chain *chain)
{
	GPtrArray *array = g_ptr_array_new();
	g_ptr_array_add(chain->arrays, array);
	return array;
}

/* A step that must build `server` and `bench`. An empty log stands for a build that passed. Each
 * patch is meant for the first cause in `server`. */
static PatchStep *add_step(Chain *chain, const char *summary, const char *log)
{
	static const BuildTree tree = { .folder = "/build", .ninja = true };
	PatchStep *step = &chain->steps[chain->step_count];
	*step = (PatchStep){ .version.model = chain->model,
		                 .result = build_result_new(&tree, chain->model, !*log, g_string_new(log)),
		                 .fix = report_new_fix(chain->prover.report),
		                 .failed = new_array(chain),
		                 .affected = new_array(chain),
		                 .required = new_array(chain),
		                 .old_failures = new_array(chain),
		                 .also = new_array(chain),
		                 .confirmed = true };
	step->fix->summary = summary;
	g_ptr_array_add(step->failed, "server");
	g_ptr_array_add(step->affected, "bench");
	g_ptr_array_add(step->required, "server");
	g_ptr_array_add(step->required, "bench");

	if (chain->step_count++) {
		step->parent = step - 1;
		step->cause =
			failure_causes(build_result_failure(step->parent->result, "server"))->pdata[0];
	}
	return step;
}

static void mark_old(PatchStep *step, const char *target)
{
	g_ptr_array_add(step->old_failures, build_result_failure(step->result, target));
}

static void set_up(Chain *chain, const void *unused)
{
	(void)unused;
	chain->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	chain->prover = (Prover){ .report = report_new(),
		                      .isolation = "copy",
		                      .reference = new_array(chain),
		                      .unmatched = new_array(chain) };

	chain->model = g_rc_box_new0(BuildModel);
	chain->model->project = project_new();
	chain->model->project->configuration = "Debug";
	chain->model->targets = g_ptr_array_new();
	chain->model->by_name = g_hash_table_new(g_str_hash, g_str_equal);

	add_step(chain, NULL, LINK_FAILS("server", "decode"));
}

static void tear_down(Chain *chain, const void *unused)
{
	(void)unused;
	for (guint i = 0; i < chain->step_count; i++)
		build_result_unref(chain->steps[i].result);
	build_model_unref(chain->model);
	report_free(chain->prover.report);
	g_ptr_array_unref(chain->arrays);
}

static void assert_names(const GPtrArray *names, const char *expected)
{
	g_autofree char *joined = strings_join(names, " ");
	g_assert_cmpstr(joined, ==, expected);
}

static const Proof *assert_proven(Chain *chain, const PatchStep *patch, const PatchStep *last)
{
	verdict_conclude(&chain->prover, patch, last);
	g_assert_cmpstr(patch->fix->why, ==, NULL);
	g_assert_cmpint(patch->fix->verdict, ==, VERDICT_PROVEN);
	return patch->fix->proof;
}

static void assert_unproven(Chain *chain, const PatchStep *patch, const PatchStep *last,
                            const char *why)
{
	verdict_conclude(&chain->prover, patch, last);
	g_assert_cmpint(patch->fix->verdict, ==, VERDICT_UNPROVEN);
	g_assert_nonnull(strstr(patch->fix->why, why));
	g_assert_null(patch->fix->proof);
}

static void test_alone(Chain *chain, const void *unused)
{
	(void)unused;
	const PatchStep *patch = add_step(chain, "link codec", "");

	const Proof *proof = assert_proven(chain, patch, patch);
	assert_names(proof->rebuilt, "server");
	assert_names(proof->dependents, "bench");
	assert_names(patch->fix->evidence, "");
}

static void test_together(Chain *chain, const void *unused)
{
	(void)unused;
	const PatchStep *first = add_step(chain, "link codec", LINK_FAILS("server", "now"));
	assert_unproven(chain, first, first, "server still does not build");

	const PatchStep *second = add_step(chain, "link util", "");
	assert_proven(chain, first, second);
	assert_proven(chain, second, second);
	assert_names(first->fix->evidence, "proven together with: link util");
	assert_names(second->fix->evidence, "");
}

static void test_only_an_old_failure_is_excused(Chain *chain, const void *unused)
{
	(void)unused;
	PatchStep *patch = add_step(chain, "link codec", LINK_FAILS("bench", "now"));
	assert_unproven(chain, patch, patch, "bench still does not build");

	mark_old(patch, "bench");
	const Proof *proof = assert_proven(chain, patch, patch);
	assert_names(proof->already_broken, "bench");
	assert_names(proof->dependents, "");
}

static void test_old_failure_with_the_same_cause(Chain *chain, const void *unused)
{
	(void)unused;
	PatchStep *patch = add_step(chain, "link codec", LINK_FAILS("bench", "decode"));
	mark_old(patch, "bench");
	assert_unproven(chain, patch, patch, "bench still does not build");
}

static void test_old_failure_of_the_failed_target(Chain *chain, const void *unused)
{
	(void)unused;
	PatchStep *patch = add_step(chain, "link codec", LINK_FAILS("server", "now"));
	mark_old(patch, "server");
	assert_unproven(chain, patch, patch, "server still does not build");
}

static void test_no_run_passed(Chain *chain, const void *unused)
{
	(void)unused;
	PatchStep *patch = add_step(chain, "link codec", "ninja: build stopped: interrupted.\n");
	patch->confirmed = false;
	assert_unproven(chain, patch, patch, "belongs to no target");
}

static void test_unmatched_reference(Chain *chain, const void *unused)
{
	(void)unused;
	const PatchStep *patch = add_step(chain, "link codec", "");
	g_ptr_array_add(chain->prover.unmatched, "tset_*");
	assert_unproven(chain, patch, patch, "no target matches the reference pattern tset_*");
}

static void add_test(const char *name, void (*test)(Chain *, const void *))
{
	g_test_add(name, Chain, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_test("/verdict/alone", test_alone);
	add_test("/verdict/together", test_together);
	add_test("/verdict/old-failure", test_only_an_old_failure_is_excused);
	add_test("/verdict/old-failure-with-the-same-cause", test_old_failure_with_the_same_cause);
	add_test("/verdict/old-failure-of-the-failed-target", test_old_failure_of_the_failed_target);
	add_test("/verdict/no-run-passed", test_no_run_passed);
	add_test("/verdict/unmatched-reference", test_unmatched_reference);
	return g_test_run();
}
