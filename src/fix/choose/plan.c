#include "fix/choose/plan.h"

#include "fix/choose/outside.h"
#include "project/graph.h"

#define MAX_PLANS 4
#define MAX_ATTEMPTS 24

typedef struct {
	const Target *target;
	GPtrArray *line;   /* its link line */
	GPtrArray *needed; /* of Missing */
	GPtrArray *options;
} User;

struct Planner {
	FixContext *context;
	Need need;
	GPtrArray *users; /* a library comes before those that link it */
	GPtrArray *plans;
};

static void free_user(void *data)
{
	User *user = data;
	g_ptr_array_unref(user->line);
	g_ptr_array_unref(user->needed);
	g_clear_pointer(&user->options, g_ptr_array_unref);
	g_free(user);
}

static User *user_for(Planner *planner, const Target *target)
{
	FOR_EACH (User *, user, planner->users)
		if (user->target == target)
			return user;
	User *user = g_new(User, 1);
	*user = (User){ target, graph_link_line(planner->context->view->project, target),
		            g_ptr_array_new(), NULL };
	g_ptr_array_add(planner->users, user);
	return user;
}

/* Where the provider is on the user's own link line, another link cannot help. */
static bool already_links(const User *user, const Missing *symbol)
{
	const Definer *definer = definer_among(symbol, user->line);
	if (definer && definer_is_sure(definer))
		return true;
	FOR_EACH (const Item *, link, user->target->links)
		if (symbol->known && link->scope != SCOPE_INTERFACE &&
		    outside_is_item(symbol->known, link->value))
			return true;
	return false;
}

static int compare_users(const void *left, const void *right)
{
	const User *a = *(User *const *)left, *b = *(User *const *)right;
	int programs = !target_is_library(a->target) - !target_is_library(b->target);
	return programs ? programs : (int)a->line->len - (int)b->line->len;
}

Planner *planner_new(FixContext *context, Need need)
{
	Planner *planner = g_new(Planner, 1);
	*planner = (Planner){ context, need, g_ptr_array_new_with_free_func(free_user),
		                  g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref) };
	FOR_EACH (Missing *, symbol, context->missing) {
		FOR_EACH (const Target *, target, symbol->users) {
			User *user = user_for(planner, target);
			if (need != NEED_SYMBOLS || (!symbol->taken_by && !already_links(user, symbol)))
				g_ptr_array_add(user->needed, symbol);
		}
	}
	g_ptr_array_sort(planner->users, compare_users);
	FOR_EACH (User *, user, planner->users)
		user->options = link_options_find(context, need, user->target, user->needed);
	return planner;
}

void planner_free(Planner *planner)
{
	g_ptr_array_unref(planner->plans);
	g_ptr_array_unref(planner->users);
	g_free(planner);
}

/* A link without a scope is passed on too. */
static bool keeps_new_link_to_itself(Need need, const LinkOption *planned)
{
	const Target *owner = planned->owner;
	bool plain = owner->links->len && ((const Item *)owner->links->pdata[0])->scope == SCOPE_PLAIN;
	return (need != NEED_SYMBOLS || owner->type == TARGET_SHARED) && !planned->passed_on && !plain;
}

static bool reaches_user(const Planner *planner, const LinkOption *planned, const User *user)
{
	if (planned->owner == user->target)
		return true;
	return array_has(user->line, planned->owner) &&
	       !keeps_new_link_to_itself(planner->need, planned);
}

/* NULL for a library from outside the project. */
static GPtrArray *brought_by(const Planner *planner, const LinkOption *planned)
{
	if (!planned->library)
		return NULL;
	return libraries_brought_by(planner->context->view->project, planner->need, planned->library);
}

static bool provides(const LinkOption *planned, const GPtrArray *brought, const Missing *symbol)
{
	if (g_hash_table_contains(planned->covers, symbol))
		return true;
	if (!brought)
		return symbol->known && outside_is_item(symbol->known, planned->item);
	return definer_among(symbol, brought) != NULL;
}

bool planner_option_brings(const Planner *planner, const LinkOption *option, const Missing *symbol)
{
	FOR_EACH (const User *, user, planner->users) {
		if (array_has(symbol->users, user->target) && reaches_user(planner, option, user)) {
			g_autoptr(GPtrArray) brought = brought_by(planner, option);
			return provides(option, brought, symbol);
		}
	}
	return g_hash_table_contains(option->covers, symbol);
}

static guint drop_covered(const Planner *planner, const LinkOption *planned, const User *user,
                          GPtrArray *open)
{
	if (!reaches_user(planner, planned, user))
		return 0;

	g_autoptr(GPtrArray) brought = brought_by(planner, planned);
	guint before = open->len;
	for (guint i = open->len; i-- > 0;)
		if (provides(planned, brought, open->pdata[i]))
			g_ptr_array_remove_index_fast(open, i);
	return before - open->len;
}

static bool beats(const LinkOption *option, guint count, const LinkOption *best, guint most)
{
	if (count != most || !best)
		return count > most;
	return option->score > best->score;
}

/* `counts` has, for each option, how many of the open needs it met when that was last counted. They
 * only get fewer, so an option that would lose even with its old count is not counted again. */
static LinkOption *best_option(const User *user, const GPtrArray *open, const GPtrArray *banned,
                               guint *counts)
{
	LinkOption *best = NULL;
	guint most = 0;
	FOR_EACH (LinkOption *, option, user->options) {
		guint *count = &counts[option_at];
		if (!beats(option, *count, best, most) || array_has(banned, option))
			continue;

		*count = 0;
		FOR_EACH (const Missing *, symbol, open)
			*count += g_hash_table_contains(option->covers, symbol);
		if (beats(option, *count, best, most)) {
			best = option;
			most = *count;
		}
	}
	return best;
}

/* Returns how many needs the plan meets. */
static guint fill_plan(const Planner *planner, GPtrArray *plan, const GPtrArray *banned)
{
	guint met = 0;
	FOR_EACH (const User *, user, planner->users) {
		g_autoptr(GPtrArray) open = g_ptr_array_copy(user->needed, NULL, NULL);
		FOR_EACH (const LinkOption *, planned, plan)
			met += drop_covered(planner, planned, user, open);

		g_autofree guint *counts = g_new(guint, user->options->len);
		FOR_EACH (const LinkOption *, option, user->options)
			counts[option_at] = g_hash_table_size(option->covers);

		for (LinkOption *option; (option = best_option(user, open, banned, counts));) {
			guint count = drop_covered(planner, option, user, open);
			if (!count)
				break;
			met += count;
			g_ptr_array_add(plan, option);
		}
	}
	return met;
}

static bool is_known_plan(const Planner *planner, const GPtrArray *plan)
{
	FOR_EACH (const GPtrArray *, known, planner->plans) {
		bool same = known->len == plan->len;
		FOR_EACH (const LinkOption *, option, plan)
			same = same && array_has(known, option);
		if (same)
			return true;
	}
	return false;
}

/* Runners-up come from planning again without one of the links of a better plan. */
const GPtrArray *planner_plans(Planner *planner)
{
	g_autoptr(GPtrArray) bans = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_ptr_array_add(bans, g_ptr_array_new());
	guint best = 1;
	FOR_EACH (GPtrArray *, banned, bans) {
		if (planner->plans->len == MAX_PLANS)
			break;
		g_autoptr(GPtrArray) plan = g_ptr_array_new();
		guint met = fill_plan(planner, plan, banned);
		if (met < best || is_known_plan(planner, plan))
			continue;
		best = met;
		for (guint i = 0; i < plan->len && bans->len < MAX_ATTEMPTS; i++) {
			GPtrArray *more = g_ptr_array_copy(banned, NULL, NULL);
			g_ptr_array_add(more, plan->pdata[i]);
			g_ptr_array_add(bans, more);
		}
		g_ptr_array_add(planner->plans, g_steal_pointer(&plan));
	}
	return planner->plans;
}
