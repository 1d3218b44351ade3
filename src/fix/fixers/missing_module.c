/* A source imports a C++20 module of a library that its target does not link. Not every compiler
 * names the module, so the imports are read from the sources. */
#include "base/text.h"
#include "fix/fixers/fixers.h"
#include "project/graph.h"
#include "symbols/source_guards.h"

#define SKIP_COMMENTS "(?://.*|/\\*(?s:.*?)\\*/)(*SKIP)(*FAIL)|"
#define IMPORT SKIP_COMMENTS "^[ \\t]*(?:export[ \\t]+)?import[ \\t]+([\\w.]+)[ \\t]*;"
#define INTERFACE SKIP_COMMENTS "^[ \\t]*export[ \\t]+module[ \\t]+([\\w.]+)[ \\t]*;"

static Truth know_no_macro(const MacroQuestion *question G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	return TRUTH_UNKNOWN;
}

/* New strings: the names that `pattern` finds in the file. Given the `error` of the compiler, one
 * under an #if counts only if the error has it. */
static GPtrArray *find_names(const SourceTree *tree, const char *file, const GRegex *pattern,
                             const char *error)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GBytes) bytes = tree_read(tree, file);
	if (!bytes || !g_bytes_get_size(bytes))
		return names;

	const char *text = g_bytes_get_data(bytes, NULL);
	text += text_bom_length(text);
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		int start = 0;
		g_match_info_fetch_pos(match, 1, &start, NULL);
		g_autofree char *name = g_match_info_fetch(match, 1);
		if (!error || strstr(error, name) ||
		    source_is_compiled(bytes, text + start, know_no_macro, NULL) == TRUTH_YES)
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
	return names;
}

/* A module's name to the Targets that offer it to others. */
static GHashTable *index_modules(const ProjectView *view, const GRegex *interface)
{
	GHashTable *modules =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (Target *, target, view->project->targets) {
		FOR_EACH (const Item *, source, target->sources) {
			if (!source->call || !g_strv_contains(source->call->arguments, "CXX_MODULES"))
				continue;

			g_autoptr(GPtrArray) names = find_names(view->tree, source->value, interface, NULL);
			FOR_EACH (const char *, name, names) {
				if (!g_hash_table_contains(modules, name))
					g_hash_table_insert(modules, g_strdup(name), g_ptr_array_new());
				if (source->scope != SCOPE_PRIVATE)
					array_add_once(g_hash_table_lookup(modules, name), target);
			}
		}
	}
	return modules;
}

/* The one library that has the module, unless `user` can import it already. */
static const Target *find_unlinked(FixContext *context, const Target *user, const char *module,
                                   const GPtrArray *owners)
{
	g_autoptr(GPtrArray) declared = graph_declared(context->view->project, user);
	FOR_EACH (const Target *, owner, owners)
		if (owner == user || array_has(declared, owner))
			return NULL;

	if (owners->len > 1)
		context_add_evidence(context, "%u libraries have a module %s", owners->len, module);
	return owners->len == 1 ? owners->pdata[0] : NULL;
}

void fix_missing_module(FixContext *context)
{
	const ProjectView *view = context->view;
	g_autoptr(GRegex) import = g_regex_new(IMPORT, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GRegex) interface = g_regex_new(INTERFACE, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GHashTable) modules = index_modules(view, interface);
	g_autoptr(GPtrArray) requests = link_requests_new();

	const Cause *cause = context->cause;
	const char *file = context_find_file(context, cause->file);
	const char *line = file ? context_site(context, file, cause->line)->source : NULL;
	g_autofree char *error = g_strconcat(cause->message, "\n", line, NULL);

	FOR_EACH (const Target *, user, context->failed) {
		FOR_EACH (const Item *, source, user->sources) {
			g_autoptr(GPtrArray) imports = find_names(view->tree, source->value, import, error);
			FOR_EACH (const char *, module, imports) {
				const GPtrArray *owners = g_hash_table_lookup(modules, module);
				const Target *library =
					owners ? find_unlinked(context, user, module, owners) : NULL;
				if (!library)
					continue;

				/* Who imports an interface also reads all that it imports. */
				link_requests_add(requests, user, link_spelling(view->project, library), NULL,
				                  source->scope == SCOPE_PUBLIC);
				context_conclude(
					context, REASON_MISSING_DEPENDENCY,
					report_format(context->report, "%s imports %s but does not link %s", user->name,
				                  module, library->name),
					"A target can import only the modules of the libraries that it links.");
			}
		}
	}

	g_autoptr(LinkEditor) editor = link_editor_new(view);
	Candidate *candidate = candidate_for_links(view, context->report, editor, requests, NULL);
	if (candidate)
		context_add_candidate(context, candidate);
}
