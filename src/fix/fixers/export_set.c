/* CMake refuses to export a target that needs a library which is in no export set. */
#include "fix/fixers/fixers.h"
#include "fix/gates/include_folders.h"
#include "fix/gates/test_code.h"
#include "fix/locate/header_owners.h"
#include "project/graph.h"

#define MAX_SOURCES_READ 64

/* The gates see no new link here, and take what an installed library links for a product. */
static const Target *find_test_library(const FixContext *context, const Target *user,
                                       const Target *library)
{
	TestCode *tests = context->tests;
	if (test_code_is_suggested_by(tests, user->name) ||
	    test_code_is_suggested_by(tests, user->folder))
		return NULL;

	g_autoptr(GPtrArray) joining = graph_dependencies(context->view->project, library);
	g_ptr_array_insert(joining, 0, (Target *)library);
	FOR_EACH (const Target *, part, joining) {
		if (part->imported || part->installs->len)
			continue;
		if (test_code_has_target(tests, part) || test_code_is_suggested_by(tests, part->folder))
			return part;
	}
	return NULL;
}

static const char *why_flags_stay_home(const FixContext *context, const Target *part)
{
	const char *flags = target_property(part, "INTERFACE_COMPILE_OPTIONS");
	if (!flags || strstr(flags, "BUILD_INTERFACE") ||
	    !g_regex_match_simple("[-/]WX\\b|-Werror(?!=)", flags, G_REGEX_RAW, 0))
		return NULL;
	return report_format(context->report,
	                     "all who use the package would get the -Werror or /WX of %s", part->name);
}

/* The library joins without its headers. */
static const char *why_headers_are_needed(const FixContext *context, const Target *user,
                                          const Target *part)
{
	for (guint i = 0; i < MIN(user->sources->len, MAX_SOURCES_READ); i++) {
		const Item *source = user->sources->pdata[i];
		const SourceUnit *unit = source_units_get(context->units, source->value);
		FOR_EACH (const char *, header, unit->files) {
			const char *includer = unit_includer(unit, header);
			if (!includer || !library_offers_header(user, includer) ||
			    !library_offers_header(part, header) || library_offers_header(user, header))
				continue;

			const char *why = include_folders_bar_install(context, user, includer, header);
			if (why)
				return why;
		}
	}
	return NULL;
}

/* The project would build, and the harm would be to those who use its installed package. */
static const char *why_not_exported(const FixContext *context, const Target *user,
                                    const Target *library)
{
	const Target *for_tests = find_test_library(context, user, library);
	if (for_tests)
		return report_format(context->report, "it would install %s, which is test code",
		                     for_tests->name);

	g_autoptr(GPtrArray) passed_on = graph_passed_on(context->view->project, user);
	g_autoptr(GPtrArray) joining = graph_passed_on(context->view->project, library);
	FOR_EACH (const Target *, part, joining) {
		if (part->imported || target_property(part, PROPERTY_EXPORTED) ||
		    !array_has(passed_on, part))
			continue;

		const char *why = why_flags_stay_home(context, part);
		if (!why)
			why = why_headers_are_needed(context, user, part);
		if (why)
			return why;
	}
	return NULL;
}

void fix_export_set(FixContext *context)
{
	const Cause *cause = context->cause;
	const Target *user = project_find_target(context->view->project, cause->target);
	const Target *library = project_find_target(context->view->project, cause->subject);
	if (!user || !library || library->imported)
		return;

	g_autoptr(ProjectEdit) edit = edit_join_export_set(context->view, user, library);
	const char *why_not = edit ? why_not_exported(context, user, library) : NULL;
	if (why_not)
		context_reject(context, edit->summary, why_not);
	else if (edit)
		context_add_edit(context, edit);
	context_conclude(context, REASON_MISSING_DEPENDENCY, NULL, NULL);
}
