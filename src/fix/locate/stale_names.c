#include "fix/locate/stale_names.h"

#include "fix/locate/mentions.h"
#include "fix/locate/renames.h"
#include "fix/locate/strays.h"

static Rename *find_rename(const FixContext *context, const char *from, const char *to,
                           const char *file)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_ptr_array_add(files, (char *)file);
	g_autoptr(Rename) rename = renames_find_name(context->view->tree, from, files);
	return rename && g_str_equal(rename->to, to) ? g_steal_pointer(&rename) : NULL;
}

/* What shows that the stray is the declared function, in the report's pool; or NULL. */
static const char *find_named_evidence(const FixContext *context, const SourceMatch *stray,
                                       const SourceMatch *declaration)
{
	const char *old = stray->entity->leaf;
	const char *new = declaration->entity->leaf;
	if (names_why_no_rename(old, new))
		return NULL;

	g_autoptr(Rename) rename = find_rename(context, old, new, declaration->file);
	if (rename)
		return report_format(context->report, "%s renamed `%s` to `%s` in %s", rename->change, old,
		                     new, rename->file);

	if (names_have_same_words(old, new) && !stray_is_used(context, stray, declaration))
		return report_format(context->report, "`%s` and `%s` have the same words", old, new);
	return NULL;
}

/* An attribute or an export macro may make a function be called without its name. */
static bool has_own_attribute(const Entity *stray, const Entity *declaration)
{
	g_autoptr(GArray) tokens = tokens_between(stray->start, stray->name);
	for (guint at = 0; at < tokens->len; at++) {
		const Token *token = &g_array_index(tokens, Token, at);
		g_autofree char *word = token_text(token);
		if ((token_looks_like_macro(token) || token_among(token, " __attribute__ __declspec ")) &&
		    !tokens_have_word(declaration->start, declaration->name, word))
			return true;
	}
	return false;
}

/* Whether git shows two functions: a file had both names, or the declaration is new and the stray
 * was there before it. */
static bool history_tells_apart(const FixContext *context, const SourceMatch *stray,
                                const SourceMatch *declaration)
{
	const char *old = stray->entity->leaf;
	const char *new = declaration->entity->leaf;
	bool is_one_file = stray->outline == declaration->outline;

	bool stray_is_new = false;
	g_autoptr(GPtrArray) sources = earlier_texts(context->view->tree, stray->file);
	FOR_EACH (const EarlierText *, text, sources) {
		stray_is_new |= !earlier_text_has_word(text, old);
		FOR_EACH (const Entity *, entity, text->outline->entities)
			if (entity->defined && g_str_equal(entity->leaf, new) &&
			    earlier_text_has_word(text, old))
				return true;
	}

	g_autoptr(GPtrArray) headers = earlier_texts(context->view->tree, declaration->file);
	FOR_EACH (const EarlierText *, text, headers) {
		bool had_old = !is_one_file && earlier_text_has_word(text, old);
		if (!earlier_text_has_word(text, new))
			return !is_one_file && !had_old && !stray_is_new;
		if (had_old)
			return true;
	}
	return false;
}

/* The only unused stray of the declaration's type, if that is the only one without a definition. */
static const SourceMatch *find_only_pair(const FixContext *context, const SourceMatch *declaration,
                                         const GArray *strays)
{
	const SourceMatch *only = NULL;
	for (guint at = 0; at < strays->len; at++) {
		if (stray_is_used(context, &g_array_index(strays, SourceMatch, at), declaration))
			continue;
		if (only)
			return NULL;
		only = &g_array_index(strays, SourceMatch, at);
	}

	/* Any two variables of one type would pass for a pair. */
	if (!only || only->entity->kind != ENTITY_FUNCTION ||
	    has_own_attribute(only->entity, declaration->entity) ||
	    names_why_no_rename(only->entity->leaf, declaration->entity->leaf) ||
	    history_tells_apart(context, only, declaration))
		return NULL;

	g_autoptr(GArray) wanting = strays_find_declarations(context, only, STRAY_HAS_OTHER_NAME);
	return wanting->len == 1 ? only : NULL;
}

const SourceMatch *stale_name_choose(const FixContext *context, const SourceMatch *declaration,
                                     const GArray *strays, const char **evidence)
{
	if (strays->len > MAX_STRAYS)
		return NULL;

	const SourceMatch *stray = NULL;
	for (guint at = 0; at < strays->len; at++) {
		const char *found =
			find_named_evidence(context, &g_array_index(strays, SourceMatch, at), declaration);
		if (found && stray)
			return NULL;
		if (found) {
			stray = &g_array_index(strays, SourceMatch, at);
			*evidence = found;
		}
	}

	if (!stray) {
		stray = find_only_pair(context, declaration, strays);
		*evidence = "of that signature, only this declaration lacks a definition, and only this "
					"definition has no declaration and no use";
	}
	return stray;
}

const char *stale_name_is_newer(const FixContext *context, const SourceMatch *stray,
                                const SourceMatch *declaration)
{
	g_autoptr(Rename) rename =
		find_rename(context, declaration->entity->leaf, stray->entity->leaf, stray->file);
	return rename ? report_keep(context->report, rename->change) : NULL;
}

const char *stale_name_hides_override(const FixContext *context, const Entity *renamed,
                                      const char *old)
{
	if (!renamed || !renamed->is_virtual || renamed->pure || !renamed->owner)
		return NULL;

	g_autoptr(GPtrArray) files = mentions_find_files(context, old);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint at = 0; outline && at < outline->entities->len; at++) {
			const Entity *member = outline->entities->pdata[at];
			const Entity *class = member->owner;
			if (class && class != renamed->owner && g_str_equal(member->leaf, old) &&
			    tokens_have_word(class->name, class->head_end, renamed->owner->leaf) &&
			    !tokens_have_word(member->name, member->end, "override"))
				return report_format(
					context->report, "%s:%u still has %s::%s, which no longer overrides `%s`", file,
					outline_line(outline, member->name), class->leaf, old, renamed->leaf);
		}
	}
	return NULL;
}
