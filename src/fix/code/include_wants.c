#include "fix/code/include_wants.h"

#include "base/files.h"
#include "symbols/standard.h"

void wanted_include_free(void *data)
{
	WantedInclude *wanted = data;
	g_free(wanted->spelled);
	g_ptr_array_unref(wanted->conditions);
	g_free(wanted);
}

static void add_use(WantedInclude *wanted, const Token *use)
{
	wanted->first_use = MIN(wanted->first_use, use);
	for (guint at = wanted->conditions->len; at-- > 0;)
		if (!branch_has(code_branch(wanted->file, use), wanted->conditions->pdata[at]))
			g_ptr_array_remove_index(wanted->conditions, at);
}

WantedInclude *include_want(Repair *repair, const CodeFile *file, const Token *use,
                            const char *spelled, const char *path, Availability availability)
{
	FOR_EACH (WantedInclude *, earlier, repair->includes) {
		if (earlier->file == file && g_str_equal(earlier->spelled, spelled)) {
			add_use(earlier, use);
			return earlier;
		}
	}

	WantedInclude *wanted = g_new(WantedInclude, 1);
	*wanted = (WantedInclude){ file, g_strdup(spelled), path, availability,
		                       use,  g_ptr_array_new(), NULL };
	for (const Branch *branch = code_branch(file, use); branch; branch = branch->outer)
		g_ptr_array_insert(wanted->conditions, 0, branch->condition);
	g_ptr_array_add(repair->includes, wanted);

	/* The compiler does not see the uses in the other branches of an #if. */
	FOR_TOKENS (token, file->tokens, file->end)
		if (use->kind == TOKEN_WORD && tokens_equal(token, use) && !code_is_member_access(token))
			add_use(wanted, token);
	return wanted;
}

bool include_is_in_unit(const Repair *repair, const char *path, const char *header)
{
	const FixContext *context = repair->context;
	FOR_EACH (const char *, file, source_units_get(context->units, path)->files) {
		g_autoptr(GPtrArray) includes = source_includes(context->view->tree, file);
		if (strings_have(includes, header))
			return true;
	}
	return false;
}

bool include_brings_word(Repair *repair, const CodeFile *file, const char *word)
{
	FixContext *context = repair->context;
	FOR_EACH (const WantedInclude *, wanted, repair->includes) {
		if (!wanted->path ||
		    !unit_has_file(source_units_get(context->units, file->path), wanted->file->path))
			continue;

		/* What the file has had all along has not helped it. */
		const SourceUnit *had = source_units_get(context->units, file->path);
		FOR_EACH (const char *, path, source_units_get(context->units, wanted->path)->files) {
			const Outline *outline =
				unit_has_file(had, path) ? NULL : source_index_outline(context->sources, path);
			if (outline && strstr(outline->text, word) &&
			    tokens_have_word(outline->text, strchr(outline->text, '\0'), word))
				return true;
		}
	}
	return false;
}

/* Whether another header that the same file gains includes this one. */
static bool comes_with_another(Repair *repair, const WantedInclude *wanted)
{
	FixContext *context = repair->context;
	FOR_EACH (const WantedInclude *, other, repair->includes) {
		if (other == wanted || other->file != wanted->file || !other->path ||
		    other->conditions->len > wanted->conditions->len)
			continue;

		const CodeFile *header = repair_file(repair, other->path);
		g_autofree char *name = include_name(wanted->spelled);
		if (!wanted->path && include_find(header, header->end, name))
			return true;
		if (wanted->path &&
		    unit_has_file(source_units_get(context->units, other->path), wanted->path) &&
		    !unit_has_file(source_units_get(context->units, wanted->path), other->path))
			return true;
	}
	return false;
}

/* A source repeats the names of its header's declarations, and so has the header's errors too. */
static bool comes_with_header(Repair *repair, const WantedInclude *wanted)
{
	const SourceUnit *unit = source_units_get(repair->context->units, wanted->file->path);
	g_autofree char *header = include_name(wanted->spelled);
	g_autofree char *twin = standard_header_twin(header);
	FOR_EACH (const WantedInclude *, other, repair->includes) {
		g_autofree char *theirs = include_name(other->spelled);
		bool is_same = g_str_has_suffix(theirs, header) || g_str_has_suffix(header, theirs);
		is_same &= g_str_equal(path_name(theirs), path_name(header));
		is_same |= twin && *header != 'c' && g_str_equal(twin, theirs);
		if (is_same && !source_is_header(wanted->file->path) && other->file != wanted->file &&
		    unit_has_file(unit, other->file->path) && !other->conditions->len)
			return true;
	}
	return false;
}

static int compare_wanted(const void *a, const void *b)
{
	return include_compare((*(WantedInclude *const *)a)->spelled,
	                       (*(WantedInclude *const *)b)->spelled);
}

void include_place_all(Repair *repair)
{
	g_ptr_array_sort(repair->includes, compare_wanted);
	FOR_EACH (const WantedInclude *, wanted, repair->includes) {
		if (comes_with_header(repair, wanted) || comes_with_another(repair, wanted))
			continue;

		include_place(repair->edit, wanted);
		repair_summarize(repair, "include %s in %s", wanted->spelled, wanted->file->path);
	}
}
