#include "fix/choose/link_options.h"

#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/choose/outside.h"
#include "fix/choose/score.h"
#include "fix/gates/definitions.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/learned.h"
#include "fix/locate/name_fit.h"
#include "fix/locate/users.h"
#include "project/graph.h"

enum {
	HEADER_OF_A_LIBRARY_NEEDS_IT = 160,
	OWNS_INCLUDED_HEADER = 100,
	OWNS_DEEPER_HEADER = 60,
	DEFINES_IT_ITSELF = 20,
	NAMED_AFTER_THE_FILE = 3,
	ONLY_BY_ITS_CLASS = -15,
	IN_A_TEST_DOUBLES_FILE = -25,
	ONLY_A_WEAK_COPY = -80,
	FROM_OUTSIDE = -60,
	PER_WORSE_SPELLING = -10,
	MAX_USER_FILES = 4,
};

typedef struct {
	const FixContext *context;
	const Project *project;
	Need need;
	const Target *user;
	const GPtrArray *needed;
	GPtrArray *declared; /* what the user has, or is passed */
	GPtrArray *options;
} LinkOptionSearch;

const Definer *definer_among(const Missing *symbol, const GPtrArray *libraries)
{
	FOR_EACH (const Target *, library, libraries)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->target == library && !definer->hidden &&
			    (library->type != TARGET_OBJECT || library == libraries->pdata[0]))
				return definer;
	return NULL;
}

GPtrArray *libraries_brought_by(const Project *project, Need need, const Target *library)
{
	return need == NEED_SYMBOLS ? graph_brought_by(project, library)
	                            : graph_passed_on(project, library);
}

const Missing *link_option_first_covered(const FixContext *context, const LinkOption *option)
{
	FOR_EACH (const Missing *, symbol, context->missing)
		if (g_hash_table_contains(option->covers, symbol))
			return symbol;
	return NULL;
}

static void free_option(void *data)
{
	g_hash_table_unref(((LinkOption *)data)->covers);
	g_free(data);
}

static LinkOption *add_option(LinkOptionSearch *search, const Target *owner, const char *item)
{
	FOR_EACH (LinkOption *, option, search->options)
		if (option->owner == owner && g_str_equal(option->item, item))
			return option;
	LinkOption *option = g_new(LinkOption, 1);
	*option =
		(LinkOption){ .owner = owner,
		              .item = item,
		              .passed_on = owner != search->user || search->need == NEED_HEADERS_FOR_USERS,
		              .covers = g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(search->options, option);
	return option;
}

static int score_definition(const Definer *definer, const Target *library)
{
	int score = definer->target == library ? DEFINES_IT_ITSELF : 0;
	if (definer->weak)
		score += ONLY_A_WEAK_COPY;
	if (!definer->source)
		return score;
	g_autofree char *stem = path_stem(definer->source->file);
	if (g_str_has_suffix(library->name, stem))
		score += NAMED_AFTER_THE_FILE;
	if (looks_like_test_double(definer->source->file))
		score += IN_A_TEST_DOUBLES_FILE;
	if (definer->source->kind == MATCH_CLASS && !definer->in_binary)
		score += ONLY_BY_ITS_CLASS;
	return score;
}

static void credit_header(LinkOption *option, const char *header, int bonus)
{
	if (option && !option->header) {
		option->header = header;
		option->header_score = bonus;
		option->score += bonus;
	}
}

/* NULL if `library` cannot be linked there, or brings nothing that is needed. */
static LinkOption *offer_library(LinkOptionSearch *search, const Target *owner,
                                 const Target *library)
{
	FOR_EACH (LinkOption *, option, search->options)
		if (option->owner == owner && option->library == library)
			return option;
	if (link_is_impossible(search->project, owner, library))
		return NULL;
	g_autoptr(GPtrArray) brought = libraries_brought_by(search->project, search->need, library);
	LinkOption *option = NULL;
	int best = G_MININT;
	FOR_EACH (Missing *, symbol, search->needed) {
		const Definer *definer = definer_among(symbol, brought);
		if (!definer && !(symbol->known && outside_link_among(brought, symbol->known)))
			continue;
		option =
			option ? option : add_option(search, owner, link_spelling(search->project, library));
		g_hash_table_add(option->covers, symbol);
		best = MAX(best, definer ? score_definition(definer, library) : 0);
		if (definer && definer->target == library && definer->hint && search->need != NEED_SYMBOLS)
			credit_header(option, definer->hint, OWNS_INCLUDED_HEADER);
	}
	if (option) {
		option->library = library;
		option->score += best + link_score(search->context, owner, library);
	}
	return option;
}

static const Target *owner_among(LinkOptionSearch *search, const char *path,
                                 const GPtrArray *libraries)
{
	FOR_EACH (const Target *, owner, headers_owners(search->context->headers, path))
		if (array_has(libraries, owner))
			return owner;
	return NULL;
}

/* The library of the nearest header on the way to `header` that has one, if the user declares it.
 */
static const Target *declared_includer(LinkOptionSearch *search, const SourceUnit *unit,
                                       const char *header)
{
	Headers *headers = search->context->headers;
	const char *by = unit_includer(unit, header);
	while (unit_includer(unit, by) && !headers_owners(headers, by)->len)
		by = unit_includer(unit, by);
	if (!unit_includer(unit, by) || array_has(headers_owners(headers, by), search->user))
		return NULL;
	const Target *includer = owner_among(search, by, search->declared);
	return includer && !includer->imported ? includer : NULL;
}

/* Whether the user's own text names something that the offer brings. */
static bool is_used_directly(LinkOptionSearch *search, const LinkOption *option, const char *source)
{
	FOR_EACH (const Missing *, symbol, search->needed)
		if (g_hash_table_contains(option->covers, symbol) &&
		    file_has_word(search->context->view->tree, source, symbol->parsed->leaf))
			return true;
	return false;
}

/* An inline function in a library's header makes its reference in the user's object. The link is
 * then that library's, and it has to pass it on. */
static void look_at_header(LinkOptionSearch *search, const SourceUnit *unit, const char *header)
{
	const char *source = unit->files->pdata[0], *by = unit_includer(unit, header);
	FOR_EACH (const Target *, library, headers_owners(search->context->headers, header)) {
		if (library == search->user || array_has(search->declared, library))
			continue;
		const Target *includer = declared_includer(search, unit, header);
		LinkOption *direct = offer_library(search, search->user, library);
		if (direct && includer && !direct->header && !is_used_directly(search, direct, source))
			credit_header(offer_library(search, includer, library), by,
			              HEADER_OF_A_LIBRARY_NEEDS_IT);
		credit_header(direct, header, by == source ? OWNS_INCLUDED_HEADER : OWNS_DEEPER_HEADER);
	}
}

static GPtrArray *find_user_files(const LinkOptionSearch *search)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, search->needed) {
		FOR_EACH (const char *, file, symbol->user_files) {
			bool ours = symbol->users->len == 1 ||
			            array_has(context_owners(search->context, file), search->user);
			if (ours && files->len < MAX_USER_FILES)
				strings_add_once(files, file);
		}
	}
	return files;
}

static void look_at_includes(LinkOptionSearch *search)
{
	g_autoptr(GPtrArray) files = find_user_files(search);
	/* Direct includes first, as the first header to speak for an offer counts. */
	for (int deep = 0; deep < 2; deep++) {
		FOR_EACH (const char *, source, files) {
			const SourceUnit *unit = source_units_get(search->context->units, source);
			FOR_EACH (const char *, header, unit->files) {
				const char *by = unit_includer(unit, header);
				if (by && deep == (by != unit->files->pdata[0]))
					look_at_header(search, unit, header);
			}
		}
	}
}

static bool defines_any(const LinkOptionSearch *search, const Target *library)
{
	FOR_EACH (const Missing *, symbol, search->needed)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->target == library)
				return true;
	return false;
}

/* Whether one of the libraries that an offer brings along would do as well alone. */
static bool is_umbrella(const LinkOptionSearch *search, const LinkOption *option)
{
	g_autoptr(GPtrArray) brought =
		libraries_brought_by(search->project, search->need, option->library);
	FOR_EACH (const LinkOption *, part, search->options)
		if (part != option && part->owner == option->owner && array_has(brought, part->library) &&
		    part->library->type != TARGET_OBJECT && part->header_score >= option->header_score &&
		    g_hash_table_size(part->covers) == g_hash_table_size(option->covers))
			return true;
	return false;
}

/* A library that only brings the provider is meant only if its header is included directly. */
static void drop_bystanders(LinkOptionSearch *search)
{
	for (guint i = search->options->len; i-- > 0;) {
		const LinkOption *option = search->options->pdata[i];
		bool included = option->header_score >= OWNS_INCLUDED_HEADER;
		if (!(included || defines_any(search, option->library)) || is_umbrella(search, option))
			g_ptr_array_remove_index(search->options, i);
	}
}

/* The gates would reject these, and a plan without them may still be had. */
static void drop_harmful(LinkOptionSearch *search)
{
	for (guint i = search->options->len; i-- > 0;) {
		const LinkOption *option = search->options->pdata[i];
		const char *why = definitions_bar_library(search->context, search->project, option->owner,
		                                          option->library);
		if (!why)
			continue;

		g_autofree char *summary =
			g_strdup_printf("link %s to %s", option->owner->name, option->item);
		context_reject(search->context, summary, why);
		g_ptr_array_remove_index(search->options, i);
	}
}

static bool links_directly(const Project *project, const Target *user, const Target *library)
{
	FOR_EACH (const Item *, link, user->links)
		if (link_is_item(project, link, library->name))
			return true;
	return false;
}

/* A list of some program's needs, such as editor_deps, stands for none of its libraries. */
static bool is_bundle(const Project *project, const Target *facade, const Target *library)
{
	if (facade->includes->len || facade->aliases->len ||
	    name_has_word_of(library->name, facade->name) ||
	    name_has_word_of(facade->name, library->name))
		return false;

	g_autoptr(GPtrArray) needed = graph_dependencies(project, library);
	g_autoptr(GPtrArray) brought = graph_dependencies(project, facade);
	FOR_EACH (const Target *, other, brought)
		if (other != library && other->sources->len && !array_has(needed, other))
			return true;
	return false;
}

/* Where all others reach a library through an INTERFACE target, that is its public name. */
static void offer_facades(LinkOptionSearch *search, const LinkOption *option)
{
	const Project *project = search->project;
	if (library_count_users(project, option->library, NULL) != 1)
		return;
	FOR_EACH (const Target *, facade, project->targets) {
		if (facade->type != TARGET_INTERFACE || !links_directly(project, facade, option->library) ||
		    !library_count_users(project, facade, NULL) ||
		    is_bundle(project, facade, option->library))
			continue;
		LinkOption *better = offer_library(search, option->owner, facade);
		if (better)
			better->score = MAX(better->score, option->score + 1);
	}
}

/* codec_${BACKEND} has another name under another setting, so only what stands for it will do. */
static void replace_changing_names(LinkOptionSearch *search)
{
	const Project *project = search->project;
	for (guint i = search->options->len; i-- > 0;) {
		LinkOption *option = search->options->pdata[i];
		const Target *library = option->library;
		const Option *setting = scripts_option_in_name(search->context->view, library);
		if (!setting)
			continue;
		if (library->aliases->len) {
			if (g_str_equal(option->item, library->name))
				option->item = library->aliases->pdata[0];
			continue;
		}

		FOR_EACH (const Target *, facade, project->targets)
			if (facade->type == TARGET_INTERFACE && links_directly(project, facade, library))
				offer_library(search, option->owner, facade);

		g_autofree char *summary =
			g_strdup_printf("link %s to %s", option->owner->name, option->item);
		context_reject(search->context, summary,
		               report_format(search->context->report, "%s has another name if %s changes",
		                             library->name, setting->name));
		g_ptr_array_remove_index(search->options, i);
	}
}

static void offer_outside(LinkOptionSearch *search, const KnownLibrary *library)
{
	g_autoptr(GArray) links = outside_links(search->project, search->user, library);
	OutsideLink own = { learned_spelling(search->context, library), NULL };
	if (own.item && (search->need == NEED_SYMBOLS || *own.item != '$'))
		g_array_prepend_val(links, own);

	for (guint i = 0; i < links->len; i++) {
		const OutsideLink *link = &g_array_index(links, OutsideLink, i);
		LinkOption *option = add_option(search, search->user, link->item);
		FOR_EACH (Missing *, symbol, search->needed)
			if (symbol->known == library)
				g_hash_table_add(option->covers, symbol);
		option->package = link->package;
		if (!option->library && !option->score)
			option->score = FROM_OUTSIDE + PER_WORSE_SPELLING * (int)i;
	}
}

GPtrArray *link_options_find(const FixContext *context, Need need, const Target *user,
                             const GPtrArray *needed)
{
	const Project *project = context->view->project;
	g_autoptr(GPtrArray) declared = need == NEED_HEADERS_FOR_USERS ? graph_passed_on(project, user)
	                                                               : graph_declared(project, user);
	LinkOptionSearch search = {
		context, project, need, user, needed, declared, g_ptr_array_new_with_free_func(free_option)
	};
	FOR_EACH (const Missing *, symbol, needed)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (!definer->hidden && !array_has(declared, definer->target))
				offer_library(&search, user, definer->target);
	look_at_includes(&search);
	drop_bystanders(&search);
	drop_harmful(&search);
	for (guint i = search.options->len; i-- > 0;)
		offer_facades(&search, search.options->pdata[i]);
	replace_changing_names(&search);
	g_autoptr(GPtrArray) outside = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, needed)
		if (symbol->known)
			array_add_once(outside, symbol->known);
	FOR_EACH (const KnownLibrary *, library, outside)
		offer_outside(&search, library);
	return search.options;
}
