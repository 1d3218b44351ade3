/* A header that is not found, because the library that offers its folder is not linked. The headers
 * that the includer lacks take the place of missing symbols, and the planner chooses the links. */
#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hints.h"
#include "cmake/edit/links.h"
#include "fix/choose/outside.h"
#include "fix/choose/plan.h"
#include "cmake/edit/link_places.h"
#include "project/graph.h"

#define MAX_CANDIDATES 2

typedef struct {
	Inquiry *inquiry;
	const Project *project;
	const char *includer;  /* or NULL */
	const Missing *header; /* the one that the log names */
	LinkEditor *editor;
} Search;

static bool folder_has(const Search *search, const char *folder, const char *header)
{
	g_autofree char *path = g_build_filename(folder, header, NULL);
	if (*folder != '/')
		return tree_has_file(search->inquiry->bench->tree, path);
	return search->project->build_folder && g_file_test(path, G_FILE_TEST_EXISTS);
}

static const Item *folder_with(const Search *search, const Target *target, const char *header,
                               bool private)
{
	FOR_EACH (const Item *, folder, target->includes)
		if ((folder->scope == SCOPE_PRIVATE) == private &&
		    folder_has(search, folder->value, header))
			return folder;
	return NULL;
}

static bool any_offers(const Search *search, const GPtrArray *libraries, const char *header)
{
	FOR_EACH (const Target *, library, libraries)
		if (folder_with(search, library, header, false))
			return true;
	return false;
}

/* Many libraries may offer one folder, such as the project's top. The header's owner is the
 * likeliest. */
static void find_providers(const Search *search, Missing *header)
{
	Inquiry *inquiry = search->inquiry;
	FOR_EACH (const Target *, library, search->project->targets)
		if (header == search->header && folder_with(search, library, header->name, false))
			missing_add_definer(header, library, NULL);
	g_autoptr(GPtrArray) paths = source_units_named(inquiry->units, header->name);
	FOR_EACH (const char *, path, paths) {
		FOR_EACH (const Target *, owner, headers_owners(inquiry->headers, path)) {
			g_autoptr(GPtrArray) passed_on = graph_passed_on(search->project, owner);
			if (any_offers(search, passed_on, header->name))
				missing_add_definer(header, owner, NULL)->hint = path;
		}
	}
}

/* Without a find_package, a library from outside is more likely not installed than not linked. */
static const KnownLibrary *find_outside(const Search *search, const GPtrArray *users)
{
	const KnownLibrary *known =
		known_library_for_header(search->header->name, search->project->system);
	bool found = known && known->targets[0] && outside_is_found(search->project, known);
	return found && !outside_link_among(users, known) ? known : NULL;
}

/* The compiler stops at the first header that it misses, but the next may be missing too. */
static void find_missing(Search *search, const GPtrArray *users)
{
	Inquiry *inquiry = search->inquiry;
	g_ptr_array_set_size(inquiry->missing, 0);
	g_autofree char *name = g_strdelimit(g_strdup(inquiry->cause->subject), "\\", '/');
	Missing *named = inquiry_add_missing(inquiry, report_keep(inquiry->report, name));
	search->header = named;
	g_autoptr(GPtrArray) others = search->includer
	                                  ? source_includes(inquiry->bench->tree, search->includer)
	                                  : g_ptr_array_new();
	FOR_EACH (const char *, other, others)
		if (!g_str_equal(other, name))
			inquiry_add_missing(inquiry, report_keep(inquiry->report, other));
	FOR_EACH (Missing *, header, inquiry->missing) {
		g_ptr_array_extend(header->users, (GPtrArray *)users, NULL, NULL);
		find_providers(search, header);
	}
	if (!named->definers->len)
		named->known = find_outside(search, users);
	if (!named->definers->len && !named->known)
		hints_for_header(inquiry, named);
}

/* Whether the compiler will find `header` for `user`, which has gained the libraries `gained`. */
static bool is_found(const Search *search, const Target *user, const GPtrArray *gained,
                     const Missing *header)
{
	if (any_offers(search, gained, header->name))
		return true;
	if (header == search->header)
		return false;
	g_autofree char *beside = path_folder(search->includer);
	g_autoptr(GPtrArray) declared = graph_declared(search->project, user);
	return folder_has(search, beside, header->name) || any_offers(search, declared, header->name) ||
	       folder_with(search, user, header->name, true) ||
	       folder_with(search, user, header->name, false);
}

/* The plan has a link for each included library, but one may bring the folder of them all. */
static GPtrArray *needed_offers(const Search *search, const GPtrArray *plan)
{
	GPtrArray *needed = g_ptr_array_new();
	FOR_EACH (Offer *, offer, plan) {
		g_autoptr(GPtrArray) gained = g_ptr_array_new();
		FOR_EACH (const Offer *, earlier, needed)
			if (earlier->owner == offer->owner && earlier->library)
				g_ptr_array_extend_and_steal(gained,
				                             graph_passed_on(search->project, earlier->library));
		FOR_EACH (const Missing *, header, search->inquiry->missing)
			if (g_hash_table_contains(offer->covers, header) &&
			    !is_found(search, offer->owner, gained, header))
				array_add_once(needed, offer);
	}
	return needed;
}

static void conclude(const Search *search, const Offer *offer)
{
	Report *report = search->inquiry->report;
	inquiry_conclude(
		search->inquiry, REASON_MISSING_DEPENDENCY,
		report_format(report, "%s includes %s but does not %s %s", offer->owner->name,
	                  search->header->name, offer->passed_on ? "pass on" : "link", offer->item),
		report_format(
			report, "Linking %s also brings its include folders.%s", offer->item,
			offer->passed_on ? " The #include is in a header, so the link has to be public." : ""));
}

static void propose_plan(const Search *search, const GPtrArray *plan)
{
	Inquiry *inquiry = search->inquiry;
	g_autoptr(GPtrArray) offers = needed_offers(search, plan), requests = link_requests_new();
	const Offer *cure = NULL;
	FOR_EACH (const Offer *, offer, offers) {
		link_requests_add(requests, offer->owner, offer->item, offer->package, offer->passed_on);
		if (!cure && g_hash_table_contains(offer->covers, search->header))
			cure = offer;
	}
	Candidate *candidate =
		cure ? link_editor_write(search->editor, inquiry->report, requests, NULL) : NULL;
	if (!candidate || !inquiry_take_candidate(inquiry, candidate))
		return;
	FOR_EACH (const Offer *, offer, offers)
		report_add_line(inquiry->report, candidate->fix->evidence,
		                "%s brings the include folder that has %s", offer->item,
		                offer_first_covered(inquiry, offer)->name);
	conclude(search, cure);
}

static void propose_links(Search *search, const GPtrArray *users, Need need)
{
	find_missing(search, users);
	g_autoptr(Planner) planner = planner_new(search->inquiry, need);
	const GPtrArray *plans = planner_plans(planner);
	for (guint i = 0; i < MIN(plans->len, MAX_CANDIDATES); i++)
		propose_plan(search, plans->pdata[i]);
}

static bool write_as_public(GArray *splices, const Written *written, const Item *folder)
{
	const CmakeArgument *arguments = written->command->arguments;
	ArgumentList list;
	if (!cmake_list_after(written->file, written->command, "PRIVATE", &list))
		return false;
	unsigned at = list.first;
	while (at < list.end && list.end > list.first + 1 &&
	       !g_str_equal(path_name(arguments[at].text), path_name(folder->value)))
		at++;
	if (at == list.end) {
		cmake_replace_argument(splices, written->file, &arguments[list.first - 1], "PUBLIC");
	} else if (!link_edit_unscope(splices, written, at)) {
		g_autoptr(GPtrArray) items = g_ptr_array_new();
		g_ptr_array_add(items, (char *)arguments[at].text);
		if (cmake_list_after(written->file, written->command, "PUBLIC", &list))
			cmake_add_items(splices, &list, items);
		else
			cmake_add_keyword(splices, written->file, written->command, "PUBLIC", items);
	}
	return true;
}

/* The library is linked, but keeps the folder to itself. */
static void propose_public_folder(const Search *search, const Target *library, const Item *folder)
{
	Inquiry *inquiry = search->inquiry;
	g_autoptr(Scripts) scripts = scripts_open(inquiry->bench->tree);
	Written written;
	if (!spots_own_frame(scripts, folder->call, library, &written) ||
	    !g_str_equal(written.command->name, "target_include_directories"))
		return;
	g_autoptr(GArray) splices = splices_new();
	if (!write_as_public(splices, &written, folder))
		return;
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	Candidate *candidate = inquiry_add_candidate(
		inquiry, edited, "make the include folder of %s public", library->name);
	candidate->fix->site = inquiry_site(inquiry, written.path, written.command->line);
	candidate_touch(candidate, library);
	inquiry_conclude(inquiry, REASON_MISSING_DEPENDENCY,
	                 report_format(inquiry->report, "%s keeps the folder of %s to itself",
	                               library->name, search->header->name),
	                 "A PRIVATE include folder does not reach the targets that link the library.");
}

/* A library that offers include folders keeps the headers outside them to itself. */
static bool is_private_header(const Target *library, const char *header)
{
	bool offers_any = false;
	FOR_EACH (const Item *, folder, library->includes) {
		if (folder->scope == SCOPE_PRIVATE)
			continue;
		if (path_below(folder->value, header))
			return false;
		offers_any = offers_any || folder->scope != SCOPE_PLAIN;
	}
	return offers_any;
}

/* The libraries, of the failed targets and those that they declare, whose header has the #include.
 */
static GPtrArray *find_includers_owners(const Search *search)
{
	GPtrArray *found = g_ptr_array_new();
	if (!search->includer || !source_is_header(search->includer))
		return found;
	const GPtrArray *owners = headers_owners(search->inquiry->headers, search->includer);
	FOR_EACH (Target *, failed, search->inquiry->failed) {
		g_autoptr(GPtrArray) declared = graph_declared(search->project, failed);
		g_ptr_array_insert(declared, 0, failed);
		FOR_EACH (const Target *, library, declared) {
			if (!array_has(owners, library))
				continue;
			if (library != failed || !is_private_header(library, search->includer))
				array_add_once(found, library);
			break;
		}
	}
	return found;
}

void fix_header(Inquiry *inquiry)
{
	if (!inquiry->cause->subject || !inquiry->failed->len)
		return;
	g_autoptr(LinkEditor) editor = link_editor_new(inquiry->bench);
	Search search = { inquiry, inquiry->bench->project,
		              inquiry_find_file(inquiry, inquiry->cause->file), NULL, editor };
	g_autoptr(GPtrArray) owners = find_includers_owners(&search);
	const Target *user = (owners->len ? owners : inquiry->failed)->pdata[0];
	if (owners->len)
		propose_links(&search, owners, NEED_HEADERS_FOR_USERS);
	/* Beside a header's own library this is not as clean, but it works too. */
	if (!owners->len || !array_has(inquiry->failed, user))
		propose_links(&search, inquiry->failed, NEED_HEADERS);
	g_autoptr(GPtrArray) declared = graph_declared(search.project, user);
	FOR_EACH (const Target *, library, declared) {
		const Item *folder = folder_with(&search, library, search.header->name, true);
		if (folder && !inquiry->candidates->len)
			propose_public_folder(&search, library, folder);
	}
}
