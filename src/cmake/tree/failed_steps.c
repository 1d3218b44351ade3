#include "cmake/tree/failed_steps.h"

#include "base/object_path.h"

static void free_step(void *data)
{
	FailedStep *step = data;
	g_free(step->target);
	g_string_free(step->log, true);
	g_free(step);
}

static bool is_compiled(const char *output)
{
	if (!strstr(output, ".dir/") || strstr(output, "cmake_device_link"))
		return false;
	return g_str_has_suffix(output, ".o") || g_str_has_suffix(output, ".obj");
}

static FailedStep *add_step(GPtrArray *steps, const char *target, const char *output)
{
	FailedStep *step = g_new(FailedStep, 1);
	step->target = g_strdup(target ? target : output);
	step->in_compiler = is_compiled(output);
	step->log = g_string_new(NULL);
	g_ptr_array_add(steps, step);
	return step;
}

/* From an output's absolute path to its target's name. */
static GHashTable *find_owners(const BuildModel *model)
{
	GHashTable *owners = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const BuildTarget *, build_target, model->targets)
		FOR_EACH (char *, output, build_target->outputs)
			g_hash_table_insert(owners, output, (char *)build_target->target->name);
	return owners;
}

/* Ninja lists a step's outputs with blanks between them, and does not quote a blank in one. So the
 * first output may end at any blank. */
static char *target_of_outputs(const BuildTree *tree, GHashTable *owners, const char *outputs)
{
	for (const char *end = outputs; *end;) {
		end += 1 + strcspn(end + 1, " ");
		g_autofree char *output = g_strndup(outputs, end - outputs);
		g_autofree char *path = g_canonicalize_filename(output, tree->folder);

		const char *owner = g_hash_table_lookup(owners, path);
		if (owner)
			return g_strdup(owner);
	}
	return object_path_target_in_cmake_files(outputs);
}

/* From "FAILED: OUTPUTS" or "FAILED: [code=1] OUTPUTS". */
static const char *failed_outputs(const char *line)
{
	const char *outputs = line + strlen("FAILED:");
	if (g_str_has_prefix(outputs, " [code="))
		outputs += 1 + strcspn(outputs + 1, " ");
	if (*outputs == ' ')
		outputs++;
	return outputs;
}

/* A failed step is "FAILED: outputs", then its command and messages, up to the next "[3/9]". */
static void split_ninja(GPtrArray *steps, const BuildTree *tree, const BuildModel *model,
                        char **lines)
{
	g_autoptr(GHashTable) owners = find_owners(model);
	FailedStep *step = NULL;
	for (char **next = lines; *next; next++) {
		char *line = *next;
		bool is_progress = line[0] == '[' && g_ascii_isdigit(line[1]);

		if (g_str_has_prefix(line, "FAILED: ")) {
			const char *outputs = failed_outputs(g_strchomp(line));
			g_autofree char *target = target_of_outputs(tree, owners, outputs);
			step = add_step(steps, target, outputs);
		} else if (is_progress || g_str_has_prefix(line, "ninja: ")) {
			step = NULL;
		}

		if (step)
			g_string_append_printf(step->log, "%s\n", line);
	}
}

/* A failed step ends in "make[2]: *** [CMakeFiles/a.dir/build.make:97: a] Error 1". A failure that
 * names no step, such as a missing input, shows when Makefile2 gives up the target. */
static void split_make(GPtrArray *steps, char **lines)
{
	g_autoptr(GHashTable) failed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) pending = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		g_string_append_printf(pending, "%s\n", *line);
		const char *rule = strstr(*line, ": *** [");
		if (!rule)
			continue;

		const char *given_up = strstr(rule, "Makefile2:");
		g_autofree char *target = object_path_target_in_cmake_files(given_up ? given_up : rule);
		if (!target || (given_up && g_hash_table_contains(failed, target)))
			continue;

		g_autofree char *output = g_strndup(rule, strcspn(rule, "]"));
		FailedStep *step = add_step(steps, target, output);
		g_hash_table_add(failed, step->target);
		g_string_append(step->log, pending->str);
		g_string_truncate(pending, 0);
	}
}

GPtrArray *failed_steps_find(const BuildTree *tree, const BuildModel *model, const GString *log)
{
	g_autofree char *text = g_utf8_make_valid(log->str, (gssize)log->len);
	g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);

	GPtrArray *steps = g_ptr_array_new_with_free_func(free_step);
	if (tree->ninja)
		split_ninja(steps, tree, model, lines);
	else
		split_make(steps, lines);
	return steps;
}
