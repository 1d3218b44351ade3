#include "prove/objection.h"

#include "base/file_kinds.h"
#include "base/files.h"

/* With one of these a link passes although symbols are missing or defined twice. */
static const char *const silencing_flags[] = {
	"unresolved-symbols",
	"ignore-unresolved-symbol",
	"allow-shlib-undefined",
	"noinhibit-exec",
	"dynamic_lookup",
	"undefined,suppress",
	"undefined suppress",
	"undefined,warning",
	"undefined warning",
	"z,undefs",
	"z undefs",
	"/force",
	"-force:",
	"allow-multiple-definition",
	"muldefs",
	"--defsym",
};

/* Without one of these a shared library links although symbols are missing. */
static const char *const strict_flags[] = { "--no-undefined", "z,defs", "z defs" };

/* With one of the first, or without one of the second, code compiles although it is faulty. */
#define LENIENT_FLAGS "^(-Wno-|-fpermissive$|-w$|/wd)"
#define ERROR_FLAGS "^(-Werror|/WX$)"

static const char *flag_only_in(const char *with, const char *without, const char *const *flags,
                                size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasestr(with, flags[i]) && !strcasestr(without, flags[i]))
			return flags[i];
	return NULL;
}

/* A program's link must find every symbol, and an archive's looks for none. */
static int strictness(const Target *target)
{
	return target_is_linked(target) + (target->type == TARGET_EXECUTABLE);
}

static char *weakens_link(const BuildTarget *was, const BuildTarget *is)
{
	const char *name = was->target->name;
	if (strictness(is->target) < strictness(was->target))
		return g_strdup_printf("it makes %s another type of target, whose link checks less", name);
	if (g_str_equal(was->linking, is->linking))
		return NULL;

	const char *added =
		flag_only_in(is->linking, was->linking, silencing_flags, G_N_ELEMENTS(silencing_flags));
	const char *dropped =
		flag_only_in(was->linking, is->linking, strict_flags, G_N_ELEMENTS(strict_flags));
	if (!added && !dropped)
		return NULL;
	return g_strdup_printf("it only makes the linker of %s overlook errors (%s %s)", name,
	                       added ? "adds" : "drops", added ? added : dropped);
}

/* The first flag of `with` that matches `kinds`, and that `without` lacks. */
static char *new_flag(const char *with, const char *without, const char *kinds)
{
	g_autoptr(GRegex) pattern = g_regex_new(kinds, G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) words = g_strsplit_set(with, " \n", -1);
	g_auto(GStrv) known = g_strsplit_set(without, " \n", -1);
	for (char **word = words; *word; word++)
		if (g_regex_match(pattern, *word, 0, NULL) && !g_strv_contains((const char **)known, *word))
			return g_strdup(*word);
	return NULL;
}

static char *weakens_compiler(const BuildTarget *was, const BuildTarget *is)
{
	if (g_str_equal(was->compiling, is->compiling))
		return NULL;

	g_autofree char *added = new_flag(is->compiling, was->compiling, LENIENT_FLAGS);
	g_autofree char *dropped = new_flag(was->compiling, is->compiling, ERROR_FLAGS);
	if (!added && !dropped)
		return NULL;
	return g_strdup_printf("it only makes the compiler of %s overlook errors (%s %s)",
	                       was->target->name, added ? "adds" : "drops", added ? added : dropped);
}

static GStrv read_lines(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	return g_strsplit_set(bytes ? g_bytes_get_data(bytes, NULL) : "", "\r\n", -1);
}

/* Whether at least half of the old file's lines are in the new one, as git judges a rename. */
static bool lives_on(const Version *before, const char *old, const Version *after, const char *new)
{
	g_auto(GStrv) old_lines = read_lines(before->tree, old);
	g_auto(GStrv) new_lines = read_lines(after->tree, new);
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **line = new_lines; *line; line++)
		g_hash_table_add(known, *line);

	int balance = 0;
	for (char **line = old_lines; *line; line++)
		if (**line)
			balance += g_hash_table_contains(known, *line) ? 1 : -1;
	return balance >= 0;
}

/* A source may leave a target for a library of that target, for another target, or under a new
 * name. */
static bool has_moved(const Version *before, const Version *after, const BuildTarget *from,
                      const char *source)
{
	g_autoptr(GHashTable) needed = build_target_with_needs(from);
	FOR_EACH (const BuildTarget *, is, after->model->targets) {
		if (g_hash_table_contains(needed, is) && strings_have(is->compiled, source))
			return true;

		const BuildTarget *was = build_model_find(before->model, is->target->name);
		if (was && g_str_equal(was->compiling, is->compiling))
			continue;
		FOR_EACH (const char *, gained, is->compiled) {
			if (was && strings_have(was->compiled, gained))
				continue;
			if (g_str_equal(gained, source) || lives_on(before, source, after, gained))
				return true;
		}
	}
	return false;
}

static char *removes_source(const Version *before, const Version *after, const BuildTarget *was,
                            const BuildTarget *is)
{
	if (g_str_equal(was->compiling, is->compiling) && was->compiled->len == is->compiled->len)
		return NULL;

	/* A generated source, such as a unity build's, has an absolute path. */
	FOR_EACH (const char *, source, was->compiled)
		if (!g_path_is_absolute(source) && !strings_have(is->compiled, source) &&
		    !has_moved(before, after, is, source))
			return g_strdup_printf("it takes %s out of %s", source, was->target->name);
	return NULL;
}

static bool is_blank(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	const char *text = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
	return text && !text[strspn(text, " \t\r\n")];
}

static char *empties_source(const Version *before, const Version *after)
{
	g_autoptr(GPtrArray) changed = tree_changed_paths(before->tree, after->tree);
	FOR_EACH (const char *, path, changed)
		if (file_kind(path) == FILE_SOURCE && tree_has_file(before->tree, path) &&
		    is_blank(after->tree, path))
			return g_strdup_printf("it empties %s", path);
	return NULL;
}

/* The strings of the set `one` that `other` lacks, sorted. */
static GPtrArray *set_difference(GHashTable *one, GHashTable *other)
{
	GPtrArray *strings = g_ptr_array_new();
	GHashTableIter iterator;
	void *text;
	g_hash_table_iter_init(&iterator, one);
	while (g_hash_table_iter_next(&iterator, &text, NULL))
		if (!g_hash_table_contains(other, text))
			g_ptr_array_add(strings, text);

	strings_sort(strings);
	return strings;
}

static char *removes_test(const BuildModel *before, const BuildModel *after)
{
	g_autoptr(GPtrArray) lost = set_difference(before->effects->tests, after->effects->tests);
	if (!lost->len)
		return NULL;
	return g_strdup_printf("it removes or disables the test %s", (char *)lost->pdata[0]);
}

static char *excludes_target(const BuildModel *before, const BuildModel *after)
{
	g_autoptr(GPtrArray) gained =
		set_difference(after->effects->excluded, before->effects->excluded);
	FOR_EACH (const char *, name, gained) {
		FOR_EACH (const BuildTarget *, was, before->targets)
			if (g_str_equal(was->target->name, name) || path_below(name, was->target->folder))
				return g_strdup_printf("it takes %s out of `all`", was->target->name);
	}
	return NULL;
}

static char *objection_for(const Version *before, const Version *after, const Cause *cause,
                           const BuildTarget *was)
{
	const BuildTarget *is = build_model_find(after->model, was->target->name);
	char *objection = weakens_link(was, is);
	if (objection || !cause)
		return objection;

	/* A new link may bring such flags along, so they count only against a compiler's complaint. */
	if (kind_group(cause->kind) == GROUP_COMPILE && cause->kind != KIND_MISSING_HEADER)
		objection = weakens_compiler(was, is);
	return objection ? objection : removes_source(before, after, was, is);
}

char *patch_objection(const Version *before, const Version *after, const Cause *cause)
{
	FOR_EACH (const BuildTarget *, was, before->model->targets)
		if (!build_model_find(after->model, was->target->name))
			return g_strdup_printf("it removes the target %s", was->target->name);

	FOR_EACH (const BuildTarget *, was, before->model->targets) {
		char *objection = objection_for(before, after, cause, was);
		if (objection)
			return objection;
	}

	char *objection = removes_test(before->model, after->model);
	if (!objection && cause)
		objection = excludes_target(before->model, after->model);
	if (!objection && cause)
		objection = empties_source(before, after);
	return objection;
}

char *estimated_objection(const SourceTree *tree, const Project *before, const Project *after)
{
	FOR_EACH (const Target *, was, before->targets) {
		if (was->imported)
			continue;
		const Target *is = project_find_target(after, was->name);
		if (!is)
			return g_strdup_printf("it removes the target %s", was->name);

		FOR_EACH (const Item *, source, was->sources)
			if (tree_has_file(tree, source->value) && !target_has_source(is, source->value))
				return g_strdup_printf("it takes %s out of %s", source->value, was->name);
	}
	return NULL;
}
