/* "Timer timer(Clock(kind));" declares a function when each argument can be read as a parameter:
 * a type, and in parentheses after it something that has the form of a declarator. */
#include "fix/fixers/vexing_sites.h"

#include "symbols/source_declarator.h"

#define MAX_NESTING 16
#define MAX_SITES 4096
#define MAX_STATEMENT_TOKENS 512

static const char statement_words[] =
	" return co_return co_yield co_await throw new delete else do goto case using typedef friend"
	" virtual extern explicit operator sizeof template void if while for switch ";
static const char standard_types[] =
	" string wstring string_view vector list deque set map unordered_map unordered_set pair tuple"
	" optional function path ifstream ofstream istringstream stringstream istream_iterator"
	" istreambuf_iterator ostream_iterator ostreambuf_iterator back_insert_iterator allocator less"
	" greater hash equal_to plus locale regex thread random_device mt19937 nanoseconds"
	" microseconds milliseconds seconds minutes hours duration shared_ptr unique_ptr weak_ptr"
	" size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ";

typedef struct {
	SourceIndex *index;
	const Token *first, *end;
	unsigned *lines;         /* of each token */
	GHashTable *outer_names; /* places of the functions that the outline has, to their Entity */
} Scan;

/* type: { "const" | "typename" } ( builtin... | name ). NULL if there is none. */
static const Token *skip_type(const Token *token, const Token *end, const Token **leaf)
{
	while (token < end && token_is_specifier(token) && !token_among(token, statement_words))
		token++;
	if (token >= end || token_among(token, statement_words))
		return NULL;
	*leaf = token;
	Declarator name;
	if (!token_is_builtin_type(token)) {
		if (!declarator_read_name(&name, token, end))
			return NULL;
		*leaf = name.leaf;
		token = name.end;
	}
	while (token < end && (token_is(token, "const") || token_is_builtin_type(token)))
		token++;
	return token;
}

static bool is_surely_type(const Scan *scan, const Token *leaf)
{
	g_autofree char *name = token_text(leaf);
	return token_is_builtin_type(leaf) || token_among(leaf, standard_types) ||
	       source_index_has_type(scan->index, name);
}

static bool are_parameters(const Scan *scan, const Token *open, const Token *close,
                           VexingSite *site, int depth);

/* declarator: { "*" | "&" } [ name | "(" declarator ")" ] { "[" ... "]" | "(" parameters ")" } */
static bool is_declarator(const Scan *scan, const Token *token, const Token *end, VexingSite *site,
                          int depth)
{
	while (token < end && (token_mark(token) == '*' || token_mark(token) == '&'))
		token++;
	Declarator name;
	if (token < end && token_among(token, " true false nullptr this NULL sizeof new "))
		return false;
	if (declarator_read_name(&name, token, end)) {
		site->by_msvc |= name.leaf > name.name || token_looks_like_macro(name.leaf);
		token = name.end;
	}
	while (token < end && (token_mark(token) == '[' || token_mark(token) == '(')) {
		const Token *after = tokens_skip_group(token, end);
		if (token_mark(token) == '(' &&
		    !is_declarator(scan, token + 1, after - 1, site, depth + 1) &&
		    !are_parameters(scan, token, after - 1, site, depth + 1))
			return false;
		token = after;
	}
	return token >= end && depth < MAX_NESTING;
}

static bool are_parameters(const Scan *scan, const Token *open, const Token *close,
                           VexingSite *site, int depth)
{
	for (const Token *item = open + 1; item < close;) {
		const Token *comma = tokens_find_mark(item, close, ','), *leaf;
		const Token *inner = skip_type(item, comma, &leaf);
		if (depth > 1 || !inner || inner == comma || token_mark(inner) != '(' ||
		    tokens_skip_group(inner, comma) != comma ||
		    !is_declarator(scan, inner + 1, comma - 1, site, depth))
			return false;
		site->of_types = site->of_types && is_surely_type(scan, leaf);
		item = comma + 1;
	}
	return true;
}

static void read_uses(const Scan *scan, const Token *name, const Token *from, VexingSite *site)
{
	int depth = 0;
	for (const Token *token = from; token < scan->end && depth >= 0; token++) {
		depth += (token_mark(token) == '{') - (token_mark(token) == '}');
		if (!tokens_equal(token, name) || token_mark(token - 1) == '.' ||
		    token_is(token - 1, "->") || token_is(token - 1, "::"))
			continue;
		g_array_append_val(site->uses, scan->lines[token - scan->first]);
		char next = token_mark(token + 1);
		site->called |= next == '(';
		site->used_as_object |= next == '.' || next == '[' || token_is(token + 1, "->");
	}
}

static void free_site(void *data)
{
	VexingSite *site = data;
	g_array_unref(site->uses);
	g_free(site->name);
	g_free(site);
}

static void read_declarator(const Scan *scan, const Token *start, const Token *name,
                            const Token *end, GPtrArray *sites)
{
	if (end - name < 3 || name->kind != TOKEN_WORD || token_among(name, statement_words) ||
	    token_mark(name + 1) != '(' || tokens_skip_group(name + 1, end) != end ||
	    token_mark(end - 1) != ')')
		return;
	const Entity *outer = g_hash_table_lookup(scan->outer_names, name->start);
	const Token *open = name + 1, *close = end - 1;
	VexingSite site = {
		.start = start->start,
		.end = end->start,
		.open = open->start,
		.close = close->start,
		.line = scan->lines[start - scan->first],
		.last_line = scan->lines[close - scan->first],
		.in_function = !outer,
		.of_builtin = token_is_builtin_type(name - 1),
		.of_types = true,
	};
	if ((outer && outer->owner) || !are_parameters(scan, open, close, &site, 0))
		return;
	if (open + 1 < close) {
		const Token *last = tokens_find_mark(open + 1, close, ',') - 1;
		site.first = open[1].start;
		site.first_end = last->start + last->length;
	}
	site.name = token_text(name);
	site.uses = g_array_new(false, false, sizeof(unsigned));
	read_uses(scan, name, end, &site);
	g_ptr_array_add(sites, g_memdup2(&site, sizeof site));
}

static void read_statement(const Scan *scan, const Token *start, GPtrArray *sites)
{
	const Token *limit = start + MIN(scan->end - start, MAX_STATEMENT_TOKENS), *end = start, *leaf;
	while (end < limit && token_mark(end) != ';' && token_mark(end) != '{')
		end++;
	if (end == limit || token_mark(end) != ';')
		return;
	for (const Token *name = skip_type(start, end, &leaf); name && name < end;) {
		const Token *comma = tokens_find_mark(name, end, ',');
		read_declarator(scan, start, name, comma, sites);
		name = comma + 1;
	}
}

static bool starts_statement(const Scan *scan, const Token *token)
{
	if (token == scan->first)
		return true;
	char before = token_mark(token - 1);
	if (before == '(')
		return token - 1 > scan->first && token_among(token - 2, " if for switch ");
	return (before && strchr(";{}:", before)) ||
	       (token->breaks && (before == ')' || token_looks_like_macro(token - 1)));
}

GPtrArray *vexing_sites_find(SourceIndex *index, const Outline *outline)
{
	g_autoptr(GArray) tokens =
		tokens_between(outline->text, outline->text + g_bytes_get_size(outline->file));
	g_autofree unsigned *lines = g_new(unsigned, tokens->len + 1);
	g_autoptr(GHashTable) outer_names = g_hash_table_new(NULL, NULL);
	const Token *first = &g_array_index(tokens, Token, 0);
	Scan scan = { index, first, first + tokens->len, lines, outer_names };
	const char *counted = outline->text;
	for (unsigned at = 0, line = 1; at < tokens->len; lines[at++] = line)
		while (counted < first[at].start)
			line += *counted++ == '\n';
	FOR_EACH (Entity *, entity, outline->entities)
		g_hash_table_insert(outer_names, (char *)entity->name, entity);
	GPtrArray *sites = g_ptr_array_new_with_free_func(free_site);
	for (const Token *token = first; token < scan.end && sites->len < MAX_SITES; token++)
		if (starts_statement(&scan, token))
			read_statement(&scan, token, sites);
	return sites;
}
