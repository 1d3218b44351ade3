/* A new #include joins the lines that are most like it, in their order:
 *
 *     #include "net/conn.h"        the file's own header stays first
 *
 *     #include <map>
 *     #include <string>            <set> goes above this line
 *
 *     #ifdef WITH_TLS
 *     #include <optional>          no neighbour, unless all the uses are under WITH_TLS
 *     #endif */
#include "fix/code/include_place.h"

#include "base/files.h"
#include "base/text.h"
#include "symbols/standard.h"

/* In the order in which most files have them. */
typedef enum {
	GROUP_OF_C,
	GROUP_OF_CXX,
	GROUP_OF_LIBRARIES,
	GROUP_OF_PROJECT,
} IncludeGroup;

const Token *include_find(const CodeFile *file, const Token *use, const char *header)
{
	FOR_TOKENS (token, file->tokens, use) {
		g_autofree char *spelled = code_included(token);
		if (spelled && strlen(spelled) == strlen(header) + 2 &&
		    g_str_has_prefix(spelled + 1, header) &&
		    branch_implies(code_branch(file, use), code_branch(file, token)))
			return token;
	}
	return NULL;
}

char *include_name(const char *spelled)
{
	return g_strndup(spelled + 1, strlen(spelled) - 2);
}

static IncludeGroup group_of(const char *spelled)
{
	g_autofree char *header = include_name(spelled);
	if (*spelled == '"')
		return GROUP_OF_PROJECT;
	if (!strpbrk(header, "./") && g_ascii_islower(*header))
		return GROUP_OF_CXX;
	if (standard_has_header(header) || g_str_has_prefix(header, "sys/"))
		return GROUP_OF_C;
	return GROUP_OF_LIBRARIES;
}

int include_compare(const char *left, const char *right)
{
	int difference = (int)group_of(left) - (int)group_of(right);
	return difference ? difference : strcmp(left, right);
}

/* The file's own header, or one that sets macros for all the others. */
static bool must_stay_first(const CodeFile *file, const char *spelled)
{
	g_autofree char *header = include_name(spelled);
	g_autofree char *stem = path_stem(header);
	g_autofree char *own = path_stem(file->path);
	g_autofree char *lower = g_ascii_strdown(stem, -1);
	if (standard_has_header(header))
		return false;

	bool is_own = g_str_has_prefix(own, stem) &&
	              (!own[strlen(stem)] || name_among(own + strlen(stem), "_test _unittest Test"));
	return is_own || name_among(lower, "config pch stdafx precompiled precomp prefix python");
}

static bool rules_out_windows(const char *condition)
{
	return g_regex_match_simple("^(!(defined\\()?_?(WIN32|MSC_VER)\\)?)$", condition, 0, 0);
}

static bool suits(const WantedInclude *wanted, const Branch *branch)
{
	bool is_of_unix =
		wanted->availability == HEADER_POSIX || wanted->availability == HEADER_SOME_UNIX;
	for (; branch; branch = branch->outer)
		if (!strings_have(wanted->conditions, branch->condition) &&
		    !(is_of_unix && rules_out_windows(branch->condition)))
			return false;
	return true;
}

static int depth_of(const Branch *branch)
{
	return branch ? 1 + depth_of(branch->outer) : 0;
}

/* An #include that the new one may stand beside. */
typedef struct {
	const Token *token;
	char *spelled;
	bool stays_first;
} Neighbour;

static void clear_neighbour(void *neighbour)
{
	g_free(((Neighbour *)neighbour)->spelled);
}

/* Of those above the code, the ones under the fewest conditions; or under the most, for a header
 * that is not there everywhere. */
static GArray *find_neighbours(const WantedInclude *wanted)
{
	const CodeFile *file = wanted->file;
	GArray *found = g_array_new(false, false, sizeof(Neighbour));
	g_array_set_clear_func(found, clear_neighbour);

	int direction = wanted->availability == HEADER_EVERYWHERE ? -1 : 1;
	int best = G_MININT;
	bool is_first = true, after_code = false;
	FOR_TOKENS (token, file->tokens, wanted->first_use) {
		/* The code of another branch does not end this one's includes. */
		after_code |= token_mark(token) == '}' && !code_block(file, token) && found->len &&
		              suits(wanted, code_branch(file, token));
		g_autofree char *spelled = code_included(token);
		if (!spelled || code_block(file, token) || after_code)
			continue;

		bool stays_first = is_first && must_stay_first(file, spelled);
		is_first = stays_first;
		int rank = direction * depth_of(code_branch(file, token));
		if (!suits(wanted, code_branch(file, token)) || rank < best)
			continue;
		if (rank > best)
			g_array_set_size(found, 0);
		best = rank;
		g_array_append_vals(found, &(Neighbour){ token, g_steal_pointer(&spelled), stays_first },
		                    1);
	}
	return found;
}

/* The same group counts most, then the folders in common. */
static int likeness(const char *spelled, const Neighbour *neighbour)
{
	int distance = ABS((int)group_of(spelled) - (int)group_of(neighbour->spelled));
	if (neighbour->stays_first)
		return 0;
	if (distance)
		return 1 + GROUP_OF_PROJECT - distance;

	int score = 1 + GROUP_OF_PROJECT;
	if (group_of(spelled) >= GROUP_OF_LIBRARIES)
		for (size_t at = 1; spelled[at] && spelled[at] == neighbour->spelled[at]; at++)
			score += spelled[at] == '/';
	return score;
}

static const char *above(const CodeFile *file, const Token *token)
{
	const char *place = token->start;
	while (place > file->tokens[-1].start && place[-1] != '\n')
		place--;
	return place;
}

static const char *below(const CodeFile *file, const Token *token)
{
	return code_next_line(file->outline, token->start + token->length);
}

/* Whether the lines follow each other, with the same kind of brackets. */
static bool are_in_one_run(const CodeFile *file, const Neighbour *upper, const Neighbour *lower)
{
	return !upper->stays_first && *upper->spelled == *lower->spelled &&
	       code_line(file, upper->token) + 1 == code_line(file, lower->token);
}

static bool is_sorted(const Neighbour *first, const Neighbour *last)
{
	for (const Neighbour *one = first; one < last; one++)
		if (strcmp(one->spelled, one[1].spelled) > 0 &&
		    g_ascii_strcasecmp(one->spelled, one[1].spelled) > 0)
			return false;
	return true;
}

static const char *place_in_run(const WantedInclude *wanted, const GArray *neighbours,
                                const Neighbour *best)
{
	const CodeFile *file = wanted->file;
	const Neighbour *start = (const Neighbour *)neighbours->data, *end = start + neighbours->len;
	const Neighbour *first = best, *last = best;
	while (first > start && are_in_one_run(file, first - 1, first))
		first--;
	while (last + 1 < end && are_in_one_run(file, last, last + 1))
		last++;

	/* A run may be sorted group by group. */
	IncludeGroup group = group_of(wanted->spelled);
	bool has_group = group_of(best->spelled) == group;
	if (has_group && !is_sorted(first, last)) {
		while (group_of(first->spelled) != group)
			first++;
		while (group_of(last->spelled) != group)
			last--;
	}

	/* Or library by library. */
	size_t folder = strcspn(wanted->spelled, "/") + 1;
	if (!is_sorted(first, last) && strncmp(wanted->spelled, best->spelled, folder) == 0) {
		while (strncmp(wanted->spelled, first->spelled, folder) != 0)
			first++;
		while (strncmp(wanted->spelled, last->spelled, folder) != 0)
			last--;
	}

	if (!has_group)
		return group < group_of(best->spelled) ? above(file, first->token)
		                                       : below(file, last->token);
	for (const Neighbour *one = first; one <= last && is_sorted(first, last); one++)
		if (strcmp(wanted->spelled, one->spelled) < 0)
			return above(file, one->token);
	return below(file, last->token);
}

/* After the guard, and after the macros that choose what system headers declare. */
static const char *place_without_neighbours(const CodeFile *file, const Token *use)
{
	const Token *last = NULL;
	for (const Token *token = file->tokens; token < use && token->kind == TOKEN_DIRECTIVE;
	     token++) {
		const char *word = directive_word(token);
		g_autofree char *text = g_strndup(word, token->start + token->length - word);
		bool sets_feature = g_regex_match_simple("^define\\s+_\\w+_SOURCE", text, G_REGEX_RAW, 0);
		if (token == file->guard || g_str_has_prefix(word, "pragma once") || sets_feature)
			last = token;
	}
	while (last && last + 1 < use && code_branch(file, last))
		last++;

	if (last)
		return below(file, last);
	return code_start_of_lines(file->outline, file->tokens->start);
}

/* With the spaces that `model`, another #include, has around its "#". */
static char *include_line(const WantedInclude *wanted, const Token *model)
{
	if (!model)
		return g_strdup_printf("#include %s\n", wanted->spelled);

	const char *start = above(wanted->file, model);
	return g_strdup_printf("%.*sinclude %s\n", (int)(directive_word(model) - start), start,
	                       wanted->spelled);
}

/* Where <unistd.h> is, the rest of POSIX is too. */
static bool is_sure_beside(const WantedInclude *wanted, const Neighbour *neighbour)
{
	if (wanted->availability != HEADER_POSIX || !neighbour)
		return wanted->availability == HEADER_EVERYWHERE;

	const CodeFile *file = wanted->file;
	const Token *posix = include_find(file, wanted->first_use, "unistd.h");
	return posix && branch_implies(code_branch(file, neighbour->token), code_branch(file, posix));
}

void include_place(CodeEdit *edit, const WantedInclude *wanted)
{
	const CodeFile *file = wanted->file;
	if (wanted->place) {
		g_autofree char *line = include_line(wanted, NULL);
		code_edit_insert(edit, file->path, file->outline, wanted->place, line);
		return;
	}

	g_autoptr(GArray) neighbours = find_neighbours(wanted);
	const Neighbour *best = NULL;
	for (guint at = 0; at < neighbours->len; at++) {
		const Neighbour *one = &g_array_index(neighbours, Neighbour, at);
		if (!best || best->stays_first ||
		    likeness(wanted->spelled, one) > likeness(wanted->spelled, best))
			best = one;
	}

	g_autoptr(GPtrArray) unmet = g_ptr_array_new();
	FOR_EACH (char *, condition, wanted->conditions)
		if (!is_sure_beside(wanted, best) &&
		    !(best && branch_has(code_branch(file, best->token), condition)))
			g_ptr_array_add(unmet, condition);

	const char *where = place_without_neighbours(file, wanted->first_use);
	if (best && unmet->len)
		where = below(file, g_array_index(neighbours, Neighbour, neighbours->len - 1).token);
	else if (best && best->stays_first)
		where = below(file, best->token);
	else if (best && !source_is_header(file->path) && must_stay_first(file, wanted->spelled) &&
	         !g_array_index(neighbours, Neighbour, 0).stays_first)
		where = above(file, g_array_index(neighbours, Neighbour, 0).token);
	else if (best)
		where = place_in_run(wanted, neighbours, best);

	g_autofree char *line = include_line(wanted, best ? best->token : NULL);
	g_autofree char *opening = unmet->len ? branch_directive(unmet) : g_strdup("");
	g_autofree char *text = g_strconcat(opening, line, unmet->len ? "#endif\n" : "", NULL);
	code_edit_insert(edit, file->path, file->outline, where, text);
}

void include_add(CodeEdit *edit, const char *path, const Outline *outline, const char *spelled)
{
	CodeFile *file = code_file_new(path, outline);
	const Token *code = file->tokens;
	while (code->kind == TOKEN_DIRECTIVE)
		code++;

	g_autoptr(GPtrArray) no_conditions = g_ptr_array_new();
	include_place(edit, &(WantedInclude){ file, (char *)spelled, NULL, HEADER_EVERYWHERE, code,
	                                      no_conditions, NULL });
	code_file_free(file);
}
