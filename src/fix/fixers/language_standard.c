/* The code needs a newer standard than its target is compiled with.
 *
 * What a library's header needs, its users need too, so there the standard becomes a PUBLIC
 * feature. Otherwise it is raised where it is set, unless that would change other targets. */
#include "diagnose/complaint.h"
#include "fix/fixers/fixers.h"
#include "fix/fixers/standard_limits.h"
#include "fix/gates/include_folders.h"
#include "fix/locate/code_uses.h"
#include "fix/locate/header_owners.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"
#include "symbols/standard.h"

typedef struct {
	const char *property, *feature; /* the feature lacks its number */
} Language;

static const Language cxx = { "CXX_STANDARD", "cxx_std_" };
static const Language c = { "C_STANDARD", "c_std_" };

#define MAX_TARGETS_READ 16
#define ASKS_FOR_STANDARD "\\b(?:__cplusplus|_MSVC_LANG|__STDC_VERSION__)(?=\\s*[<>])|\\b__cpp_\\w+"
#define YEAR "(\\d\\d|1[yz]|2[ab])"
#define QUOTE "(?:'|\"|\xe2\x80[\x98\x99])"

/* Where a row has no version, the pattern's group gives it. */
static const struct {
	const Language *language;
	const char *pattern, *version;
} signs[] = {
	{ &cxx, "(?:only available|available only) (?:from|with|in) C\\+\\+" YEAR, NULL },
	{ &cxx, "(?:only available with|requires|at least|flag) " QUOTE "?[-/]std[=:]c\\+\\+" YEAR,
	  NULL },
	{ &cxx, "(?:is|are) a C\\+\\+" YEAR " extension", NULL },
	{ &cxx, "(?i:requires?|needs?|at least|less than) (?:\\S+ ){0,4}C\\+\\+ ?" YEAR, NULL },
	{ &cxx, "C\\+\\+ ?" YEAR ".{0,30}(?:required|or later|or newer|or higher)", NULL },
	{ &cxx, "(?:^|unknown type name )" QUOTE "(?:concept|consteval|constinit|char8_t)" QUOTE,
	  "20" },
	{ &cxx,
	  "^(?=.*std::.*(?:basic_string|string_view|string\\b)).*" QUOTE "(?:starts|ends)_with" QUOTE,
	  "20" },
	{ &cxx, "^(?=.*std::(?:unordered_)?(?:multi)?(?:map|set)<).*" QUOTE "contains" QUOTE, "20" },
	{ &c, "only allowed in C(99)", NULL },
};

typedef struct {
	FixContext *context;
	const Language *language;
	int year;
	const char *file; /* the project's own file that has the error, or leads to it; or NULL */
	const Target *user, *owner;
	const char *header; /* of the standard library, if only a name in it shows the need */
} Need;

static void *compile_signs(G_GNUC_UNUSED void *unused)
{
	static GRegex *patterns[G_N_ELEMENTS(signs)];
	for (size_t row = 0; row < G_N_ELEMENTS(signs); row++)
		patterns[row] = g_regex_new(signs[row].pattern, G_REGEX_RAW, 0, NULL);
	return patterns;
}

static void read_message(Need *need, const char *message)
{
	static GOnce once = G_ONCE_INIT;
	GRegex **patterns = g_once(&once, compile_signs, NULL);
	for (size_t row = 0; message && row < G_N_ELEMENTS(signs); row++) {
		g_autoptr(GMatchInfo) match = NULL;
		if (!g_regex_match(patterns[row], message, 0, &match))
			continue;

		g_autofree char *named = g_match_info_fetch(match, 1);
		int year = standard_year(signs[row].version ? signs[row].version : named);
		if (year > need->year) {
			need->language = signs[row].language;
			need->year = year;
		}
	}
}

/* Only GCC says which standard has a name. Under an older one the name's header is empty, so the
 * compiler may not even know `std`. */
static void read_unknown_name(Need *need, const Site *error)
{
	g_autoptr(Complaint) complaint =
		error->message ? complaint_read(error->code, error->message) : NULL;
	if (!complaint || !complaint_is_of_unknown_name(complaint) || !complaint->name)
		return;

	g_autofree char *name = NULL;
	const char *use = error->source ? strstr(error->source, "std::") : NULL;
	if (g_strcmp0(complaint->scope, "std") == 0) {
		name = g_strdup(complaint->name);
	} else if (use && g_str_equal(complaint->name, "std")) {
		use += strlen("std::");
		name = g_strndup(use, strspn(use, G_CSET_a_2_z G_CSET_DIGITS "_"));
	}

	const GPtrArray *rows = standard_names_find(name ? name : "");
	const StandardName *row = rows->len == 1 ? rows->pdata[0] : NULL;
	if (row && row->since && 2000 + row->since > need->year)
		*need = (Need){ .language = &cxx, .year = 2000 + row->since, .header = row->headers[0] };
}

/* The target's own feature for the highest standard; or NULL. */
static const Item *find_feature(const Language *language, const Target *target, Scope but)
{
	const Item *best = NULL;
	size_t prefix = strlen(language->feature);
	FOR_EACH (const Item *, feature, target->features)
		if (feature->scope != but && g_str_has_prefix(feature->value, language->feature) &&
		    (!best || standard_year(feature->value + prefix) > standard_year(best->value + prefix)))
			best = feature;
	return best;
}

static int year_of_feature(const Language *language, const Item *feature)
{
	return feature ? standard_year(feature->value + strlen(language->feature)) : 0;
}

/* 0 if it is left to the compiler. */
static int year_of_target(const Need *need, const Target *target)
{
	const Language *language = need->language;
	int year = MAX(standard_year(target_property(target, language->property)),
	               year_of_feature(language, find_feature(language, target, SCOPE_INTERFACE)));
	g_autoptr(GPtrArray) declared = graph_declared(need->context->view->project, target);
	FOR_EACH (const Target *, library, declared)
		year = MAX(year, year_of_feature(language, find_feature(language, library, SCOPE_PRIVATE)));
	return year;
}

static bool find_owner(Need *need)
{
	FixContext *context = need->context;
	const Cause *cause = context->cause;
	if (!context->failed->len)
		return false;

	need->user = context->failed->pdata[0];
	need->owner = need->user;
	need->file = context_find_file(context, cause->own_site ? cause->own_site->file : cause->file);
	if (!need->file || !source_is_header(need->file))
		return true;

	const GPtrArray *owners = headers_owners(context->headers, need->file);
	g_autoptr(GPtrArray) declared = graph_declared(context->view->project, need->user);
	FOR_EACH (const Target *, library, declared)
		if (need->owner == need->user && !array_has(owners, need->user) &&
		    array_has(owners, library))
			need->owner = library;
	return true;
}

/* A flag beats what CMake would add for a feature. */
static ProjectEdit *raise_flag(const Need *need, const char *version)
{
	static const char *const older[] = { "98", "03", "0x", "11", "1y", "14", "1z", "17", "20" };
	static const char *const dialects[] = { "c++", "gnu++" };
	for (size_t i = 0; need->language == &cxx && i < G_N_ELEMENTS(older) * 2; i++) {
		g_autofree char *old = g_strconcat(dialects[i % 2], older[i / 2], NULL);
		g_autofree char *new = g_strconcat(dialects[i % 2], version, NULL);
		ProjectEdit *edit = NULL;
		if (standard_year(older[i / 2]) < need->year)
			edit = edit_raise_setting(need->context->view, need->user, NULL, old, new);
		if (edit)
			return edit;
	}
	return NULL;
}

/* Whether no target has the owner's standard but those that fail, and those that read its header.
 */
static bool all_need_it(const Need *need, const char *old)
{
	const FixContext *context = need->context;
	FOR_EACH (const Target *, target, context->view->project->targets)
		if (target->sources->len && !array_has(context->failed, target) &&
		    g_strcmp0(target_property(target, need->language->property), old) == 0)
			return context->failed->len > 1;
	return true;
}

/* New text: a macro by which the file asks for the standard, and that decides one of its types. */
static char *macro_deciding_type(const Outline *outline, const GRegex *asks)
{
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(asks, outline->text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *macro = g_match_info_fetch(match, 0);
		FOR_EACH (const Entity *, type, outline->entities)
			if (type_depends_on(outline, type, macro))
				return g_steal_pointer(&macro);
	}
	return NULL;
}

/* The headers that the failed file and the other sources of `raised` read. */
static GPtrArray *find_headers(const Need *need, const GPtrArray *raised)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	if (need->file)
		g_ptr_array_add(files, (char *)need->file);
	for (guint i = 0; i < MIN(raised->len, MAX_TARGETS_READ); i++)
		g_ptr_array_extend_and_steal(files, code_files_of(raised->pdata[i]));

	GPtrArray *headers = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const char *, file, files)
		FOR_EACH (char *, header, source_units_get(need->context->units, file)->files)
			if (source_is_header(header) && g_hash_table_add(seen, header))
				g_ptr_array_add(headers, header);
	return headers;
}

/* A header of the project whose types would differ between the targets that are `raised` and the
 * libraries that keep the older standard; NULL if there is none. */
static const char *find_split_header(const Need *need, const GPtrArray *raised)
{
	const FixContext *context = need->context;
	g_autoptr(GPtrArray) parts = graph_dependencies(context->view->project, need->user);
	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, need->user);
	g_ptr_array_extend(parts, dependents, NULL, NULL);

	bool has_older = false;
	FOR_EACH (const Target *, part, parts)
		if (part->sources->len && year_of_target(need, part) < need->year)
			has_older = true;
	if (!has_older)
		return NULL;

	g_autoptr(GRegex) asks = g_regex_new(ASKS_FOR_STANDARD, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) headers = find_headers(need, raised);
	FOR_EACH (const char *, file, headers) {
		const Outline *outline = source_index_outline(context->sources, file);
		if (!outline)
			continue;

		g_autofree char *macro = macro_deciding_type(outline, asks);
		if (macro)
			return file;
	}
	return NULL;
}

/* A setting for many targets also reaches those that no proof builds. */
static const char *find_outdated_file(const Need *need)
{
	return need->language == &cxx ? standard_find_outdated_file(need->context, need->year) : NULL;
}

/* Where a type depends on the standard, all who share it must have the same one. */
static ProjectEdit *raise_for_all(const Need *need, const char *version, const char *header)
{
	FixContext *context = need->context;
	const char *property = need->language->property;
	const char *old = target_property(need->owner, property);
	g_autofree char *variable = g_strconcat("CMAKE_", property, NULL);
	context_add_evidence(
		context, "a type in %s depends on the standard, so all targets need the same one", header);
	if (!old || scripts_set_property(context->view, need->owner, property))
		return NULL;
	return edit_raise_setting(context->view, need->owner, variable, old, version);
}

static ProjectEdit *raise_property(const Need *need, const char *version)
{
	const ProjectView *view = need->context->view;
	const char *property = need->language->property;
	const char *old = target_property(need->owner, property);
	if (!old)
		return NULL;

	g_autoptr(GPtrArray) owner = g_ptr_array_new();
	g_ptr_array_add(owner, (Target *)need->owner);
	if (scripts_set_property(view, need->owner, property))
		return edit_set_property(view, owner, property, version);

	g_autofree char *variable = g_strconcat("CMAKE_", property, NULL);
	if (!all_need_it(need, old) || find_outdated_file(need))
		return NULL;
	return edit_raise_setting(view, need->owner, variable, old, version);
}

/* The targets that are to be compiled with the new standard, the failed one first. */
static GPtrArray *find_raised(const Need *need, bool passed_on)
{
	GPtrArray *raised = g_ptr_array_new();
	array_add_once(raised, need->user);
	array_add_once(raised, need->owner);
	if (!passed_on)
		return raised;

	g_autoptr(GPtrArray) dependents = graph_dependents(need->context->view->project, need->owner);
	FOR_EACH (const Target *, dependent, dependents) {
		g_autoptr(GPtrArray) declared = graph_declared(need->context->view->project, dependent);
		if (array_has(declared, need->owner))
			array_add_once(raised, dependent);
	}
	return raised;
}

static const char *why_barred(const Need *need, const GPtrArray *raised, bool is_for_all)
{
	const FixContext *context = need->context;
	FOR_EACH (const Target *, target, raised) {
		if (year_of_target(need, target) >= need->year)
			continue;
		const char *why =
			standard_why_held_down(context, target, need->language->property, need->year);
		if (why)
			return why;
	}

	const char *outdated = is_for_all ? find_outdated_file(need) : NULL;
	if (outdated)
		return report_format(context->report, "%s uses what that standard has removed", outdated);
	return NULL;
}

static bool may_be_installed(const FixContext *context, const Target *library, const char *header)
{
	return target_property(library, PROPERTY_INSTALLED) &&
	       (!library_has_public_folder(library) || library_offers_header(library, header) ||
	        scripts_may_install(context->view, header));
}

static void propose(const Need *need)
{
	FixContext *context = need->context;
	const Language *language = need->language;
	const Target *owner = need->owner;
	bool passed_on = owner != need->user;
	if (!passed_on && need->file && source_is_header(need->file) && target_is_library(owner))
		passed_on = may_be_installed(context, owner, need->file) ||
		            dependents_read_header(context, owner, need->file);

	const Item *old = find_feature(language, owner, SCOPE_PLAIN);
	bool has_it =
		year_of_target(need, owner) >= need->year || year_of_feature(language, old) >= need->year;
	g_autofree char *version = g_strdup_printf("%02d", need->year % 100);
	g_autofree char *feature = g_strconcat(language->feature, version, NULL);

	/* Such a warning is how a project keeps to its standard. */
	if (context->cause->kind == KIND_WARNING_AS_ERROR && !has_it)
		return;

	/* The library's users are to need no more than its header does. */
	if (year_of_feature(language, old) > need->year)
		old = NULL;

	g_autoptr(ProjectEdit) edit = NULL;
	g_autoptr(GPtrArray) raised = find_raised(need, passed_on);
	const char *split_header = find_split_header(need, raised);
	bool is_for_all = true;
	if (split_header) {
		edit = raise_for_all(need, version, split_header);
	} else {
		if (!has_it && !year_of_target(need, need->user))
			edit = raise_flag(need, version);
		is_for_all = edit != NULL;
		if (!edit && !old && !passed_on)
			edit = raise_property(need, version);
		if (!edit)
			edit = edit_require_feature(context->view, owner, feature, old, passed_on);
	}

	Report *report = context->report;
	const char *name = report_format(report, "%s%s", language == &cxx ? "C++" : "C", version);
	const char *why = why_barred(need, raised, is_for_all);
	if (why)
		context_reject(context, report_format(report, "compile %s as %s", owner->name, name), why);
	else if (edit)
		context_add_edit(context, edit);

	if (owner != need->user)
		context_conclude(context, REASON_MISSING_SETTING,
		                 report_format(report,
		                               "a header of %s needs %s, and %s does not get that from it",
		                               owner->name, name, need->user->name),
		                 "Only a PUBLIC compile feature reaches the targets that link a library.");
	else
		context_conclude(
			context, REASON_MISSING_SETTING,
			report_format(report, "%s uses %s, and is compiled with an older standard", owner->name,
		                  name),
			report_format(report, "Ask for %s, unless the project has to stay with the older one.",
		                  name));
}

static Need read_cause(const Cause *cause)
{
	Need need = { .language = &cxx };
	read_message(&need, cause->message);
	FOR_EACH (const Site *, site, cause->sites)
		read_message(&need, site->message);
	FOR_EACH (const ToolNote *, note, cause->tool_notes)
		read_message(&need, note->site->message);
	FOR_EACH (const Site *, error, cause->errors)
		read_message(&need, error->message);

	if (need.year)
		return need;

	FOR_EACH (const Site *, site, cause->sites)
		read_unknown_name(&need, site);
	FOR_EACH (const Site *, error, cause->errors)
		read_unknown_name(&need, error);
	return need;
}

bool names_standard(const Cause *cause)
{
	return read_cause(cause).year > 0;
}

void fix_language_standard(FixContext *context)
{
	Need need = read_cause(context->cause);
	need.context = context;
	if (!find_owner(&need) || year_of_target(&need, need.user) >= need.year)
		return;

	/* Where the compiler's default may be new enough, it is more likely the #include that lacks. */
	if (need.header && !year_of_target(&need, need.user)) {
		g_autoptr(GPtrArray) headers =
			need.file ? source_includes(context->view->tree, need.file) : NULL;
		if (!headers || !strings_have(headers, need.header))
			return;
	}
	propose(&need);
}

/* No message names a standard, but the library compiles its header with a newer one than the user.
 */
void fix_language_standard_last(FixContext *context)
{
	Need need = { .context = context, .language = &cxx };
	if (context->candidates->len || !find_owner(&need) || need.owner == need.user ||
	    array_has(context->failed, need.owner))
		return;

	bool is_compiled = false;
	FOR_EACH (const Item *, source, need.owner->sources)
		if (!source_is_header(source->value) && !source_is_c(source->value))
			is_compiled = is_compiled ||
			              unit_has_file(source_units_get(context->units, source->value), need.file);

	need.year = year_of_target(&need, need.owner);
	int has = year_of_target(&need, need.user);
	if (is_compiled && need.year > has && (has || context->view->has_build_tree))
		propose(&need);
}
