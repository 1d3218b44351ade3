/* A missing dependency: turns the planner's choices into patches, and tells how they came about. */
#include "base/files.h"
#include "base/text.h"
#include "fix/choose/score.h"
#include "fix/fixers/fixers.h"
#include "cmake/edit/links.h"
#include "fix/choose/plan.h"
#include "fix/locate/prebuilt.h"
#include "project/graph.h"

static const Definer *definer_through(const Inquiry *inquiry, const Offer *offer,
                                      const Missing *symbol)
{
	if (!offer->library)
		return NULL;
	g_autoptr(GPtrArray) brought = graph_brought_by(inquiry->bench->project, offer->library);
	return definer_among(symbol, brought);
}

static const char *place_of(const Definer *definer)
{
	if (definer->source)
		return definer->source->file;
	return definer->hint ? definer->hint : path_name(definer->target->artifact);
}

/* From symbol to object, target and provider. */
static void tell_chain(Inquiry *inquiry, Fix *fix, const Offer *offer)
{
	Report *report = inquiry->report;
	const Missing *symbol = offer_first_covered(inquiry, offer);
	const Definer *definer = definer_through(inquiry, offer, symbol);
	const Target *user =
		array_has(symbol->users, offer->owner) ? offer->owner : symbol->users->pdata[0];
	guint others = g_hash_table_size(offer->covers) - 1;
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
		report_add_line(report, fix->evidence, "%s brings %s", offer->item, symbol->known->title);
	else if (definer->target == offer->library)
		report_add_line(report, fix->evidence, "%s %s it in %s", offer->item,
		                definer_is_sure(definer) ? "defines" : "most likely defines",
		                place_of(definer));
	else
		report_add_line(report, fix->evidence, "%s brings %s, which defines it in %s", offer->item,
		                definer->target->name, place_of(definer));
}

static void tell_choice(Inquiry *inquiry, Fix *fix, const Offer *offer)
{
	Report *report = inquiry->report;
	if (offer->header && offer->passed_on)
		report_add_line(report, fix->evidence, "the use is in %s, a header of %s", offer->header,
		                offer->owner->name);
	else if (offer->header)
		report_add_line(report, fix->evidence, "%s owns the included header %s", offer->item,
		                offer->header);
	if (!offer->library)
		return;
	unsigned users = choice_count_users(inquiry->bench->project, offer->library, NULL);
	if (users)
		report_add_line(report, fix->evidence, "%s is linked by %u other target%s", offer->item,
		                users, text_plural(users));
}

static void draw_way_to(Inquiry *inquiry, Fix *fix, const Target *owner)
{
	FOR_EACH (const Target *, failed, inquiry->failed) {
		g_autoptr(GPtrArray) path = graph_path(inquiry->bench->project, failed, owner);
		for (guint i = 1; i < path->len; i++)
			fix_add_edge(inquiry->report, fix, ((Target *)path->pdata[i - 1])->name,
			             ((Target *)path->pdata[i])->name, false);
		if (path->len)
			return;
	}
}

/* A project that predates imported targets says ${ZLIB_LIBRARIES}. NULL where it does not. */
static Candidate *write_with_variables(Inquiry *inquiry, LinkEditor *editor, const GPtrArray *plan)
{
	g_autoptr(GPtrArray) requests = link_requests_new();
	bool any = false;
	FOR_EACH (const Offer *, offer, plan) {
		bool found = !offer->package && (!offer->library || offer->library->imported);
		g_autofree char *variable =
			found ? prebuilt_variable_for(inquiry->bench->tree, offer->item) : NULL;
		any = any || variable;
		link_requests_add(requests, offer->owner, variable ? variable : offer->item, offer->package,
		                  offer->passed_on);
	}
	return any ? link_editor_write(editor, inquiry->report, requests, NULL) : NULL;
}

static void add_candidate(Inquiry *inquiry, Candidate *candidate, const GPtrArray *plan)
{
	FOR_EACH (const Offer *, offer, plan) {
		tell_chain(inquiry, candidate->fix, offer);
		tell_choice(inquiry, candidate->fix, offer);
		draw_way_to(inquiry, candidate->fix, offer->owner);
	}
	g_ptr_array_add(inquiry->candidates, candidate);
}

static bool propose_plan(Inquiry *inquiry, LinkEditor *editor, const GPtrArray *plan, bool first)
{
	Candidate *in_style = first ? write_with_variables(inquiry, editor, plan) : NULL;
	if (in_style)
		add_candidate(inquiry, in_style, plan);
	g_autoptr(GPtrArray) requests = link_requests_new();
	FOR_EACH (const Offer *, offer, plan)
		link_requests_add(requests, offer->owner, offer->item, offer->package, offer->passed_on);
	g_autoptr(GError) error = NULL;
	Candidate *candidate = link_editor_write(editor, inquiry->report, requests, &error);
	if (!candidate) {
		report_add_line(inquiry->report, inquiry->cause->evidence,
		                "no edit was found that adds %s: %s", ((const Offer *)plan->pdata[0])->item,
		                error->message);
		return false;
	}
	add_candidate(inquiry, candidate, plan);
	return true;
}

static void account_for(Inquiry *inquiry, const Planner *planner, const Offer *offer)
{
	FOR_EACH (Missing *, symbol, inquiry->missing) {
		if (symbol->accounted || !planner_offer_brings(planner, offer, symbol))
			continue;
		const Definer *definer = definer_through(inquiry, offer, symbol);
		if (definer)
			inquiry_account(inquiry, symbol, definer->target->name, place_of(definer));
		else
			inquiry_account(inquiry, symbol, offer->item, symbol->known->title);
	}
}

static void conclude(Inquiry *inquiry, const GPtrArray *plan)
{
	const Offer *first = plan->pdata[0];
	const char *owner = first->owner->name;
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	bool all_linked = true;
	FOR_EACH (const Offer *, offer, plan) {
		if (offer->owner == first->owner)
			strings_add_once(items, offer->item);
		all_linked = all_linked && offer->library && inquiry_is_linked(inquiry, offer->library);
	}
	g_autofree char *names = strings_enumerate(items, 3);
	const char *them = items->len > 1 ? "them" : "it";
	Report *report = inquiry->report;
	if (first->passed_on)
		inquiry_conclude(
			inquiry, REASON_MISSING_DEPENDENCY,
			report_format(report, "%s's headers use %s, but it does not pass %s on", owner, names,
		                  them),
			report_format(
				report,
				"Whatever includes those headers needs %s too, so %s has to link %s publicly.",
				names, owner, them));
	else if (all_linked)
		inquiry_conclude(
			inquiry, REASON_LINK_ORDER,
			report_format(report, "%s uses %s, which is linked too early", owner, names),
			report_format(
				report,
				"The linker reads each static library once, in order. Declare that %s links "
				"%s, and CMake will put them in the right order.",
				owner, names));
	else
		inquiry_conclude(
			inquiry, REASON_MISSING_DEPENDENCY,
			report_format(report, "%s uses %s but does not link %s", owner, names, them),
			report_format(report, "Add %s to the libraries that %s links.", names, owner));
}

void fix_dependency(Inquiry *inquiry)
{
	g_autoptr(Planner) planner = planner_new(inquiry, NEED_SYMBOLS);
	const GPtrArray *plans = planner_plans(planner);
	if (!plans->len)
		return;
	g_autoptr(LinkEditor) editor = link_editor_new(inquiry->bench);
	guint best = 0, earlier = inquiry->candidates->len;
	for (guint i = 0; i < plans->len; i++) {
		bool first = inquiry->candidates->len == earlier;
		if (propose_plan(inquiry, editor, plans->pdata[i], first) && first)
			best = i;
	}
	const GPtrArray *chosen = plans->pdata[best];
	FOR_EACH (const Offer *, offer, chosen)
		account_for(inquiry, planner, offer);
	conclude(inquiry, chosen);
}
