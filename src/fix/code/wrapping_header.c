/* A header of the project may bring a name and change the meaning of another:
 *
 *     #include <errno.h>
 *     #define strerror message_for
 *
 * A file that lacks it fails only on `errno`. With <errno.h> it would build, and call the wrong
 * strerror. So that header is the patch if git shows that the file has lost it, or if the target's
 * other users of `strerror` all have it. If nothing tells, there are two readings. */
#include "fix/code/wrapping_header.h"

#include "base/files.h"
#include "fix/code/include_wants.h"
#include "fix/code/readings.h"
#include "fix/locate/code_uses.h"
#include "fix/locate/users.h"
#include "symbols/standard.h"

#define STEERS_SYSTEM_HEADERS "^(_\\w+_(SOURCE|BITS)|NDEBUG)$"

typedef struct {
	Repair *repair;
	const NameUse *use;
	const CodeFile *file;
	const char *header;
	bool is_standard;
} Need;

static const SourceUnit *unit_of(const Repair *repair, const char *path)
{
	return source_units_get(repair->context->units, path);
}

static bool is_template(const char *path)
{
	return g_str_has_suffix(path, ".in") || g_str_has_suffix(path, ".cmake");
}

/* Whether the file at `path` sees the macro. A template such as config.h.in has other ways to
 * define one, so there any mention counts. */
static bool sets_macro(const Repair *repair, const char *path, const char *name)
{
	const SourceUnit *unit = unit_of(repair, path);
	if (g_hash_table_contains(unit->macros, name))
		return true;

	FOR_EACH (const char *, file, unit->files)
		if (g_ascii_isupper(*name) && is_template(file) &&
		    file_has_word(repair->context->view->tree, file, name))
			return true;
	return false;
}

static bool brings_name(const Need *need, const char *wrapper)
{
	if (!need->is_standard)
		return unit_has_file(unit_of(need->repair, wrapper), need->header);

	g_autofree char *twin = *need->use->qualifier ? NULL : standard_header_twin(need->header);
	return include_is_in_unit(need->repair, wrapper, need->header) ||
	       (twin && include_is_in_unit(need->repair, wrapper, twin));
}

/* The tree's header that the directive includes; NULL for any other token. */
static const char *included_path(const Repair *repair, const CodeFile *file, const Token *token)
{
	g_autofree char *spelled = code_included(token);
	g_autofree char *name = spelled ? include_name(spelled) : NULL;
	return name ? source_units_resolve(repair->context->units, file->path, name) : NULL;
}

/* The file's #include of what `directive`, from an earlier text, includes; or NULL. */
static const Token *find_same_include(const CodeFile *file, const Token *directive)
{
	g_autofree char *wanted = code_included(directive);
	FOR_TOKENS (token, file->tokens, file->end) {
		g_autofree char *spelled = wanted ? code_included(token) : NULL;
		if (spelled && g_str_equal(spelled, wanted))
			return token;
	}
	return NULL;
}

static bool is_lost(const CodeFile *file, const Token *old_token)
{
	g_autofree char *spelled = code_included(old_token);
	return spelled && !find_same_include(file, old_token);
}

bool include_was_lost(Repair *repair, const CodeFile *file, const Token *word)
{
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(repair, file)) {
		if (!code_has_word(old->file, word->start, word->length))
			break;
		FOR_TOKENS (token, old->file->tokens, old->file->end)
			if (is_lost(file, token))
				return true;
	}
	return false;
}

/* A new array of the file's words that compile without the project's macros: the standard's names,
 * and those that an #if asks for. */
static GPtrArray *find_open_words(const Repair *repair, const CodeFile *file)
{
	GPtrArray *words = g_ptr_array_new();
	FOR_TOKENS (token, file->tokens, file->end) {
		const char *directive = directive_word(token);
		bool is_test = g_str_has_prefix(directive, "if") || g_str_has_prefix(directive, "elif");
		if (!is_test && (token->kind != TOKEN_WORD || code_is_member_access(token)))
			continue;

		g_autoptr(GArray) parts =
			tokens_between(token->start + is_test, token->start + token->length);
		for (guint at = is_test; at < parts->len; at++) {
			const Token *part = &g_array_index(parts, Token, at);
			g_autofree char *word = token_text(part);
			if (part->kind == TOKEN_WORD && (is_test || standard_names_find(word)->len) &&
			    !strings_have(words, word) && !sets_macro(repair, file->path, word))
				g_ptr_array_add(words, (char *)report_keep(repair->context->report, word));
		}
	}
	return words;
}

static void include_wrapper(const Need *need, const char *wrapper, const char *spelled,
                            const char *place)
{
	const NameUse *use = need->use;
	WantedInclude *wanted =
		include_want(need->repair, need->file, use->token ? use->token : use->error->at, spelled,
	                 wrapper, HEADER_EVERYWHERE);
	wanted->place = place;
	repair_conclude(need->repair, REASON_MISSING_INCLUDE,
	                "Include the project's header. The one that declares the name would compile "
	                "too, but the file may then mean something else.",
	                "%s uses `%s` but does not include %s", need->file->path, use->name, wrapper);
}

/* What git shows */

/* A macro that the file would see through `wrapper` only, and that changes its meaning; or NULL. */
static const char *find_lost_macro(const Need *need, const char *wrapper)
{
	GHashTable *macros = unit_of(need->repair, wrapper)->macros;
	g_autoptr(GPtrArray) words = find_open_words(need->repair, need->file);
	FOR_EACH (const char *, word, words)
		if (sets_macro(need->repair, wrapper, word))
			return word;

	const char *first = NULL;
	GHashTableIter each;
	g_hash_table_iter_init(&each, macros);
	for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
		if ((*(char *)name == '_' || *(char *)name == 'N') &&
		    g_regex_match_simple(STEERS_SYSTEM_HEADERS, name, G_REGEX_RAW, 0) &&
		    !g_hash_table_contains(unit_of(need->repair, need->file->path)->macros, name) &&
		    (!first || strcmp(name, first) < 0))
			first = name;
	return first;
}

/* An #include that went because the file needs nothing of the header's own should stay away. An
 * operator or a specialisation is used without its name, so it always counts as needed. */
static bool was_needless(const CodeFile *file, const CodeFile *header)
{
	FOR_EACH (const Entity *, entity, header->outline->entities)
		if (!entity->owner && (entity->arguments || g_str_has_prefix(entity->leaf, "operator")))
			return false;
	return header->outline->entities->len && !code_uses_header(file, header);
}

/* Where it was, since the order may matter. NULL if its neighbours do not show that. */
static const char *find_old_place(const CodeFile *file, const CodeFile *old, const Token *lost)
{
	const Token *above = find_same_include(file, lost - 1);
	const Token *below = find_same_include(file, lost + 1);
	if (above && (!below || code_line(old, lost - 1) + 1 == code_line(old, lost)))
		return code_next_line(file->outline, above->start + above->length);
	if (!below && lost == old->tokens)
		below = file->tokens;
	if (below)
		return code_start_of_lines(file->outline, below->start);
	if (lost - 1 == old->guard && file->guard)
		return code_next_line(file->outline, file->guard->start);
	return NULL;
}

/* Returns whether the header is included again, and brings the name. */
static bool restore(const Need *need, const EarlierFile *old, const Token *lost)
{
	Repair *repair = need->repair;
	const char *path = included_path(repair, need->file, lost);
	const CodeFile *header = path ? repair_file(repair, path) : NULL;
	if (!header || g_str_equal(path, need->header) ||
	    unit_has_file(unit_of(repair, need->file->path), path) ||
	    unit_has_file(unit_of(repair, path), need->file->path) ||
	    include_is_barred(repair, need->file, path))
		return false;

	const char *macro = find_lost_macro(need, path);

	/* The file may have the #include already, under an #if that the lost settings turn on. */
	bool has_name = brings_name(need, path) || (macro && brings_name(need, need->file->path));
	if (!macro && (!has_name || was_needless(need->file, header)))
		return false;

	/* One that stood under an #if can only go back into that. */
	const char *place = find_old_place(need->file, old->file, lost);
	if (!place && code_branch(old->file, lost))
		return false;
	if (!is_template(path) && include_reach(repair, need->file, path, NULL) < REACH_BY_DOTS)
		return false;

	g_autofree char *spelled = code_included(lost);
	include_wrapper(need, path, spelled, place);
	repair_explain(repair, "%s removed %s from %s", old->change, spelled, need->file->path);
	if (macro)
		repair_explain(repair, "without it the file would not see its definition of `%s`", macro);
	return has_name;
}

static bool restore_lost_includes(const Need *need)
{
	const char *name = need->use->name;
	bool has_name = false;
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(need->repair, need->file)) {
		if (has_name || !code_has_word(old->file, name, strlen(name)))
			break;
		FOR_TOKENS (token, old->file->tokens, old->file->end)
			if (is_lost(need->file, token))
				has_name |= restore(need, old, token);
	}
	return has_name;
}

/* What the other files show */

/* Whether any file that includes the header gets the macro. "#ifndef HAVE_STRDUP" is for systems
 * that lack something, but "#ifndef MESSAGES_IMPL" only leaves out one source. */
static bool is_for_all(const Declaration *macro, const char *name)
{
	for (const Branch *branch = code_branch(macro->file, macro->token); branch;
	     branch = branch->outer)
		if (!g_regex_match_simple("^!defined\\((?!_|\\w*HA(VE|S)_|WIN32)", branch->condition,
		                          G_REGEX_RAW, 0) ||
		    tokens_have_word(branch->condition, strchr(branch->condition, '\0'), name))
			return false;
	return true;
}

/* A new array of the paths of the headers that define the macro, and that the file could include.
 */
static GPtrArray *find_definers(Repair *repair, const CodeFile *file, const char *name)
{
	GPtrArray *paths = g_ptr_array_new();
	g_autoptr(GPtrArray) declarations = declarations_find(repair, name);
	FOR_EACH (const Declaration *, one, declarations) {
		const char *path = one->file->path;
		if (one->kind == DECLARES_MACRO && source_is_header(path) && is_for_all(one, name) &&
		    !path_is_vendored(path) && !unit_has_file(unit_of(repair, file->path), path) &&
		    !unit_has_file(unit_of(repair, path), file->path) &&
		    include_reach(repair, file, path, NULL) == REACH_AS_IT_IS &&
		    !include_is_barred(repair, file, path))
			strings_add_once(paths, path);
	}
	return paths;
}

/* How many of the target's other sources have the word with the header, and how many without. */
static void count_users(const Need *need, const char *word, const char *header, guint *with,
                        guint *without)
{
	Repair *repair = need->repair;
	g_autoptr(GPtrArray) paths = repair->user ? code_files_of(repair->user) : g_ptr_array_new();
	FOR_EACH (const char *, path, paths) {
		if (source_is_header(path) || g_str_equal(path, need->file->path) ||
		    !file_has_word(repair->context->view->tree, path, word))
			continue;

		if (unit_has_file(unit_of(repair, path), header))
			++*with;
		else
			++*without;
	}
}

static bool has_done_without(const Need *need, const char *word)
{
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(need->repair, need->file))
		if (code_has_word(old->file, word, strlen(word)))
			return true;
	return false;
}

static WrapperChoice weigh(const Need *need, const char *word, const char *wrapper)
{
	guint with = 0, without = 0;
	count_users(need, word, wrapper, &with, &without);
	if (with && !without) {
		g_autofree char *spelled = NULL;
		include_reach(need->repair, need->file, wrapper, &spelled);
		include_wrapper(need, wrapper, spelled, NULL);
		repair_explain(need->repair,
		               "%s brings `%s` and defines `%s`, whose other users all include it", wrapper,
		               need->use->name, word);
		return WRAPPER_INCLUDED;
	}

	/* An #if may well ask for a macro that only some files are to have. */
	if (without > with || !standard_names_find(word)->len)
		return WRAPPER_NONE;

	repair_veto(need->repair,
	            "`%s` may be meant to come from %s or from %s, which also redefines `%s`",
	            need->use->name, need->header, wrapper, word);
	return WRAPPER_IN_DOUBT;
}

WrapperChoice wrapper_choose(Repair *repair, const NameUse *use, const char *header,
                             bool is_standard)
{
	Need need = { repair, use, use->error->file, header, is_standard };
	if (restore_lost_includes(&need))
		return WRAPPER_INCLUDED;

	/* No macro can stand for "std::vector", and the search would index the whole tree. */
	if (is_standard && *use->qualifier)
		return WRAPPER_NONE;

	g_autoptr(GPtrArray) words = find_open_words(repair, need.file);
	FOR_EACH (const char *, word, words) {
		g_autoptr(GPtrArray) definers = find_definers(repair, need.file, word);
		FOR_EACH (const char *, wrapper, definers) {
			if (unit_has_file(unit_of(repair, header), wrapper) || !brings_name(&need, wrapper) ||
			    has_done_without(&need, word))
				continue;

			WrapperChoice choice = weigh(&need, word, wrapper);
			if (choice != WRAPPER_NONE)
				return choice;
		}
	}
	return WRAPPER_NONE;
}

static bool always_includes(const Repair *repair, const CodeFile *file, const char *header)
{
	FOR_TOKENS (token, file->tokens, file->end)
		if (!code_branch(file, token) && g_strcmp0(included_path(repair, file, token), header) == 0)
			return true;
	return false;
}

/* A sample, or the settings of another platform, is in no file of this build for certain. */
static bool is_in_use(Repair *repair, const char *header)
{

	FOR_EACH (const Target *, target, repair->context->in_link) {
		g_autoptr(GPtrArray) paths = code_files_of(target);
		FOR_EACH (const char *, path, paths)
			if (file_has_word(repair->context->view->tree, path, path_name(header)) &&
			    always_includes(repair, repair_file(repair, path), header))
				return true;
	}
	return false;
}

static const char *find_lost_definer(Repair *repair, const CodeFile *file, const char *macro)
{
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(repair, file)) {
		FOR_TOKENS (token, old->file->tokens, old->file->end) {
			const char *path = is_lost(file, token) ? included_path(repair, file, token) : NULL;
			if (path && sets_macro(repair, path, macro))
				return path;
		}
	}
	return NULL;
}

const char *header_with_unseen_setting(Repair *repair, const CodeFile *file, const char *condition)
{
	g_autoptr(GArray) tokens = tokens_between(condition, strchr(condition, '\0'));
	for (guint at = 0; at < tokens->len && *condition != '!'; at++) {
		g_autofree char *macro = token_text(&g_array_index(tokens, Token, at));
		if (sets_macro(repair, file->path, macro))
			continue;

		const char *lost = find_lost_definer(repair, file, macro);
		if (lost)
			return lost;

		g_autoptr(GPtrArray) definers = find_definers(repair, file, macro);
		FOR_EACH (const char *, header, definers)
			if (is_in_use(repair, header))
				return header;
	}
	return NULL;
}
