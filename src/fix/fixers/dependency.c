/* A missing dependency: turns the planner's choices into patches, and tells how they came about. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/links.h"
#include "fix/choose/plan.h"
#include "fix/choose/score.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/prebuilt.h"
#include "project/graph.h"

static const Definer *definer_through(const FixContext *context, const LinkOption *option,
                                      const Missing *symbol)
{
	if (!option->library)
		return NULL;
	g_autoptr(GPtrArray) brought = graph_brought_by(context->view->project, option->library);
	return definer_among(symbol, brought);
}

static const char *place_of(const Definer *definer)
{
	if (definer->source)
		return definer->source->file;
	return definer->hint ? definer->hint : path_name(definer->target->artifact);
}

/* From symbol to object, target and provider. */
static void tell_chain(FixContext *context, Fix *fix, const LinkOption *option)
{
	Report *report = context->report;
	const Missing *symbol = link_option_first_covered(context, option);
	const Definer *definer = definer_through(context, option, symbol);
	const Target *user =
		array_has(symbol->users, option->owner) ? option->owner : symbol->users->pdata[0];
	guint others = g_hash_table_size(option->covers) - 1;
	g_autofree char *more =
		others ? g_strdup_printf(" and %u more symbol%s", others, text_plural(others))
			   : g_strdup("");
	if (symbol->user_files->len)
		report_add_line(report, fix->evidence, "%s, in %s, uses %s%s",
		                (const char *)symbol->user_files->pdata[0], user->name,
		                symbol->parsed->qualified, more);
	else
		report_add_line(report, fix->evidence, "%s uses %s%s", user->name,
		                symbol->parsed->qualified, more);
	if (!definer)
		report_add_line(report, fix->evidence, "%s brings %s", option->item, symbol->known->title);
	else if (definer->target == option->library)
		report_add_line(report, fix->evidence, "%s %s it in %s", option->item,
		                definer_is_sure(definer) ? "defines" : "most likely defines",
		                place_of(definer));
	else
		report_add_line(report, fix->evidence, "%s brings %s, which defines it in %s", option->item,
		                definer->target->name, place_of(definer));
}

static void tell_choice(FixContext *context, Fix *fix, const LinkOption *option)
{
	Report *report = context->report;
	if (option->header && option->passed_on)
		report_add_line(report, fix->evidence, "the use is in %s, a header of %s", option->header,
		                option->owner->name);
	else if (option->header)
		report_add_line(report, fix->evidence, "%s owns the included header %s", option->item,
		                option->header);
	if (!option->library)
		return;
	unsigned users = library_count_users(context->view->project, option->library, NULL);
	if (users)
		report_add_line(report, fix->evidence, "%s is linked by %u other target%s", option->item,
		                users, text_plural(users));
}

static void draw_way_to(FixContext *context, Fix *fix, const Target *owner)
{
	FOR_EACH (const Target *, failed, context->failed) {
		g_autoptr(GPtrArray) path = graph_path(context->view->project, failed, owner);
		for (guint i = 1; i < path->len; i++)
			fix_add_edge(context->report, fix, ((Target *)path->pdata[i - 1])->name,
			             ((Target *)path->pdata[i])->name, false);
		if (path->len)
			return;
	}
}

/* A project that predates imported targets says ${ZLIB_LIBRARIES}. NULL where it does not. */
static Candidate *write_with_variables(FixContext *context, LinkEditor *editor,
                                       const GPtrArray *plan)
{
	g_autoptr(GPtrArray) requests = link_requests_new();
	bool any = false;
	FOR_EACH (const LinkOption *, option, plan) {
		bool found = !option->package && (!option->library || option->library->imported);
		g_autofree char *variable =
			found ? prebuilt_variable_for(context->view->tree, option->item) : NULL;
		any = any || variable;
		link_requests_add(requests, option->owner, variable ? variable : option->item,
		                  option->package, option->passed_on);
	}
	return any ? link_editor_write(editor, context->report, requests, NULL) : NULL;
}

static void add_candidate(FixContext *context, Candidate *candidate, const GPtrArray *plan)
{
	FOR_EACH (const LinkOption *, option, plan) {
		tell_chain(context, candidate->fix, option);
		tell_choice(context, candidate->fix, option);
		draw_way_to(context, candidate->fix, option->owner);
	}
	g_ptr_array_add(context->candidates, candidate);
}

static bool propose_plan(FixContext *context, LinkEditor *editor, const GPtrArray *plan, bool first)
{
	Candidate *in_style = first ? write_with_variables(context, editor, plan) : NULL;
	if (in_style)
		add_candidate(context, in_style, plan);
	g_autoptr(GPtrArray) requests = link_requests_new();
	FOR_EACH (const LinkOption *, option, plan)
		link_requests_add(requests, option->owner, option->item, option->package,
		                  option->passed_on);
	g_autoptr(GError) error = NULL;
	Candidate *candidate = link_editor_write(editor, context->report, requests, &error);
	if (!candidate) {
		report_add_line(context->report, context->cause->evidence,
		                "no edit was found that adds %s: %s",
		                ((const LinkOption *)plan->pdata[0])->item, error->message);
		return false;
	}
	add_candidate(context, candidate, plan);
	return true;
}

static void account_for(FixContext *context, const Planner *planner, const LinkOption *option)
{
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol->accounted || !planner_option_brings(planner, option, symbol))
			continue;
		const Definer *definer = definer_through(context, option, symbol);
		if (definer)
			context_account(context, symbol, definer->target->name, place_of(definer));
		else
			context_account(context, symbol, option->item, symbol->known->title);
	}
}

static void conclude(FixContext *context, const GPtrArray *plan)
{
	const LinkOption *first = plan->pdata[0];
	const char *owner = first->owner->name;
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	bool all_linked = true;
	FOR_EACH (const LinkOption *, option, plan) {
		if (option->owner == first->owner)
			strings_add_once(items, option->item);
		all_linked = all_linked && option->library && context_is_linked(context, option->library);
	}
	g_autofree char *names = strings_enumerate(items, 3);
	const char *them = items->len > 1 ? "them" : "it";
	Report *report = context->report;
	if (first->passed_on)
		context_conclude(
			context, REASON_MISSING_DEPENDENCY,
			report_format(report, "%s's headers use %s, but it does not pass %s on", owner, names,
		                  them),
			report_format(
				report,
				"Whatever includes those headers needs %s too, so %s has to link %s publicly.",
				names, owner, them));
	else if (all_linked)
		context_conclude(
			context, REASON_LINK_ORDER,
			report_format(report, "%s uses %s, which is linked too early", owner, names),
			report_format(
				report,
				"The linker reads each static library once, in order. Declare that %s links "
				"%s, and CMake will put them in the right order.",
				owner, names));
	else
		context_conclude(
			context, REASON_MISSING_DEPENDENCY,
			report_format(report, "%s uses %s but does not link %s", owner, names, them),
			report_format(report, "Add %s to the libraries that %s links.", names, owner));
}

void fix_dependency(FixContext *context)
{
	g_autoptr(Planner) planner = planner_new(context, NEED_SYMBOLS);
	const GPtrArray *plans = planner_plans(planner);
	if (!plans->len)
		return;
	g_autoptr(LinkEditor) editor = link_editor_new(context->view);
	guint best = 0, earlier = context->candidates->len;
	for (guint i = 0; i < plans->len; i++) {
		bool first = context->candidates->len == earlier;
		if (propose_plan(context, editor, plans->pdata[i], first) && first)
			best = i;
	}
	const GPtrArray *chosen = plans->pdata[best];
	FOR_EACH (const LinkOption *, option, chosen)
		account_for(context, planner, option);
	conclude(context, chosen);
}
