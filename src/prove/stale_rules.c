#include "prove/stale_rules.h"

#include "base/files.h"
#include "cmake/tree/inventory.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define FINGERPRINT_LENGTH 16

struct OldRules {
	GPtrArray *targets;  /* of TargetFiles; NULL if CMake had not finished */
	bool runs_by_itself; /* the build tool would run CMake before it builds */
	bool has_objects;
	GHashTable *unbuilt; /* the names of the targets whose file was not there */
};

static int64_t time_of(const char *folder, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);
	struct stat status;
	if (stat(path, &status) != 0)
		return G_MAXINT64;
	return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}

static bool runs_by_itself(const BuildTree *tree)
{
	int64_t last_run = time_of(tree->folder, "CMakeFiles/cmake.check_cache");
	g_autoptr(GPtrArray) inputs =
		tree->ninja ? ninja_rules_cmake_inputs(tree) : make_rules_cmake_inputs(tree);
	FOR_EACH (const char *, input, inputs)
		if (time_of(tree->folder, input) > last_run)
			return true;
	return false;
}

static void note_outputs(OldRules *rules)
{
	FOR_EACH (const TargetFiles *, target, rules->targets) {
		if (target->artifact && !g_file_test(target->artifact, G_FILE_TEST_EXISTS))
			g_hash_table_add(rules->unbuilt, target->name);
		FOR_EACH (const char *, object, target->objects)
			rules->has_objects = rules->has_objects || g_file_test(object, G_FILE_TEST_EXISTS);
	}
}

OldRules *old_rules_read(const Builder *builder)
{
	const BuildTree *home = builder_home(builder);
	g_autofree char *configuration =
		build_tree_configuration(home, builder_options(builder)->configuration, NULL);

	OldRules *rules = g_new0(OldRules, 1);
	rules->targets = inventory_of_targets(home, configuration, NULL);
	rules->runs_by_itself = runs_by_itself(home);
	rules->unbuilt = g_hash_table_new(g_str_hash, g_str_equal);
	if (rules->targets)
		note_outputs(rules);
	return rules;
}

void old_rules_free(OldRules *rules)
{
	g_hash_table_unref(rules->unbuilt);
	g_clear_pointer(&rules->targets, g_ptr_array_unref);
	g_free(rules);
}

static bool matches(const BuildTree *place, const Glob *glob, const char *source)
{
	g_autofree char *pattern = build_tree_model_path(place, NULL, glob->pattern);
	if (fnmatch(pattern, source, FNM_PATHNAME) == 0)
		return true;

	g_autofree char *folder = path_folder(pattern);
	return glob->recursive && path_below(folder, source) &&
	       fnmatch(path_name(pattern), path_name(source), 0) == 0;
}

/* The first source of the set `one` that `other` lacks, and that a glob would find. */
static const Glob *find_glob(const BuildTree *place, const BuildModel *model, GHashTable *one,
                             GHashTable *other, const char **source)
{
	g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(one), (GCompareFunc)strcmp);
	for (const GList *path = paths; path; path = path->next) {
		*source = path->data;
		if (g_path_is_absolute(*source) || g_hash_table_contains(other, *source))
			continue;

		FOR_EACH (const Glob *, glob, model->effects->globs)
			if (matches(place, glob, *source))
				return glob;
	}
	return NULL;
}

static Cause *new_cause(Report *report, Kind kind, const char *subject, const Call *call,
                        const char *change)
{
	Cause *cause = report_new_cause(report);
	cause->kind = kind;
	cause->logged_kind = kind;
	cause->subject = report_keep(report, subject);
	cause->file = report_keep(report, call->file);
	cause->line = call->line;
	cause->title = report_format(report, "CMake must run again: %s", change);

	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cause->title, -1);
	cause->fingerprint = report_keep_length(report, hash, FINGERPRINT_LENGTH);
	return cause;
}

static Cause *find_stale_glob(const OldRules *rules, const Builder *builder,
                              const BuildModel *model, Report *report)
{
	if (!model->effects->globs->len)
		return NULL;

	const BuildTree *home = builder_home(builder);
	g_autoptr(GHashTable) old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH (const TargetFiles *, target, rules->targets)
		FOR_EACH (const char *, source, target->sources)
			g_hash_table_add(old, build_tree_model_path(home, NULL, source));

	g_autoptr(GHashTable) new = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const BuildTarget *, build_target, model->targets)
		FOR_EACH (char *, source, build_target->compiled)
			g_hash_table_add(new, source);

	const char *source;
	const Glob *glob = find_glob(builder_place(builder), model, new, old, &source);
	const char *change = glob ? "added" : "removed";
	if (!glob)
		glob = find_glob(builder_place(builder), model, old, new, &source);
	if (!glob)
		return NULL;

	bool is_file_glob = g_str_equal(glob->call->command, "file");
	g_autofree char *words = g_strdup_printf("%s was %s since %s last looked", source, change,
	                                         is_file_glob ? "file(GLOB)" : glob->call->command);
	Cause *cause = new_cause(report, KIND_MISSING_SOURCE, source, glob->call, words);
	cause->advice = report_format(report,
	                              "Run `cmake %s`. With CONFIGURE_DEPENDS in a file(GLOB), the "
	                              "build does that by itself.",
	                              home->folder);
	return cause;
}

static bool has_same_sources(const BuildTree *tree, const TargetFiles *old, const BuildTarget *new)
{
	if (old->sources->len != new->compiled->len)
		return false;

	FOR_EACH (const char *, source, old->sources) {
		g_autofree char *path = build_tree_model_path(tree, NULL, source);
		if (!g_str_equal(path, new->compiled->pdata[source_at]))
			return false;
	}
	return true;
}

/* The values of definitions do not count, since many projects put the commit or the date in one. */
static bool has_same_flags(const TargetFiles *old, const BuildTarget *new)
{
	g_autofree char *flags = g_strndup(new->compiling, new->flags_length);
	if (g_str_equal(flags, old->compile_flags->str))
		return true;

	g_autoptr(GRegex) value =
		g_regex_new("(?<=\\w)=.*?(?= -|$)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autofree char *one = g_regex_replace_literal(value, flags, -1, 0, "", 0, NULL);
	g_autofree char *other =
		g_regex_replace_literal(value, old->compile_flags->str, -1, 0, "", 0, NULL);
	return g_strcmp0(one, other) == 0;
}

/* What the new rules change, or NULL. */
static const char *find_change(const BuildTree *tree, const TargetFiles *old,
                               const BuildTarget *new)
{
	if (!has_same_sources(tree, old, new))
		return "sources";
	if (!g_str_equal(old->link_flags->str, new->linking))
		return "links";
	return has_same_flags(old, new) ? NULL : "flags";
}

/* Whether our build has made a file that the user's lacked, for the target or one that needs it. */
static bool has_got_further(const OldRules *rules, const BuildTarget *build_target)
{
	g_autoptr(GPtrArray) all = build_target_with_users(build_target);
	FOR_EACH (const BuildTarget *, one, all) {
		const Target *target = one->target;
		if (g_hash_table_contains(rules->unbuilt, target->name) && target->artifact &&
		    g_file_test(target->artifact, G_FILE_TEST_EXISTS))
			return true;
	}
	return false;
}

/* Rules also change with a version number, so a change counts only where the build was not done. */
static Cause *find_stale_target(const OldRules *rules, const BuildTree *tree,
                                const BuildModel *model, Report *report)
{
	FOR_EACH (const TargetFiles *, old, rules->targets) {
		const BuildTarget *new = build_model_find(model, old->name);
		if (!new || !new->target->call)
			continue;

		const char *change = find_change(tree, old, new);
		if (!change || !has_got_further(rules, new))
			continue;

		if (!rules->has_objects) {
			report_add_line(report, report->notes,
			                "CMake ran again for this build, and gave %s other %s than your build "
			                "tree has; if your own build fails, run `cmake %s`",
			                old->name, change, tree->folder);
			return NULL;
		}

		g_autofree char *words = g_strdup_printf("it now gives %s other %s", old->name, change);
		Cause *cause = new_cause(report, KIND_CONFIGURE_ERROR, old->name, new->target->call, words);
		cause->advice = report_format(report,
		                              "Run `cmake %s`. If a new build folder fails too, look for a "
		                              "variable that is used before it is set.",
		                              tree->folder);
		return cause;
	}
	return NULL;
}

Cause *stale_rules_find(const OldRules *rules, const Builder *builder, const BuildModel *model,
                        Report *report)
{
	if (!rules->targets || rules->runs_by_itself)
		return NULL;

	/* A copy has other paths, and a watched glob may make the build run CMake after all. */
	Cause *cause = find_stale_glob(rules, builder, model, report);
	const BuildTree *home = builder_home(builder);
	if (cause || builder_place(builder) != home || model->effects->has_watched_glob)
		return cause;
	return find_stale_target(rules, home, model, report);
}

static void add_flags(GHashTable *flags, const char *rules)
{
	g_auto(GStrv) lines = g_strsplit(rules, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (!strstr(*line, "FLAGS = ") && !strstr(*line, "DEFINES = "))
			continue;

		g_auto(GStrv) words = g_strsplit(strchr(*line, '='), " ", -1);
		for (char **word = words + 1; *word; word++)
			g_hash_table_add(flags, g_strdup(*word));
	}
}

static GHashTable *all_flags(const BuildModel *model)
{
	GHashTable *flags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH (const BuildTarget *, build_target, model->targets) {
		add_flags(flags, build_target->compiling);
		add_flags(flags, build_target->linking);
	}
	return flags;
}

bool stale_rules_flags_differ(const BuildModel *one, const BuildModel *other)
{
	g_autoptr(GHashTable) ones = all_flags(one);
	g_autoptr(GHashTable) others = all_flags(other);
	g_autoptr(GList) flags = g_hash_table_get_keys(ones);
	for (const GList *flag = flags; flag; flag = flag->next)
		if (!g_hash_table_remove(others, flag->data))
			return true;
	return g_hash_table_size(others) > 0;
}
