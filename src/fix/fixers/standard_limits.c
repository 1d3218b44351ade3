/* A build with an old standard may be there to show that the project still works with it:
 *
 *     if(OLD_TOOLCHAIN)
 *       set(CMAKE_CXX_STANDARD 11)
 *     else()
 *       set(CMAKE_CXX_STANDARD 17)
 *
 * To raise it makes that build pass, and leaves the code broken for those whom it stands for. */
#include "fix/fixers/standard_limits.h"

#include "fix/gates/test_code.h"

#define MAX_FILES_READ 5000
#define CHOSEN "%s has the standard %s, so this build has %s on purpose"
#define REMOVED_IN_2017 \
	"\\)\\s*(?:const\\s+)?throw\\s*\\(\\s*\\w[\\w:, ]*\\)\\s*[{;]|" \
	"\\bstd::(?:auto_ptr\\s*<|random_shuffle\\s*\\(|bind(?:1st|2nd)\\s*\\()"

int standard_year(const char *version)
{
	static const char *const drafts[][2] = {
		{ "0x", "11" }, { "1y", "14" }, { "1z", "17" }, { "2a", "20" }, { "2b", "23" }
	};
	for (size_t i = 0; version && i < G_N_ELEMENTS(drafts); i++)
		if (g_str_equal(version, drafts[i][0]))
			version = drafts[i][1];

	int number = version ? (int)g_ascii_strtoll(version, NULL, 10) : 0;
	if (!number)
		return 0;
	return number + (number >= 89 ? 1900 : 2000);
}

/* The assignments of CMAKE_CXX_STANDARD, and of the variables that it is set from. */
static GPtrArray *find_choices(const ProjectView *view, const Target *target, const char *property)
{
	g_autofree char *variable = g_strconcat("CMAKE_", property, NULL);
	GPtrArray *choices = scripts_find_assignments(view, target, variable);
	for (guint i = choices->len; i-- > 0;) {
		const char *value = ((const Assignment *)choices->pdata[i])->value;
		if (!g_str_has_prefix(value, "${"))
			continue;

		g_autofree char *source = g_strndup(value + 2, strcspn(value + 2, "}"));
		g_ptr_array_extend_and_steal(choices, scripts_find_assignments(view, target, source));
	}
	return choices;
}

static bool is_named_after(const Target *target, const char *version)
{
	g_autofree char *pattern = g_strdup_printf("(^|[_-]|c|cxx|cpp|\\+|std)%s($|[_-])", version);
	return g_regex_match_simple(pattern, target->name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* One script has an old flag and a new one, and a condition chooses between them. */
static const char *why_flag_is_chosen(const FixContext *context, const Target *target, int year)
{
	g_autoptr(GPtrArray) flags = scripts_find_standard_flags(context->view, target);
	FOR_EACH (const Assignment *, old, flags) {
		size_t script = strcspn(old->place, ":") + 1;
		FOR_EACH (const Assignment *, new, flags)
			if (old->is_conditional && standard_year(old->value) < year &&
			    standard_year(new->value) >= year && strncmp(old->place, new->place, script) == 0)
				return report_format(context->report, CHOSEN, new->place, new->value, old->value);
	}
	return NULL;
}

const char *standard_why_held_down(const FixContext *context, const Target *target,
                                   const char *property, int year)
{
	const char *version = target_property(target, property);
	int present = standard_year(version);
	if (!present && g_str_equal(property, "CXX_STANDARD"))
		return why_flag_is_chosen(context, target, year);
	if (!present || present >= year)
		return NULL;

	const Assignment *higher = NULL;
	const Assignment *own = NULL;
	g_autoptr(GPtrArray) choices = find_choices(context->view, target, property);
	FOR_EACH (const Assignment *, choice, choices) {
		if (standard_year(choice->value) >= year)
			higher = choice;
		else if (standard_year(choice->value) == present)
			own = choice;
	}

	Report *report = context->report;
	bool is_pinned = scripts_set_property(context->view, target, property);
	bool is_check = is_pinned && higher && test_code_has_target(context->tests, target);
	if (is_check || ((is_pinned || !own) && is_named_after(target, version)))
		return report_format(report, "%s keeps to the standard %s on purpose", target->name,
		                     version);

	/* Without an assignment of its own, the value comes from the command line. */
	if (!is_pinned && higher && (!own || own->is_conditional || higher->is_conditional))
		return report_format(report, CHOSEN, higher->place, higher->value, version);
	return NULL;
}

const char *standard_find_outdated_file(const FixContext *context, int year)
{
	if (year < 2017)
		return NULL;

	const SourceTree *tree = context->view->tree;
	g_autoptr(GRegex) removed =
		g_regex_new(REMOVED_IN_2017, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
	guint read = 0;
	FOR_EACH (const char *, path, tree_files(tree)) {
		if (!source_is_code(path) || source_is_c(path) || read++ >= MAX_FILES_READ)
			continue;

		/* A header that serves several standards has the old forms under an #if. */
		g_autoptr(GBytes) bytes = tree_read(tree, path);
		const char *text = bytes && g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
		if (g_regex_match(removed, text, 0, NULL) && !strstr(text, "__cplusplus"))
			return path;
	}
	return NULL;
}
