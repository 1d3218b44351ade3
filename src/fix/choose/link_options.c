#include "fix/choose/link_options.h"

#include "base/files.h"
#include "fix/choose/score.h"
#include "fix/locate/header_owners.h"
#include "cmake/edit/verify.h"
#include "fix/choose/outside.h"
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
	const Inquiry *inquiry;
	const Project *project;
	Need need;
	const Target *user;
	const GPtrArray *needed;
	GPtrArray *declared; /* what the user has, or is passed */
	GPtrArray *offers;
} Market;

const Definer *definer_among(const Missing *symbol, const GPtrArray *libraries)
{
	FOR_EACH (const Target *, library, libraries)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->target == library && !definer->hidden &&
			    (library->type != TARGET_OBJECT || library == libraries->pdata[0]))
				return definer;
	return NULL;
}

GPtrArray *offers_brought_by(const Project *project, Need need, const Target *library)
{
	return need == NEED_SYMBOLS ? graph_brought_by(project, library)
	                            : graph_passed_on(project, library);
}

const Missing *offer_first_covered(const Inquiry *inquiry, const Offer *offer)
{
	FOR_EACH (const Missing *, symbol, inquiry->missing)
		if (g_hash_table_contains(offer->covers, symbol))
			return symbol;
	return NULL;
}

static void free_offer(void *data)
{
	g_hash_table_unref(((Offer *)data)->covers);
	g_free(data);
}

static Offer *add_offer(Market *market, const Target *owner, const char *item)
{
	FOR_EACH (Offer *, offer, market->offers)
		if (offer->owner == owner && g_str_equal(offer->item, item))
			return offer;
	Offer *offer = g_new(Offer, 1);
	*offer = (Offer){ .owner = owner,
		              .item = item,
		              .passed_on = owner != market->user || market->need == NEED_HEADERS_FOR_USERS,
		              .covers = g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(market->offers, offer);
	return offer;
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

static void credit_header(Offer *offer, const char *header, int bonus)
{
	if (offer && !offer->header) {
		offer->header = header;
		offer->header_score = bonus;
		offer->score += bonus;
	}
}

/* NULL if `library` cannot be linked there, or brings nothing that is needed. */
static Offer *offer_library(Market *market, const Target *owner, const Target *library)
{
	FOR_EACH (Offer *, offer, market->offers)
		if (offer->owner == owner && offer->library == library)
			return offer;
	if (choice_is_impossible(market->project, owner, library))
		return NULL;
	g_autoptr(GPtrArray) brought = offers_brought_by(market->project, market->need, library);
	Offer *offer = NULL;
	int best = G_MININT;
	FOR_EACH (Missing *, symbol, market->needed) {
		const Definer *definer = definer_among(symbol, brought);
		if (!definer && !(symbol->known && outside_link_among(brought, symbol->known)))
			continue;
		offer = offer ? offer : add_offer(market, owner, link_spelling(market->project, library));
		g_hash_table_add(offer->covers, symbol);
		best = MAX(best, definer ? score_definition(definer, library) : 0);
		if (definer && definer->target == library && definer->hint && market->need != NEED_SYMBOLS)
			credit_header(offer, definer->hint, OWNS_INCLUDED_HEADER);
	}
	if (offer) {
		offer->library = library;
		offer->score += best + choice_score(market->inquiry, owner, library);
	}
	return offer;
}

static const Target *owner_among(Market *market, const char *path, const GPtrArray *libraries)
{
	FOR_EACH (const Target *, owner, headers_owners(market->inquiry->headers, path))
		if (array_has(libraries, owner))
			return owner;
	return NULL;
}

/* The library of the nearest header on the way to `header` that has one, if the user declares it.
 */
static const Target *declared_includer(Market *market, const SourceUnit *unit, const char *header)
{
	Headers *headers = market->inquiry->headers;
	const char *by = unit_includer(unit, header);
	while (unit_includer(unit, by) && !headers_owners(headers, by)->len)
		by = unit_includer(unit, by);
	if (!unit_includer(unit, by) || array_has(headers_owners(headers, by), market->user))
		return NULL;
	const Target *includer = owner_among(market, by, market->declared);
	return includer && !includer->imported ? includer : NULL;
}

/* Whether the user's own text names something that the offer brings. */
static bool is_used_directly(Market *market, const Offer *offer, const char *source)
{
	FOR_EACH (const Missing *, symbol, market->needed)
		if (g_hash_table_contains(offer->covers, symbol) &&
		    file_has_word(market->inquiry->bench->tree, source, symbol->parsed->leaf))
			return true;
	return false;
}

/* An inline function in a library's header makes its reference in the user's object. The link is
 * then that library's, and it has to pass it on. */
static void look_at_header(Market *market, const SourceUnit *unit, const char *header)
{
	const char *source = unit->files->pdata[0], *by = unit_includer(unit, header);
	FOR_EACH (const Target *, library, headers_owners(market->inquiry->headers, header)) {
		if (library == market->user || array_has(market->declared, library))
			continue;
		const Target *includer = declared_includer(market, unit, header);
		Offer *direct = offer_library(market, market->user, library);
		if (direct && includer && !direct->header && !is_used_directly(market, direct, source))
			credit_header(offer_library(market, includer, library), by,
			              HEADER_OF_A_LIBRARY_NEEDS_IT);
		credit_header(direct, header, by == source ? OWNS_INCLUDED_HEADER : OWNS_DEEPER_HEADER);
	}
}

static GPtrArray *find_user_files(const Market *market)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, market->needed) {
		FOR_EACH (const char *, file, symbol->user_files) {
			bool ours = symbol->users->len == 1 ||
			            array_has(inquiry_owners(market->inquiry, file), market->user);
			if (ours && files->len < MAX_USER_FILES)
				strings_add_once(files, file);
		}
	}
	return files;
}

static void look_at_includes(Market *market)
{
	g_autoptr(GPtrArray) files = find_user_files(market);
	/* Direct includes first, as the first header to speak for an offer counts. */
	for (int deep = 0; deep < 2; deep++) {
		FOR_EACH (const char *, source, files) {
			const SourceUnit *unit = source_units_get(market->inquiry->units, source);
			FOR_EACH (const char *, header, unit->files) {
				const char *by = unit_includer(unit, header);
				if (by && deep == (by != unit->files->pdata[0]))
					look_at_header(market, unit, header);
			}
		}
	}
}

static bool defines_any(const Market *market, const Target *library)
{
	FOR_EACH (const Missing *, symbol, market->needed)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->target == library)
				return true;
	return false;
}

/* Whether one of the libraries that an offer brings along would do as well alone. */
static bool is_umbrella(const Market *market, const Offer *offer)
{
	g_autoptr(GPtrArray) brought = offers_brought_by(market->project, market->need, offer->library);
	FOR_EACH (const Offer *, part, market->offers)
		if (part != offer && part->owner == offer->owner && array_has(brought, part->library) &&
		    part->library->type != TARGET_OBJECT && part->header_score >= offer->header_score &&
		    g_hash_table_size(part->covers) == g_hash_table_size(offer->covers))
			return true;
	return false;
}

/* A library that only brings the provider is meant only if its header is included directly. */
static void drop_bystanders(Market *market)
{
	for (guint i = market->offers->len; i-- > 0;) {
		const Offer *offer = market->offers->pdata[i];
		bool included = offer->header_score >= OWNS_INCLUDED_HEADER;
		if (!(included || defines_any(market, offer->library)) || is_umbrella(market, offer))
			g_ptr_array_remove_index(market->offers, i);
	}
}

static bool links_directly(const Project *project, const Target *user, const Target *library)
{
	FOR_EACH (const Item *, link, user->links)
		if (link_is_item(project, link, library->name))
			return true;
	return false;
}

/* Where all others reach a library through an INTERFACE target, that is its public name. */
static void offer_facades(Market *market, const Offer *offer)
{
	const Project *project = market->project;
	if (choice_count_users(project, offer->library, NULL) != 1)
		return;
	FOR_EACH (const Target *, facade, project->targets) {
		if (facade->type != TARGET_INTERFACE || !links_directly(project, facade, offer->library) ||
		    !choice_count_users(project, facade, NULL))
			continue;
		Offer *better = offer_library(market, offer->owner, facade);
		if (better)
			better->score = MAX(better->score, offer->score + 1);
	}
}

static void offer_outside(Market *market, const KnownLibrary *library)
{
	g_autoptr(GArray) links = outside_links(market->project, market->user, library);
	for (guint i = 0; i < links->len; i++) {
		const OutsideLink *link = &g_array_index(links, OutsideLink, i);
		Offer *offer = add_offer(market, market->user, link->item);
		FOR_EACH (Missing *, symbol, market->needed)
			if (symbol->known == library)
				g_hash_table_add(offer->covers, symbol);
		offer->package = link->package;
		if (!offer->library)
			offer->score = FROM_OUTSIDE + PER_WORSE_SPELLING * (int)i;
	}
}

GPtrArray *offers_find(const Inquiry *inquiry, Need need, const Target *user,
                       const GPtrArray *needed)
{
	const Project *project = inquiry->bench->project;
	g_autoptr(GPtrArray) declared = need == NEED_HEADERS_FOR_USERS ? graph_passed_on(project, user)
	                                                               : graph_declared(project, user);
	Market market = {
		inquiry, project, need, user, needed, declared, g_ptr_array_new_with_free_func(free_offer)
	};
	FOR_EACH (const Missing *, symbol, needed)
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (!definer->hidden && !array_has(declared, definer->target))
				offer_library(&market, user, definer->target);
	look_at_includes(&market);
	drop_bystanders(&market);
	for (guint i = market.offers->len; i-- > 0;)
		offer_facades(&market, market.offers->pdata[i]);
	g_autoptr(GPtrArray) outside = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, needed)
		if (symbol->known)
			array_add_once(outside, symbol->known);
	FOR_EACH (const KnownLibrary *, library, outside)
		offer_outside(&market, library);
	return market.offers;
}
