/* The rest of a rename. A compiler's "did you mean" is no evidence of one, since it offers LockDoor
 * for UnlockDoor. Either git shows the rename, or one declared name has the same words. */
#include "fix/code/cures.h"
#include "fix/code/other_meaning.h"
#include "fix/locate/renames.h"
#include "fix/locate/stale_names.h"
#include "fix/locate/users.h"
#include "symbols/source_match.h"

#define MAX_NAMES_TRACED 10

typedef struct {
	const char *name;
	bool may_be_local; /* what was renamed is, as far as is known, of the user's own function */
} NewName;

static bool is_called(const Token *token)
{
	return token_mark(token + 1) == '(';
}

static bool is_used_alike(const Token *token, const Token *use)
{
	return tokens_equal(token, use) && is_called(token) == is_called(use) &&
	       code_is_member_access(token) == code_is_member_access(use);
}

/* A parameter or local variable that has the new name already would take the use for itself. */
static void rename_use(Repair *repair, const CodeFile *file, const Token *use, NewName to)
{
	repair_replace(repair, file, use, to.name);

	const Entity *function = code_is_bare_name(use) ? code_function(file, use) : NULL;
	if (to.may_be_local || !function || !function->parameters)
		return;

	FOR_TOKENS (token, code_token_at(file, function->parameters), use) {
		const CodeBlock *block = code_block(file, token);
		if (token_is(token, to.name) && lookup_local(file, token) == token &&
		    (!block || block->close > use))
			repair_veto(repair, "at %s:%u, a local `%s` would hide the one that is meant",
			            file->path, code_line(file, use), to.name);
	}
}

/* An #if compiles with a macro's old name too, and then takes the other branch. */
static void rename_in_conditions(Repair *repair, const CodeFile *file, const char *from,
                                 const char *to)
{
	FOR_TOKENS (token, file->tokens, file->end) {
		const char *directive = directive_word(token);
		if (!g_str_has_prefix(directive, "if") && !g_str_has_prefix(directive, "elif"))
			continue;

		g_autoptr(GArray) parts = tokens_between(directive, token->start + token->length);
		for (guint at = 0; at < parts->len; at++)
			if (token_is(&g_array_index(parts, Token, at), from))
				repair_replace(repair, file, &g_array_index(parts, Token, at), to);
	}
}

/* GCC names an undeclared identifier once for each function. */
static void rename_uses(Repair *repair, const CodeError *error, NewName to)
{
	const CodeFile *file = error->file;
	rename_use(repair, file, error->token, to);
	if (code_is_bare_name(error->token))
		FOR_TOKENS (token, error->token, code_end_of_definition(file, error->token))
			if (is_used_alike(token, error->token) && code_is_bare_name(token) &&
			    !lookup_local(file, token))
				rename_use(repair, file, token, to);

	if (code_is_bare_name(error->token))
		rename_in_conditions(repair, file, error->name, to.name);

	repair_summarize(repair, "rename `%s` to `%s`", error->name, to.name);
	repair_conclude(repair, REASON_WRONG_NAME, "Use the new name wherever the old one is left.",
	                "%s still uses `%s`, which is now `%s`", file->path, error->name, to.name);
}

/* Whether the file declares the name, for a thing of its own. */
static bool declares_name(const CodeFile *file, const char *name)
{
	g_autoptr(GPtrArray) declarations = declaration_list_new();
	declarations_add_from(declarations, file, name);
	FOR_EACH (const Declaration *, declaration, declarations)
		if (source_is_header(file->path) || !declaration->entity || declaration->entity->local ||
		    !declaration->entity->defined)
			return true;

	FOR_TOKENS (token, file->tokens, file->end) {
		const CodeBlock *block = token_is(token, name) ? code_block(file, token) : NULL;
		if (block && block->kind == BLOCK_CLASS && token_declares_member(file, block, token))
			return true;
	}
	return false;
}

/* A build stops at its first errors, so other files may have the old name too. That is sure only
 * of a name that is no plain word, and that nothing declares any more. `class` may be NULL. */
static void rename_elsewhere(Repair *repair, const CodeError *error, const char *to,
                             const char *header, const char *class)
{
	const FixContext *context = repair->context;
	const char *name = error->name;
	if (!source_is_header(header) || !strpbrk(name + 1, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return;

	g_autoptr(GPtrArray) users = g_ptr_array_new();
	FOR_EACH (const char *, path, tree_files(context->view->tree)) {
		if (!source_is_code(path) || !file_has_word(context->view->tree, path, name))
			continue;

		const CodeFile *file = repair_file(repair, path);
		if (!file || declares_name(file, name))
			return;
		if (unit_has_file(source_units_get(context->units, path), header) &&
		    (!class || file_has_word(context->view->tree, path, class)))
			g_ptr_array_add(users, (CodeFile *)file);
	}

	/* A name may also be that of a library outside, which the compiler has had no quarrel with. */
	FOR_EACH (const CodeFile *, file, users) {
		if (!class)
			rename_in_conditions(repair, file, name, to);
		FOR_TOKENS (token, file->tokens, file->end) {
			if (!token_is(token, name) ||
			    (file == error->file && code_is_member_access(token) && !code_branch(file, token)))
				continue;
			bool is_local =
				code_is_bare_name(token) && code_body(file, token) && lookup_local(file, token);
			if (!is_local && (class || !code_is_member_access(token)))
				rename_use(repair, file, token, (NewName){ to, false });
		}
	}
}

/* The patch would make the build pass, and hide that a derived class no longer overrides. */
static bool leaves_override_behind(Repair *repair, const char *old, const CodeFile *file,
                                   const Token *member)
{
	const char *why = stale_name_hides_override(repair->context, code_function(file, member), old);
	if (why)
		repair_veto(repair, "%s", why);
	return why;
}

static const Rename *trace(Repair *repair, const CodeError *error)
{
	FixContext *context = repair->context;
	if (!g_hash_table_contains(repair->renames, error->name) &&
	    g_hash_table_size(repair->renames) < MAX_NAMES_TRACED) {
		const SourceUnit *unit = source_units_get(context->units, error->file->path);
		g_hash_table_insert(repair->renames, g_strdup(error->name),
		                    renames_find_name(context->view->tree, error->name, unit->files));
	}
	return g_hash_table_lookup(repair->renames, error->name);
}

static bool is_of_same_function(Repair *repair, const CodeError *error, const Rename *rename)
{
	const CodeFile *file = repair_file(repair, rename->file);
	const Entity *function = code_function(error->file, error->token);
	return file == error->file && function &&
	       function == code_function(file, code_token_on_line(file, rename->line));
}

/* Whether the use would find what was renamed, under its new name. */
static bool reaches(Repair *repair, const CodeError *error, const Rename *rename)
{
	const CodeFile *file = repair_file(repair, rename->file);
	const Token *declared = code_token_on_line(file, rename->line);
	const CodeBlock *body = code_body(file, declared + 1);
	if (code_is_member_access(error->token))
		return !body;
	if (is_of_same_function(repair, error, rename))
		return true;

	g_autoptr(GPtrArray) declarations = declaration_list_new();
	declarations_add_from(declarations, file, rename->to);
	g_autofree char *qualifier = lookup_written_qualifier(error->file, error->token);
	g_autofree char *written = g_strconcat(qualifier, rename->to, NULL);
	FOR_EACH (const Declaration *, declaration, declarations)
		if (lookup_finds(error->file, error->token, written, declaration->qualified))
			return true;
	return *qualifier && !body && !declarations->len;
}

bool cure_by_history(Repair *repair, const CodeError *error, const GArray *members)
{
	const Rename *rename = error->token ? trace(repair, error) : NULL;
	if (!rename)
		return false;

	const Member *member = members_find(members, rename->to);
	bool is_of_other_class = members->len && code_is_member_access(error->token);
	if (!member && (is_of_other_class || !reaches(repair, error, rename)))
		return false;

	const char *why = names_why_no_rename(rename->from, rename->to);
	if (why) {
		repair_veto(repair, "%s put `%s` in place of `%s`, but %s, so each use needs a look",
		            rename->change, rename->to, rename->from, why);
		return false;
	}

	if (member && leaves_override_behind(repair, error->name, member->file, member->token))
		return false;

	rename_uses(repair, error, (NewName){ rename->to, is_of_same_function(repair, error, rename) });
	repair_explain(repair, "%s renamed `%s` to `%s` (%s:%u)", rename->change, rename->from,
	               rename->to, rename->file, rename->line);

	const CodeBlock *class = member ? code_block(member->file, member->token) : NULL;
	g_autofree char *class_name = class ? match_last_part(class->name) : NULL;
	if (repair->at_first_error && (member || !code_is_member_access(error->token)))
		rename_elsewhere(repair, error, rename->to, rename->file, class_name);
	return true;
}

/* A declared name with the same words. */
typedef struct {
	char *name;
	const CodeFile *file; /* NULL if only the compiler has seen it */
	const Token *token;
	bool is_member, has_rival;
} Namesake;

static void namesake_clear(Namesake *found)
{
	g_free(found->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Namesake, namesake_clear)

static void consider(Namesake *found, const CodeError *error, const char *name, Namesake place)
{
	if (g_str_equal(name, error->name) || !names_have_same_words(name, error->name))
		return;

	if (!found->name) {
		*found = place;
		found->name = g_strdup(name);
	} else if (!g_str_equal(found->name, name)) {
		found->has_rival = true;
	}
}

static void consider_visible(Repair *repair, Namesake *found, const CodeError *error)
{
	FixContext *context = repair->context;
	g_autofree char *qualifier = lookup_written_qualifier(error->file, error->token);
	FOR_EACH (const char *, path, source_units_get(context->units, error->file->path)->files) {
		const Outline *outline = source_index_outline(context->sources, path);
		if (!outline)
			continue;

		FOR_EACH (const Entity *, entity, outline->entities) {
			if (entity->owner || *entity->qualifier ||
			    !names_have_same_words(entity->leaf, error->name))
				continue;

			g_autofree char *written = g_strconcat(qualifier, entity->leaf, NULL);
			g_autofree char *qualified = entity_qualified_name(entity);
			const CodeFile *file = repair_file(repair, path);
			if (lookup_finds(error->file, error->token, written, qualified))
				consider(found, error, entity->leaf,
				         (Namesake){ .file = file, .token = code_token_at(file, entity->name) });
		}
	}
}

/* Names of the same words differ in this only by a plural. */
static size_t count_letter_s(const char *name)
{
	size_t count = 0;
	for (; *name; name++)
		count += g_ascii_tolower(*name) == 's';
	return count;
}

static bool takes_arguments(const CodeError *error, const Namesake *found)
{
	int given = code_count_arguments(error->file, error->token + 1);
	FOR_TOKENS (token, found->token, found->file->end)
		if (tokens_equal(token, found->token) && code_call_takes(found->file, token, given))
			return true;
	return false;
}

/* Why the two names may stand for two things; NULL if nothing says so. */
static const char *why_not_one_thing(const CodeError *error, const Namesake *found)
{
	const Token *use = error->token;
	const Entity *function = found->file ? code_function(found->file, found->token) : NULL;
	bool is_function = function && is_called(found->token);
	if (is_function && is_called(use) && !takes_arguments(error, found))
		return "it takes other arguments";
	if (is_function && !is_called(use) && token_mark(use - 1) != '&')
		return "it is a function";

	/* "item" is no old name of "items", and neither is "lamp" of the class "Lamp". */
	bool differs_in_number = count_letter_s(found->name) != count_letter_s(error->name);
	bool is_variable = !is_called(use) && code_is_bare_name(use) && use[1].kind != TOKEN_WORD &&
	                   g_ascii_islower(*error->name);
	if (is_variable && (differs_in_number || g_ascii_isupper(*found->name)))
		return "it may be another thing";
	if (differs_in_number && is_called(use) && code_count_arguments(error->file, use + 1))
		return "an argument may stand for one thing in the one, and for many in the other";

	const Entity *user = code_function(error->file, use);
	if (user && g_str_equal(user->leaf, found->name))
		return "the function would call itself";

	const CodeBlock *body = code_body(error->file, use);
	const Token *end = code_statement_end(use);
	const Token *from = differs_in_number && body ? body->open : code_statement_start(use);
	const Token *to = differs_in_number && body ? body->close : end;
	FOR_TOKENS (token, from, to ? to : use)
		if (token_is(token, found->name) && (differs_in_number || !is_called(use)))
			return "the code there uses both names";
	return NULL;
}

bool cure_by_same_words(Repair *repair, const CodeError *error, const GArray *members)
{
	if (!error->token)
		return false;

	g_auto(Namesake) found = { 0 };
	for (guint at = 0; at < members->len; at++) {
		const Member *member = &g_array_index(members, Member, at);
		g_autofree char *name = token_text(member->token);
		consider(&found, error, name,
		         (Namesake){ .file = member->file, .token = member->token, .is_member = true });
	}
	if (!code_is_member_access(error->token))
		consider_visible(repair, &found, error);

	const char *suggestion = repair_suggestion(repair, error);
	if (suggestion && !strchr(suggestion, ':'))
		consider(&found, error, suggestion, (Namesake){ 0 });
	if (!found.name && suggestion && error->complaint->kind != COMPLAINT_STALE_DEFINITION)
		return repair_refuse(repair,
		                     "the compiler offers `%s`, but nothing shows that `%s` was "
		                     "renamed to it, and it may do something else",
		                     suggestion, error->name);
	if (!found.name || found.has_rival)
		return false;

	const char *why = why_not_one_thing(error, &found);
	if (why)
		return repair_refuse(repair, "`%s` has the same words, but %s", found.name, why);

	Declaration namesake = { is_called(error->token) ? DECLARES_FUNCTION : DECLARES_VALUE,
		                     found.file, found.token, NULL, NULL };
	if (found.file && doubts_namesake(repair, error->file, error->token, &namesake))
		return false;

	if (found.is_member && leaves_override_behind(repair, error->name, found.file, found.token))
		return false;

	g_autoptr(Rename) begun = renames_find_name(repair->context->view->tree, found.name, NULL);
	if (begun && g_str_equal(begun->to, error->name))
		return repair_refuse(repair,
		                     "%s renamed `%s` to `%s` at %s:%u, but a declaration has the old name",
		                     begun->change, begun->from, begun->to, begun->file, begun->line);

	rename_uses(repair, error, (NewName){ found.name, !found.file });
	repair_explain(repair, "`%s` has the same words as `%s`, which nothing there declares",
	               found.name, error->name);

	const CodeBlock *class = found.is_member ? code_block(found.file, found.token) : NULL;
	g_autofree char *class_name = class ? match_last_part(class->name) : NULL;
	if (repair->at_first_error && found.file)
		rename_elsewhere(repair, error, found.name, found.file->path, class_name);
	return true;
}
