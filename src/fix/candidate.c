#include "fix/candidate.h"

#include "git/patch.h"

#define HEAD_BYTES 600

static bool says_it_is_generated(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) text = tree_read(tree, path);
	g_autofree char *head = g_strndup(text ? g_bytes_get_data(text, NULL) : "", HEAD_BYTES);
	return g_regex_match_simple("auto(matically)?[- ]?generated|generated (from|by)|do not edit",
	                            head, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

Candidate *candidate_new(const ProjectView *view, Report *report, SourceTree *edited,
                         const char *summary)
{
	Candidate *candidate = g_new(Candidate, 1);
	*candidate = (Candidate){ report_new_fix(report), tree_ref(edited),
		                      g_ptr_array_new_with_free_func(g_free) };
	g_autofree char *patch = patch_between(view->tree, edited);
	candidate->fix->patch = report_keep(report, patch);
	candidate->fix->summary = report_keep(report, summary);
	g_autoptr(GPtrArray) paths = tree_changed_paths(view->tree, edited);
	FOR_EACH (const char *, path, paths)
		if (says_it_is_generated(view->tree, path))
			report_add_line(report, candidate->fix->evidence,
			                "%s says that it is generated: make the same change in its template",
			                path);
	return candidate;
}

void candidate_free(Candidate *candidate)
{
	tree_unref(candidate->edited);
	g_ptr_array_unref(candidate->targets);
	g_free(candidate);
}

void candidate_touch(Candidate *candidate, const Target *target)
{
	if (!target->imported && !strings_have(candidate->targets, target->name))
		g_ptr_array_add(candidate->targets, g_strdup(target->name));
}

Site *site_in_tree(Report *report, const SourceTree *tree, const char *file, unsigned line)
{
	Site *site = report_new_site(report);
	site->file = report_keep(report, file);
	site->line = line;
	g_autoptr(GBytes) text = tree_read(tree, file);
	const char *start = text && line ? g_bytes_get_data(text, NULL) : NULL;
	for (unsigned number = 1; start && number < line; number++) {
		start = strchr(start, '\n');
		start = start ? start + 1 : NULL;
	}
	if (start)
		site->source = report_keep_length(report, start, strcspn(start, "\r\n"));
	return site;
}

void fix_add_edge(Report *report, Fix *fix, const char *from, const char *to, bool added)
{
	FOR_EACH (const Edge *, known, fix->edges)
		if (g_str_equal(known->from, from) && g_str_equal(known->to, to))
			return;
	Edge *edge = report_new_edge(report);
	*edge = (Edge){ report_keep(report, from), report_keep(report, to), added };
	g_ptr_array_add(fix->edges, edge);
}
