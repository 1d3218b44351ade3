#include "fix/locate/strays.h"

#include "fix/locate/mentions.h"
#include "fix/locate/users.h"
#include "symbols/source_match.h"
#include "symbols/source_types.h"

SourceMatch match_of_entity(const char *file, const Outline *outline, const Entity *entity)
{
	return (SourceMatch){ .file = file,
		                  .line = outline_line(outline, entity->name),
		                  .outline = outline,
		                  .entity = entity };
}

/* Whether the definition is written in the declaration's scope. */
static bool shares_scope(const SourceMatch *definition, const Entity *declaration)
{
	g_autofree char *qualified = entity_qualified_name(declaration);
	size_t length = strlen(qualified) - strlen(declaration->leaf);
	g_autofree char *scope = g_strndup(qualified, length ? length - strlen("::") : 0);
	return match_scope(definition->outline, definition->entity, scope) >= 0;
}

static bool is_plain_name(const Entity *entity)
{
	g_autofree char *class = match_last_part(entity->owner ? entity->scope : entity->qualifier);
	return *entity->leaf != '~' && !g_str_has_prefix(entity->leaf, "operator") &&
	       !g_str_equal(entity->leaf, class) && !g_str_equal(entity->leaf, "main");
}

static bool may_be_stray(const Entity *entity)
{
	return entity->kind <= ENTITY_DATA && entity->defined && !entity->is_static && !entity->owner &&
	       !entity->instantiation && !entity->weak;
}

/* Qt's moc defines what a class declares under `signals:`. */
static bool is_signal(const Entity *member)
{
	g_autoptr(GArray) tokens = tokens_between(member->owner->head_end, member->start);
	for (guint at = tokens->len; at-- > 0;) {
		const Token *token = &g_array_index(tokens, Token, at);
		if (token_among(token, " signals Q_SIGNALS public protected private "))
			return token_among(token, " signals Q_SIGNALS ");
	}
	return false;
}

static bool may_pair(const SourceMatch *definition, const Entity *declaration, StrayKind kind)
{
	const Entity *stray = definition->entity;
	if (declaration->kind != stray->kind || declaration->defined || declaration->pure ||
	    declaration->is_friend || declaration->instantiation || declaration->local != stray->local)
		return false;
	if (match_leaf(stray, declaration->leaf) != (kind == STRAY_LACKS_SCOPE))
		return false;

	if (kind == STRAY_LACKS_SCOPE) {
		if (*stray->qualifier || stray->c_linkage || declaration->c_linkage ||
		    strlen(declaration->scope) <= strlen(stray->scope) ||
		    !g_str_has_prefix(declaration->scope, stray->scope))
			return false;
	} else if (!is_plain_name(stray) || !is_plain_name(declaration) ||
	           !shares_scope(definition, declaration)) {
		return false;
	}
	return entities_have_one_type(stray, declaration) &&
	       !(declaration->owner && is_signal(declaration));
}

/* The headers of the definition's file, and that file, that have `word`; all for "". */
static GPtrArray *seen_files_with(const FixContext *context, const char *file, const char *word)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (char *, path, source_units_get(context->units, file)->files)
		if (!*word || file_has_word(context->view->tree, path, word))
			g_ptr_array_add(files, path);
	return files;
}

static const char *search_word(const Entity *entity)
{
	return g_str_has_prefix(entity->leaf, "operator") ? "operator"
	                                                  : entity->leaf + (*entity->leaf == '~');
}

/* A qualified definition needs a declaration that it sees. Any overload counts, since a definition
 * with the wrong parameters has the right name. */
static bool sees_declaration(const FixContext *context, const SourceMatch *definition)
{
	const Entity *defined = definition->entity;
	g_autoptr(GPtrArray) files = seen_files_with(context, definition->file, search_word(defined));
	FOR_EACH (const char *, file, files) {
		FOR_EACH (const Entity *, entity, source_index_outline(context->sources, file)->entities) {
			if (entity->kind > ENTITY_DATA || entity->defined ||
			    !match_leaf(entity, defined->leaf) || !shares_scope(definition, entity))
				continue;
			if (*defined->qualifier || entities_have_one_type(defined, entity))
				return true;
		}
	}
	return false;
}

static bool index_has(const FixContext *context, const Outline *outline, const Entity *entity,
                      MatchKind kind)
{
	g_autoptr(GPtrArray) matches = source_index_find_entity(context->sources, entity);
	FOR_EACH (const SourceMatch *, match, matches)
		if (match->kind == kind && (!match->local || match->outline == outline))
			return true;
	return false;
}

static bool is_declared(const FixContext *context, const SourceMatch *definition)
{
	if (*definition->entity->qualifier)
		return sees_declaration(context, definition);
	return index_has(context, definition->outline, definition->entity, MATCH_DECLARATION);
}

GArray *strays_find(const FixContext *context, const SourceMatch *declaration, StrayKind kind,
                    const GPtrArray *files)
{
	GArray *strays = g_array_new(false, false, sizeof(SourceMatch));
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint at = 0; outline && at < outline->entities->len; at++) {
			SourceMatch found = { .file = file, .outline = outline };
			found.entity = outline->entities->pdata[at];
			if (!may_be_stray(found.entity) || !may_pair(&found, declaration->entity, kind) ||
			    !unit_has_file(source_units_get(context->units, file), declaration->file) ||
			    is_declared(context, &found))
				continue;

			found = match_of_entity(file, outline, found.entity);
			g_array_append_val(strays, found);
		}
	}
	return strays;
}

static bool has_same_declaration(const GArray *declarations, const Entity *entity)
{
	for (guint at = 0; at < declarations->len; at++) {
		const Entity *other = g_array_index(declarations, SourceMatch, at).entity;
		if (g_str_equal(other->leaf, entity->leaf) && g_str_equal(other->scope, entity->scope))
			return true;
	}
	return false;
}

GArray *strays_find_declarations(const FixContext *context, const SourceMatch *definition,
                                 StrayKind kind)
{
	GArray *declarations = g_array_new(false, false, sizeof(SourceMatch));
	const Entity *stray = definition->entity;

	/* This runs for plain compile errors too, so the whole tree's index is asked last. */
	if (!may_be_stray(stray) || sees_declaration(context, definition))
		return declarations;

	g_autofree char *class = match_last_part(stray->qualifier);
	const char *word = kind == STRAY_LACKS_SCOPE ? search_word(stray) : class;
	g_autoptr(GPtrArray) files = seen_files_with(context, definition->file, word);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint at = 0; outline && at < outline->entities->len; at++) {
			const Entity *entity = outline->entities->pdata[at];
			if (!may_pair(definition, entity, kind) || has_same_declaration(declarations, entity) ||
			    index_has(context, outline, entity, MATCH_DEFINITION))
				continue;

			SourceMatch found = match_of_entity(file, outline, entity);
			g_array_append_val(declarations, found);
		}
	}

	if (declarations->len && is_declared(context, definition))
		g_array_set_size(declarations, 0);
	return declarations;
}

/* Whether the name at `place` is some member's or a new one, and so not the stray's. */
static bool means_another(const Outline *outline, const char *place, const Entity *declaration)
{
	const char *before = place;
	while (before > outline->text && g_ascii_isspace(before[-1]))
		before--;
	if (before - outline->text > 2) {
		if (before[-1] == '.' || g_str_has_prefix(before - 2, "->"))
			return true;
		if (g_str_has_prefix(before - 2, "::"))
			return g_ascii_isalnum(before[-3]) || strchr("_>", before[-3]);
	}

	FOR_EACH (const Entity *, entity, outline->entities) {
		SourceMatch around = { .outline = outline, .entity = entity };
		if (entity->kind <= ENTITY_DATA && entity->start <= place && place < entity->end)
			return place == entity->name || shares_scope(&around, declaration);
	}
	return false;
}

static bool is_inside(const SourceMatch *match, const Outline *outline, const char *place)
{
	return outline == match->outline && match->entity->start <= place && place < match->entity->end;
}

/* Without a declaration, only the rest of its own file can call it. */
static bool is_used_without_scope(const SourceMatch *stray, const SourceMatch *declaration)
{
	g_autoptr(GPtrArray) places = mentions_in(stray->outline, stray->entity->leaf);
	FOR_EACH (const char *, place, places)
		if (place >= stray->entity->end &&
		    !means_another(stray->outline, place, declaration->entity))
			return true;
	return false;
}

bool stray_is_used(const FixContext *context, const SourceMatch *stray,
                   const SourceMatch *declaration)
{
	const Entity *entity = stray->entity;
	if (match_leaf(entity, declaration->entity->leaf))
		return is_used_without_scope(stray, declaration);

	/* A free function may also be called from a macro, or looked up by its name in a string. */
	g_autoptr(GPtrArray) files = mentions_find_files(context, entity->leaf);
	FOR_EACH (const char *, file, files) {
		if (declaration->entity->owner &&
		    !unit_has_file(source_units_get(context->units, file), declaration->file))
			continue;

		const Outline *outline = source_index_outline(context->sources, file);
		g_autoptr(GPtrArray) places = mentions_in(outline, entity->leaf);
		FOR_EACH (const char *, place, places)
			if (!is_inside(stray, outline, place))
				return true;
	}
	return false;
}
