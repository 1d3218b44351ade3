/* A list of exports is the library's promise to its users, so a symbol joins it only as its
 * neighbours did: it is declared beside listed ones, and nothing in the list speaks against it. */
#include "fix/fixers/export_lists.h"

#include "base/files.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/code_uses.h"
#include "fix/locate/users.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/export_list.h"

#define NAMES_LIST "(?:version-script[=,; \n]+(?:-Wl,|-Xlinker[; \n])?|[-/]DEF:)\"?([^\";,\\s>]+)"
#define INTERNAL_WORD "(?i)(^|[/_.:-])(internals?|private|priv|details?|impl)($|[/_.:-])"
#define MAX_NEIGHBOUR_HEADERS 100

typedef struct {
	FixContext *context;
	const Target *library;
	const Missing *symbol;
	const SourceMatch *declaration;
	const Outline *outline; /* of the list, for its text */
	const ExportList *list;
	const char *readable;
	const char *linked; /* NULL for a C++ symbol whose mangled name nothing shows */
} Question;

static bool sounds_internal(const char *text)
{
	return g_regex_match_simple(INTERNAL_WORD, text, G_REGEX_RAW, 0);
}

const char *export_why_internal(const FixContext *context, const SourceMatch *declaration)
{
	if (!source_is_header(declaration->file))
		return "no header of the library declares it";

	/* The folders above the project say nothing about it. */
	const char *path = path_below(context->view->project->source_folder, declaration->file);
	if (sounds_internal(path ? path : declaration->file))
		return report_format(context->report, "it is declared in %s", declaration->file);

	g_autofree char *name = entity_qualified_name(declaration->entity);
	if (sounds_internal(name) || *name == '_')
		return "its name says so";
	return NULL;
}

/* The list itself, or the template that the build copies it from. */
static const char *find_in_tree(const FixContext *context, const Target *library, const char *path)
{
	g_autofree char *template = g_strconcat(path_name(path), ".in", NULL);
	g_autofree char *beside = g_build_filename(library->folder, template, NULL);
	const char *file = context_find_file(context, path);
	if (!file && tree_has_file(context->view->tree, beside))
		file = report_keep(context->report, beside);
	return file;
}

static const char *find_list(const FixContext *context, const Target *library)
{
	FOR_EACH (const Item *, source, library->sources)
		if (facts_on_windows(context) && !g_ascii_strcasecmp(path_extension(source->value), ".def"))
			return find_in_tree(context, library, source->value);

	g_autoptr(GString) flags = g_string_new(NULL);
	const char *const properties[] = { PROPERTY_LINK_LINE, "LINK_OPTIONS", "LINK_FLAGS",
		                               "SHARED_LINKER_FLAGS" };
	for (size_t row = 0; row < G_N_ELEMENTS(properties); row++)
		if (target_property(library, properties[row]))
			g_string_append_printf(flags, "%s;", target_property(library, properties[row]));
	FOR_EACH (const Item *, link, library->links)
		g_string_append_printf(flags, "%s;", link->value);

	g_autoptr(GRegex) pattern = g_regex_new(NAMES_LIST, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(pattern, flags->str, 0, &match))
		return NULL;

	g_autofree char *path = g_match_info_fetch(match, 1);
	return find_in_tree(context, library, path);
}

static const char *find_linked_name(FixContext *context, const Target *library,
                                    const Missing *symbol, const SourceMatch *declaration)
{
	if (symbol->mangled && (*symbol->mangled == '?' || g_str_has_prefix(symbol->mangled, "_Z")))
		return symbol->mangled;
	if (!symbol->parsed->parameters && !*symbol->parsed->scope && !symbol->parsed->of_class)
		return declaration->entity->leaf;

	Binary *binary = context_binary(context, library);
	const BinarySymbol *built = binary ? binary_find_definition(binary, symbol->name) : NULL;
	if (built)
		return report_keep(context->report, built->name);

	/* A DLL does not show what it hides, but the object that wants the symbol has its name. */
	FOR_EACH (const Target *, user, symbol->users) {
		FOR_EACH (const char *, path, user->objects) {
			Binary *object = context_open_binary(context, path);
			const BinarySymbol *use = object ? binary_find_use(object, symbol->name) : NULL;
			if (use)
				return report_keep(context->report, use->name);
		}
	}
	return NULL;
}

static bool is_mangled(const ExportEntry *entry)
{
	return !entry->is_cxx && (*entry->pattern == '?' || g_str_has_prefix(entry->pattern, "_Z"));
}

static bool is_wild(const ExportEntry *entry)
{
	return !entry->is_quoted && strchr(entry->pattern, '*');
}

/* Whether the list hides all that it does not name. */
static bool is_closed(const ExportList *list)
{
	FOR_EACH (const ExportEntry *, entry, list->entries)
		if (entry->is_local && g_str_equal(entry->pattern, "*"))
			return true;
	return list->is_def;
}

static const ExportEntry *find_entry(const Question *question, bool is_local)
{
	FOR_EACH (const ExportEntry *, entry, question->list->entries)
		if (entry->is_local == is_local && (!is_local || !g_str_equal(entry->pattern, "*")) &&
		    export_entry_matches(entry, question->readable, question->linked))
			return entry;
	return NULL;
}

/* Without its mangled name, a pattern such as _ZN3net* may or may not export a symbol. */
static bool is_in_doubt(const Question *question)
{
	FOR_EACH (const ExportEntry *, entry, question->list->entries)
		if (!question->linked && !entry->is_cxx && !entry->is_local &&
		    (is_mangled(entry)
		         ? is_wild(entry) || strstr(entry->pattern, question->symbol->parsed->leaf)
		         : *entry->pattern == '*'))
			return true;
	return false;
}

/* A name that the file has, though in no entry, stands in a comment. */
static bool is_commented_out(const Question *question, const char *file)
{
	const char *name = question->declaration->entity->leaf;
	FOR_EACH (const ExportEntry *, entry, question->list->entries)
		if (strstr(entry->pattern, name) && (entry->is_cxx || is_mangled(entry)))
			return false;
	return file_has_word(question->context->view->tree, file, name);
}

/* Whether the entry is for that declaration, by its name if not by a wildcard. */
static bool lists_entity(const ExportEntry *entry, const Entity *entity)
{
	if (entry->is_local || entity->kind > ENTITY_DATA)
		return false;
	if (is_mangled(entry))
		return strstr(entry->pattern, entity->leaf);

	g_autofree char *name = entity_qualified_name(entity);
	g_autofree char *call = g_strconcat(name, "(", NULL);
	return export_entry_matches(entry, name, entity->leaf) ||
	       g_str_has_prefix(entry->pattern, call);
}

static bool declares_listed(const Question *question, const char *header)
{
	const Outline *outline = source_index_outline(question->context->sources, header);
	for (guint at = 0; outline && at < outline->entities->len; at++)
		FOR_EACH (const ExportEntry *, entry, question->list->entries)
			if (lists_entity(entry, outline->entities->pdata[at]))
				return true;
	return false;
}

/* A new header counts if it lies among listed ones, in a folder that has no sources. */
static bool is_in_public_header(const Question *question)
{
	const char *header = question->declaration->file;
	if (declares_listed(question, header))
		return true;

	g_autofree char *folder = path_folder(header);
	g_autoptr(GPtrArray) sources = context_compiled_in(question->context, folder);
	FOR_EACH (const char *, source, sources)
		if (!source_is_header(source))
			return false;

	guint searched = 0;
	FOR_EACH (const char *, path, tree_files(question->context->view->tree))
		if (path_below(folder, path) == path_name(path) && source_is_header(path) &&
		    searched++ < MAX_NEIGHBOUR_HEADERS && declares_listed(question, path))
			return true;
	return false;
}

static const char *why_refused(const Question *question, const char *file)
{
	FixContext *context = question->context;
	const ExportEntry *hiding = find_entry(question, true);
	if (hiding)
		return report_format(context->report, "%s:%u makes it local", file,
		                     outline_line(question->outline, hiding->start));
	if (is_commented_out(question, file))
		return report_format(context->report, "a comment in %s names it", file);

	const char *why = export_why_internal(context, question->declaration);
	if (why)
		return report_format(context->report, "it is internal: %s", why);
	if (!is_in_public_header(question))
		return report_format(context->report, "%s lists nothing that %s declares", file,
		                     question->declaration->file);
	return NULL;
}

/* The entries whose form the symbol can take, in the newest version that has any: an older one was
 * released without the symbol. */
static GPtrArray *find_neighbours(const Question *question)
{
	bool is_c =
		question->linked && g_str_equal(question->linked, question->declaration->entity->leaf);
	GPtrArray *neighbours = g_ptr_array_new();
	guint newest = 0;
	FOR_EACH (ExportEntry *, entry, question->list->entries) {
		const char *version = question->list->versions->pdata[entry->node];
		if (entry->is_local || sounds_internal(version) || strstr(version, "EXPERIMENTAL"))
			continue;

		if (entry->node > newest)
			g_ptr_array_set_size(neighbours, 0);
		newest = entry->node;
		if (entry->is_cxx ? !is_c : question->linked != NULL)
			g_ptr_array_add(neighbours, entry);
	}
	return neighbours;
}

static bool has_longer_name(const Outline *outline, const char *name)
{
	for (guint at = 0; outline && at < outline->entities->len; at++) {
		const Entity *entity = outline->entities->pdata[at];
		if (!entity->local && g_str_has_prefix(entity->leaf, name) &&
		    !g_str_equal(entity->leaf, name))
			return true;
	}
	return false;
}

/* Whether `name*` would also export something else of the header or of the library's sources. */
static bool starts_another_name(const Question *question)
{
	const char *name = question->declaration->entity->leaf;
	g_autoptr(GPtrArray) files = code_files_of(question->library);
	FOR_EACH (const SourceMatch *, match, question->symbol->matches)
		strings_add_once(files, match->file);

	FOR_EACH (const char *, file, files)
		if (has_longer_name(source_index_outline(question->context->sources, file), name))
			return true;
	return false;
}

static char *write_pattern(const Question *question, const ExportEntry *like)
{
	const SymbolName *parsed = question->symbol->parsed;
	if (!like->is_cxx)
		return g_strdup(question->linked);
	if (is_wild(like) && !parsed->of_class && !parsed->arguments &&
	    !g_str_has_prefix(parsed->leaf, "operator") && *parsed->leaf != '~' &&
	    !starts_another_name(question))
		return g_strconcat(parsed->qualified, "*", NULL);
	return g_strdup_printf("\"%s\"", question->readable);
}

/* The neighbour that the new line follows, or NULL for before them all. */
static const ExportEntry *find_predecessor(const GPtrArray *neighbours, const char *pattern)
{
	const ExportEntry *last = neighbours->pdata[neighbours->len - 1];
	const ExportEntry *before = NULL, *previous = NULL;
	FOR_EACH (const ExportEntry *, entry, neighbours) {
		if (entry->ordinal || entry->is_cxx != last->is_cxx ||
		    (previous && strcmp(previous->pattern, entry->pattern) > 0))
			return last;
		if (strcmp(entry->pattern, pattern + (*pattern == '"')) < 0)
			before = entry;
		previous = entry;
	}
	return neighbours->len > 1 ? before : last;
}

static const char *line_start(const Outline *outline, const char *place)
{
	while (place > outline->text && place[-1] != '\n')
		place--;
	return place;
}

static void write_entry(const Question *question, Listing *listing)
{
	g_autoptr(GPtrArray) neighbours = find_neighbours(question);
	if (!neighbours->len)
		return;

	const ExportList *list = question->list;
	const ExportEntry *last = neighbours->pdata[neighbours->len - 1];
	g_autofree char *pattern = write_pattern(question, last);
	const ExportEntry *before = find_predecessor(neighbours, pattern);
	const ExportEntry *anchor = before ? before : neighbours->pdata[0];
	listing->version = report_keep(question->context->report, list->versions->pdata[last->node]);

	/* Programs may have been linked by ordinal, so each keeps its own. */
	g_autoptr(GString) entry = g_string_new(pattern);
	guint highest = 0;
	FOR_EACH (const ExportEntry *, other, list->entries)
		highest = MAX(highest, other->ordinal);
	if (last->ordinal)
		g_string_append_printf(entry, " @%u", highest + 1);
	if (!list->is_def)
		g_string_append_c(entry, ';');

	Report *report = question->context->report;
	const char *line = line_start(question->outline, anchor->start);
	int indent = (int)strspn(line, " \t");
	const char *rest = anchor->end + strspn(anchor->end, " \t;");
	bool has_own_line = line + indent == anchor->start && *anchor->end != '\0' &&
	                    strchr("\r\n#/", *rest) && memchr(anchor->end, ';', rest - anchor->end);
	if (list->is_def && !before && line + indent != anchor->start)
		before = anchor;

	if (has_own_line || list->is_def) {
		listing->place = before ? code_next_line(question->outline, anchor->end) : line;
		listing->text = report_format(report, "%.*s%s\n", indent, line, entry->str);
	} else if (before && *anchor->end == ';') {
		listing->place = anchor->end + 1;
		listing->text = report_format(report, " %s", entry->str);
	} else {
		listing->place = anchor->start;
		listing->text = report_format(report, "%s ", entry->str);
	}
}

Listing listing_find(FixContext *context, const Target *library, const Missing *symbol,
                     const SourceMatch *declaration)
{
	Listing listing = { .file = find_list(context, library) };
	const Outline *outline =
		listing.file ? source_index_outline(context->sources, listing.file) : NULL;
	if (!outline)
		return (Listing){ 0 };

	g_autoptr(ExportList) list = export_list_read(outline->text, facts_on_windows(context));
	const char *linked = find_linked_name(context, library, symbol, declaration);
	g_autofree char *readable = demangle(linked ? linked : symbol->name);
	Question question = { context, library, symbol, declaration, outline, list, readable, linked };

	/* A name wins over a wildcard, on whichever side it stands. */
	const ExportEntry *exporting = find_entry(&question, false);
	const ExportEntry *hiding = find_entry(&question, true);
	if (exporting && (!hiding || !is_wild(exporting))) {
		listing.kind = LISTING_HAS;
		return listing;
	}
	if (!list->entries->len || (!hiding && (!is_closed(list) || is_in_doubt(&question))))
		return listing;

	listing.why = why_refused(&question, listing.file);
	listing.kind = listing.why ? LISTING_REFUSES : LISTING_LACKS;

	/* A DLL's data also needs dllimport on its declaration. */
	if (!listing.why && !(list->is_def && declaration->entity->kind != ENTITY_FUNCTION))
		write_entry(&question, &listing);
	return listing;
}

void listing_add(FixContext *context, const Target *library, const Listing *listing, CodeEdit *edit,
                 GPtrArray *evidence)
{
	Report *report = context->report;
	const Outline *outline = source_index_outline(context->sources, listing->file);
	code_edit_insert(edit, listing->file, outline, listing->place, listing->text);

	report_add_line(report, evidence, "%s lists its neighbours by name", listing->file);
	if (*listing->version)
		report_add_line(
			report, evidence,
			"it joins %s, the newest version; if that has been released, start a new one",
			listing->version);

	const char *depends = target_property(library, "LINK_DEPENDS");
	if (!facts_on_windows(context) && !(depends && strstr(depends, path_name(listing->file))))
		report_add_line(report, evidence,
		                "%s is not in the LINK_DEPENDS of %s, so delete a library that is built "
		                "already to have it linked again",
		                listing->file, library->name);
}
