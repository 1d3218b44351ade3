#include "fix/locate/first_value.h"

#include "fix/locate/mentions.h"
#include "fix/locate/recent_changes.h"
#include "symbols/source_match.h"
#include "symbols/source_types.h"

#define USE_BYTES 120 /* after the name, in which its use is read */

#define NUMBER \
	"((unsigned|signed|long|short|int|float|double) ?)+|(std::)?(s?size_t|u?int\\d+_t|ptrdiff_t)"
#define COUNTS_UP "^\\+\\+@|@\\s*(\\[[^]]*]\\s*)?(\\+[+=]|\\|=|\\.fetch_add\\b)"
#define COUNTS_DOWN "^--@|@\\s*(-[-=]|\\.fetch_sub\\b)"
#define IS_ASSIGNED "@\\s*=(?!=)"
#define IS_FILLED \
	"@\\s*(\\.((push|emplace|insert|try_emplace)\\w*|append)\\(|\\+=|" \
	"\\[[^]]*]\\s*(=(?!=)|\\+[+=]|\\.(push|emplace|insert)))|^\\+\\+@"
/* A count of what is left starts from what there is. */
#define NAMES_A_SUPPLY \
	"free|avail|remain|left|spare|credit|budget|quota|capacity|limit|max|min|low|least|default|" \
	"seed|balance|next|serial|seq|(^|_)(id|port|version|speed|status|address)s?(_|$)|id_?$"
/* A level, a year or a scale goes up too, and from wherever its author likes. */
#define NAMES_A_TALLY \
	"count|cnt|total|sum|num|tally|live|active|peak|size|depth|made|built|sent|(ed|[^su]s)_?$"
/* What it is set back to is where it starts. */
#define IS_SET_TO_MORE "@\\s*=(?!=|\\s*0[.0]*[fuUlL]*\\s*;)"

/* The types that start from nothing if the code has a use such as `needs`, and none such as `bars`.
 * In those patterns, "@" stands for the member. */
static const struct {
	const char *type, *needs, *bars, *initialiser;
} empty_starts[] = {
	{ NUMBER, COUNTS_UP, "@\\s*[*/]=", " = 0" },
	{ "std::atomic<(" NUMBER ")>|std::atomic_(u?int|u?long|size_t)", COUNTS_UP, NULL, "{0}" },
	{ "bool", "@\\s*=\\s*true\\b", "@\\s*=(?!=|\\s*true\\b)", " = false" },
	{ "(?!.*\\bchar\\b).*\\*", IS_ASSIGNED, NULL, " = nullptr" },
	{ "std::(unique|shared|weak)_ptr<.*>", IS_ASSIGNED "|@\\.reset\\(", NULL, "" },
	{ "std::(vector|deque|list|queue|stack|(unordered_)?(multi)?(map|set))<.*>", IS_FILLED, NULL,
	  "" },
	{ "std::(\\w*mutex|once_flag|condition_variable)", "@", NULL, "" },
};

enum {
	ROW_OF_NUMBERS,
	ROW_OF_ATOMICS,
	ROW_OF_FLAGS,
	ROW_OF_POINTERS,
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Each use as a new string such as "++@;", with the member as "@". */
static void add_uses(const Outline *outline, const char *name, GPtrArray *uses)
{
	g_autoptr(GPtrArray) places = mentions_in(outline, name);
	FOR_EACH (const char *, place, places) {
		const char *start = place;
		while (start > outline->text && (g_ascii_isalnum(start[-1]) || strchr("_:", start[-1])))
			start--;

		bool after_step = start - outline->text >= 2 &&
		                  (g_str_has_prefix(start - 2, "++") || g_str_has_prefix(start - 2, "--"));
		int step = after_step ? 2 : 0;
		g_ptr_array_add(uses, g_strdup_printf("%.*s@%.*s", step, start - step, USE_BYTES,
		                                      place + strlen(name)));
	}
}

static bool has_use(const GPtrArray *uses, const char *pattern)
{
	FOR_EACH (const char *, use, uses)
		if (matches(pattern, use))
			return true;
	return false;
}

static GPtrArray *find_uses(const FixContext *context, const Missing *symbol)
{
	g_autoptr(GPtrArray) files = g_ptr_array_copy(symbol->user_files, NULL, NULL);
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		strings_add_once(files, match->file);

	GPtrArray *uses = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		if (outline)
			add_uses(outline, symbol->parsed->leaf, uses);
	}
	return uses;
}

/* As in `peak = std::max(peak, live)`: it only ever takes the value of a count from zero. */
static bool follows_count(const Outline *home, const GPtrArray *uses)
{
	g_autoptr(GPtrArray) counts = g_ptr_array_new();
	FOR_EACH (const Entity *, entity, home->entities)
		if (entity->kind == ENTITY_DATA && *entity->qualifier &&
		    matches("^\\s*(=\\s*0|\\{0?\\})?;", entity->head_end))
			g_ptr_array_add(counts, (char *)entity->leaf);
	if (!counts->len)
		return false;

	g_autofree char *names = strings_join(counts, "|");
	g_autofree char *count = g_strdup_printf("[^;]*\\b(%s)\\b", names);
	g_autofree char *follows = g_strconcat(IS_ASSIGNED, count, NULL);
	g_autofree char *departs = g_strconcat(IS_ASSIGNED "(?!", count, ")|@\\s*=[^;]*min", NULL);
	return has_use(uses, follows) && !has_use(uses, departs);
}

/* What is taken from before it is added to is a supply, whatever it is called. */
static bool goes_down_first(const GPtrArray *uses)
{
	FOR_EACH (const char *, use, uses) {
		if (matches(COUNTS_UP, use))
			return false;
		if (matches(COUNTS_DOWN, use))
			return true;
	}
	return false;
}

/* Whether the name and the uses leave no room for another first value. */
static bool rules_out_choice(size_t row, const char *name, const GPtrArray *uses)
{
	if (*empty_starts[row].initialiser && matches(NAMES_A_SUPPLY, name))
		return false;
	if (row <= ROW_OF_ATOMICS && has_use(uses, COUNTS_UP))
		return matches(NAMES_A_TALLY, name) && !has_use(uses, IS_SET_TO_MORE) &&
		       !goes_down_first(uses);

	/* A pointer that is followed and never tested was to start from some default. */
	if (row == ROW_OF_POINTERS && has_use(uses, "@\\s*->"))
		return has_use(uses, "@\\s*(\\)|[!=]=|&&|\\|\\||\\?)");
	return true;
}

const char *first_value_from_uses(const FixContext *context, const Missing *symbol,
                                  const Entity *member, const Outline *home)
{
	g_autoptr(GArray) tokens = entity_type_tokens(member);
	const Token *first = &g_array_index(tokens, Token, 0);
	g_autofree char *type = tokens_text(first, first + tokens->len);
	g_autofree char *name = g_ascii_strdown(member->leaf, -1);
	g_autoptr(GPtrArray) uses = find_uses(context, symbol);

	for (size_t row = 0; row < G_N_ELEMENTS(empty_starts); row++) {
		g_autofree char *whole_type = g_strdup_printf("^(%s)$", empty_starts[row].type);
		if (!matches(whole_type, type))
			continue;

		const char *bars = empty_starts[row].bars;
		bool is_shown = has_use(uses, empty_starts[row].needs) ||
		                (row == ROW_OF_NUMBERS && follows_count(home, uses));
		if (!is_shown || (bars && has_use(uses, bars)))
			return NULL;
		if (!rules_out_choice(row, name, uses))
			return NULL;
		return empty_starts[row].initialiser;
	}
	return NULL;
}

static const char *read_old_value(const FixContext *context, const Missing *symbol,
                                  const Entity *member, GBytes *old)
{
	g_autoptr(Outline) outline = outline_read(old);
	FOR_EACH (const Entity *, entity, outline->entities) {
		if (!entity->defined || entity->conditional || !match_leaf(entity, member->leaf) ||
		    match_scope(outline, entity, symbol->parsed->scope) < 0 ||
		    !entities_have_one_type(entity, member))
			continue;

		/* The declaration has the array's bounds. */
		const char *start = entity->head_end;
		while (*start == '[' && strchr(start, ']'))
			start = strchr(start, ']') + 1;
		if (start >= entity->end)
			return NULL;

		g_autoptr(GString) value = g_string_new_len(start, entity->end - 1 - start);
		g_string_replace(value, "\r\n", "\n", 0);
		return report_keep(context->report, value->str);
	}
	return NULL;
}

const char *first_value_from_history(const FixContext *context, const Missing *symbol,
                                     const Entity *member, const char *file)
{
	g_auto(RecentChanges) changes = recent_changes_open(context->view->tree);
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));) {
		g_autoptr(GBytes) old =
			strings_have(paths, file) ? change_walk_read_before(changes.walk, file) : NULL;
		const char *value = old ? read_old_value(context, symbol, member, old) : NULL;
		if (value)
			return value;
	}
	return NULL;
}
