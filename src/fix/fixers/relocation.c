/* A shared library takes in code that was not compiled to be position independent. */
#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/copies.h"
#include "fix/locate/code_uses.h"
#include "fix/log_names.h"
#include "project/graph.h"
#include "project/value.h"

#define PIC "POSITION_INDEPENDENT_CODE"
#define OWNING_TYPE \
	"^\\s*(const\\s+)?std::(string|vector|deque|list|(unordered_)?(map|set)|(unique|shared)_ptr)" \
	"\\b\\s*(<.*>)?[\\w:\\s]*$"

static void add_if_fixed(GPtrArray *libraries, const Target *target)
{
	if (target && !target->imported && value_is_off(target_property(target, PIC)) &&
	    (target->type == TARGET_STATIC || target->type == TARGET_OBJECT))
		array_add_once(libraries, target);
}

/* The project's own archives and objects in the failed links that lack the property. */
static GPtrArray *find_fixed_code(const FixContext *context)
{
	GPtrArray *libraries = g_ptr_array_new();
	FOR_EACH (const Target *, target, context->in_link) {
		add_if_fixed(libraries, target);
		FOR_EACH (const char *, name, target->object_libraries)
			add_if_fixed(libraries, project_find_target(context->view->project, name));
	}
	return libraries;
}

/* An archive's member may be an object library's. */
static const Target *owner_of_member(const GPtrArray *libraries, const Target *archive,
                                     const char *member)
{
	FOR_EACH (const Target *, library, libraries) {
		if (!archive || !strings_have(archive->object_libraries, library->name))
			continue;
		FOR_EACH (const Item *, source, library->sources) {
			const char *slash = strrchr(source->value, '/');
			if (member && g_str_has_prefix(member, slash ? slash + 1 : source->value))
				return library;
		}
	}
	return archive;
}

/* Linkers name an archive, often as "libcounter.a(counter.c.o)", or an object in its target's
 * folder. */
static GPtrArray *find_named(const FixContext *context, const GPtrArray *libraries)
{
	const Project *project = context->view->project;
	g_autoptr(GRegex) input = g_regex_new(
		"([^\\s:`'\"(]+\\.a)\\b(?:\\(([^)]+)\\))?|[^\\s:`'\"]+\\.o\\b", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GPtrArray *named = g_ptr_array_new();
	const char *text = context->cause->excerpt ? context->cause->excerpt : "";
	for (g_regex_match(input, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *whole = g_match_info_fetch(match, 0);
		g_autofree char *archive = g_match_info_fetch(match, 1);
		g_autofree char *member = g_match_info_fetch(match, 2);
		const Target *owner = target_of_object(project, whole);
		if (archive && *archive)
			owner = owner_of_member(libraries, target_in_log(project, archive), member);
		if (array_has(libraries, owner))
			array_add_once(named, owner);
	}
	return named;
}

/* Whether the loader is kept from making one variable of the copies in `shared` and elsewhere. */
static bool hides_symbols(const FixContext *context, const Target *library, const Target *shared)
{
	const ProjectView *view = context->view;
	return g_strcmp0(target_property(library, "C_VISIBILITY_PRESET"), "hidden") == 0 ||
	       g_strcmp0(target_property(library, "CXX_VISIBILITY_PRESET"), "hidden") == 0 ||
	       scripts_give_flag(view, library, "-fvisibility=hidden") ||
	       scripts_give_flag(view, shared, "--exclude-libs") ||
	       scripts_give_flag(view, shared, "--version-script") ||
	       scripts_give_flag(view, shared, "-Bsymbolic");
}

/* A global object that owns memory; or NULL. The loader makes one of two, but each copy of the
 * library still constructs it, and frees it at exit. */
static const Entity *find_owning_global(const FixContext *context, const Target *library)
{
	g_autoptr(GRegex) owning = g_regex_new(OWNING_TYPE, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) files = code_files_of(library);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint i = 0; outline && i < outline->entities->len; i++) {
			const Entity *entity = outline->entities->pdata[i];
			if (entity->kind != ENTITY_DATA || !entity->defined || entity->local ||
			    entity->is_inline || entity->owner)
				continue;

			g_autofree char *type =
				g_strndup(entity->specifiers, entity->name - entity->specifiers);
			if (g_regex_match(owning, type, 0, NULL))
				return entity;
		}
	}
	return NULL;
}

/* Whether `linked` gets the library's code itself, and not by way of a shared library. */
static bool takes_in(const Project *project, const Target *linked, const Target *library)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	g_ptr_array_add(parts, (Target *)linked);
	FOR_EACH (const Target *, part, parts) {
		if (strings_have(part->object_libraries, library->name))
			return true;

		FOR_EACH (const Item *, link, part->links) {
			const Target *next = project_find_target(project, link->value);
			if (next && !target_is_linked(next))
				array_add_once(parts, next);
		}
	}
	return array_has(parts, library);
}

/* A program that has `library` outside `shared` too; or NULL. */
static const Target *find_second_holder(const Project *project, const Target *library,
                                        const Target *shared)
{
	g_autoptr(GPtrArray) dependents = graph_dependents(project, shared);
	FOR_EACH (const Target *, program, dependents) {
		if (!target_is_linked(program))
			continue;

		g_autoptr(GPtrArray) parts = graph_dependencies(project, program);
		g_ptr_array_add(parts, (Target *)program);
		FOR_EACH (const Target *, part, parts)
			if (part != shared && target_is_linked(part) && takes_in(project, part, library))
				return program;
	}
	return NULL;
}

/* A setting for the whole project says nothing of this library. */
static bool is_off_on_purpose(const FixContext *context, const Target *library,
                              const Target *shared)
{
	if (scripts_set_property(context->view, library, PIC))
		return true;

	g_autoptr(GPtrArray) assignments =
		scripts_find_assignments(context->view, library, "CMAKE_" PIC);
	FOR_EACH (const Assignment *, assignment, assignments)
		if (!assignment->is_conditional && value_is_off(assignment->value) &&
		    !path_below(assignment->folder, shared->folder))
			return true;
	return false;
}

/* The links are there already, so the gates do not see them as new. */
static const char *why_barred_from(const FixContext *context, const Target *library,
                                   const Target *shared)
{
	Report *report = context->report;
	if (is_off_on_purpose(context, library, shared))
		return report_format(report, "the project turns it off for %s on purpose", library->name);

	const Project *project = context->view->project;
	const Target *program = find_second_holder(project, library, shared);
	if (!program || !takes_in(project, shared, library) || !copies_matter(context->copies, library))
		return NULL;

	if (hides_symbols(context, library, shared))
		return report_format(report,
		                     "%s links both %s and %s, and would have two copies of its variables",
		                     program->name, library->name, shared->name);

	const Entity *global = find_owning_global(context, library);
	if (global)
		return report_format(report, "%s links both %s and %s, and would destroy `%s` twice",
		                     program->name, library->name, shared->name, global->leaf);
	return NULL;
}

static const char *why_barred(const FixContext *context, const Target *library)
{
	const char *why = NULL;
	for (guint i = 0; !why && i < context->failed->len; i++)
		why = why_barred_from(context, library, context->failed->pdata[i]);
	return why;
}

static void propose(FixContext *context, const GPtrArray *libraries)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const Target *, library, libraries)
		g_ptr_array_add(names, (char *)library->name);
	g_autofree char *list = strings_enumerate(names, 3);
	g_autofree char *summary = g_strdup_printf("make %s position independent", list);

	FOR_EACH (const Target *, library, libraries) {
		const char *why = why_barred(context, library);
		if (why) {
			context_reject(context, summary, why);
			return;
		}
	}

	g_autoptr(ProjectEdit) edit = edit_set_property(context->view, libraries, PIC, "ON");
	if (!edit)
		return;
	Candidate *candidate = candidate_for_edit(context->view, context->report, edit);
	candidate->fix->summary = report_keep(context->report, summary);
	context_add_distinct_candidate(context, candidate);
}

void fix_relocation(FixContext *context)
{
	g_autoptr(GPtrArray) all = find_fixed_code(context);
	g_autoptr(GPtrArray) named = find_named(context, all);
	if (!named->len)
		return;

	const Target *first = named->pdata[0];
	context_conclude(context, REASON_MISSING_SETTING,
	                 report_format(context->report,
	                               "%s goes into %s, and is not position independent", first->name,
	                               context_failed_name(context)),
	                 report_format(context->report, "Set " PIC " on %s.", first->name));

	/* The linker stops at the first, and without a build nothing would show the next. */
	FOR_EACH (const Target *, library, all)
		if (!context->view->has_build_tree && copies_matter(context->copies, library))
			array_add_once(named, library);

	propose(context, named);
	if (all->len > named->len)
		propose(context, all);
}
