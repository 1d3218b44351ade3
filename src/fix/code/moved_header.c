/* An #include of a header that the project has under another path: git shows the move, or only the
 * letter case differs, or one file of that name declares what the includer uses. */
#include "base/files.h"
#include "fix/code/include_reach.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/platforms.h"
#include "fix/locate/renames.h"

#define MAX_NAMESAKES 20

typedef struct {
	Repair *repair;
	const CodeFile *includer;
	const Token *directive;
	const char *stale;    /* as it is written */
	const char *old_path; /* where git had it; or NULL */
	const char *header;   /* where it is */
	bool differs_in_case;
} Move;

static char *name_included(const Token *directive)
{
	g_autofree char *spelled = code_included(directive);
	if (!spelled)
		return NULL;
	return g_strdelimit(g_strndup(spelled + 1, strlen(spelled) - 2), "\\", '/');
}

static const Token *find_directive(const CodeFile *file, const char *stale)
{
	FOR_TOKENS (token, file->tokens, file->end) {
		g_autofree char *name = name_included(token);
		if (g_strcmp0(name, stale) == 0)
			return token;
	}
	return NULL;
}

static bool path_ends_in(const char *path, const char *name,
                         int (*compare)(const char *, const char *))
{
	g_autofree char *tail = g_canonicalize_filename(name, "/");
	g_autofree char *rooted = g_strconcat("/", path, NULL);
	return strlen(rooted) >= strlen(tail) &&
	       compare(rooted + strlen(rooted) - strlen(tail), tail) == 0;
}

/* Whether a header of the stale one's file name has that namespace. */
static bool has_namespace(const Move *move, const Token *name)
{
	g_autoptr(GPtrArray) paths =
		source_units_named(move->repair->context->units, path_name(move->stale));
	for (guint at = 0; at < MIN(paths->len, MAX_NAMESAKES); at++) {
		const CodeFile *header = repair_file(move->repair, paths->pdata[at]);
		if (header && code_has_word(header, name->start, name->length))
			return true;
	}
	return false;
}

/* <fmt/format.h> is not the project's util/format.h, unless the project has a folder "fmt". */
static bool may_be_own(const Move *move)
{
	const FixContext *context = move->repair->context;
	if (known_library_for_header(move->stale, context->view->project->system))
		return false;

	g_autofree char *spelled = code_included(move->directive);
	g_autofree char *first = g_strdup_printf("/%.*s/", (int)strcspn(move->stale, "/"), move->stale);
	FOR_EACH (const char *, path, tree_files(context->view->tree))
		if (strstr(path, first) || g_str_has_prefix(path, first + 1))
			return true;
	/* A library's folder is mostly named like its namespace. */
	FOR_TOKENS (token, move->includer->tokens, move->includer->end)
		if (token_is(token + 1, "::") && token->length + 2 == strlen(first) &&
		    strncmp(token->start, first + 1, token->length) == 0 &&
		    !token_is(token - 1, "namespace"))
			return has_namespace(move, token);
	return *spelled == '"';
}

static char *without_digits(const char *text)
{
	GString *rest = g_string_new("");
	for (; *text; text++)
		if (!g_ascii_isdigit(*text))
			g_string_append_c(rest, *text);
	return g_string_free(rest, false);
}

/* v1/frame.h is not where v2/frame.h has gone, and neither is posix/clock.h for win32/clock.h. */
static bool is_other_variant(const Move *move, const char *path)
{
	const char *system = move->repair->context->view->project->system;
	if (platform_fit(path, system) * platform_fit(move->stale, system) < 0)
		return true;

	g_auto(GStrv) wanted = g_strsplit(move->stale, "/", -1);
	g_auto(GStrv) found = g_strsplit(path, "/", -1);
	for (char **one = wanted; *one; one++) {
		g_autofree char *stem = without_digits(*one);
		for (char **other = found; *other && !g_strv_contains((const char **)found, *one);
		     other++) {
			g_autofree char *other_stem = without_digits(*other);
			if (g_str_equal(stem, other_stem))
				return true;
		}
	}
	return false;
}

/* Of the headers with that file name, those that the includer needs and may have. */
static GPtrArray *find_namesakes(const Move *move)
{
	Repair *repair = move->repair;
	const FixContext *context = repair->context;
	const SourceUnit *unit = source_units_get(context->units, move->includer->path);
	g_autoptr(GPtrArray) paths = source_units_named(context->units, path_name(move->stale));

	GPtrArray *found = g_ptr_array_new();
	for (guint at = 0; at < paths->len && paths->len <= MAX_NAMESAKES; at++) {
		const CodeFile *header = repair_file(repair, paths->pdata[at]);
		bool is_included = header && unit_includer(unit, header->path) == unit->files->pdata[0] &&
		                   !path_ends_in(header->path, move->stale, strcmp);
		if (!header || header == move->includer || is_included ||
		    is_other_variant(move, header->path) || !code_uses_header(move->includer, header))
			continue;

		const char *why = include_is_barred(repair, move->includer, header->path);
		if (why)
			context_reject(context, report_format(context->report, "include %s", header->path),
			               why);
		else
			g_ptr_array_add(found, (char *)header->path);
	}
	return found;
}

static const char *find_in_other_case(const Move *move)
{
	const char *found = NULL;
	FOR_EACH (const char *, path, tree_files(move->repair->context->view->tree)) {
		if (!path_ends_in(path, move->stale, g_ascii_strcasecmp) ||
		    include_reach(move->repair, move->includer, path, NULL) == REACH_NONE)
			continue;
		if (found)
			return NULL;
		found = path;
	}
	return found;
}

/* The stale name with the header's letter case, which keeps any "../" and the brackets. */
static char *spell_in_right_case(const Move *move, const Token *directive)
{
	char *spelled = g_strdelimit(code_included(directive), "\\", '/');
	char *to = spelled + strlen(spelled) - 2;
	for (const char *from = strchr(move->header, '\0') - 1;
	     from >= move->header && g_ascii_tolower(*from) == g_ascii_tolower(*to); from--)
		*to-- = *from;
	return spelled;
}

static bool replace(const Move *move, const CodeFile *file, const Token *directive)
{
	Repair *repair = move->repair;
	g_autofree char *old = code_included(directive);
	g_autofree char *spelled = NULL;
	Reach reach = include_reach(repair, file, move->header, &spelled);
	if (reach == REACH_NONE)
		return false;

	if (move->differs_in_case) {
		g_free(spelled);
		spelled = spell_in_right_case(move, directive);
	} else if (*old == '<' && reach != REACH_BY_DOTS && strchr(spelled, '/')) {
		spelled[0] = '<';
		spelled[strlen(spelled) - 1] = '>';
	}
	if (g_str_equal(old, spelled))
		return false;

	if (reach == REACH_BY_LINK && file == move->includer)
		include_expect_missing(repair, file, spelled);
	code_edit_replace(repair->edit, file->path, file->outline, strstr(directive->start, old),
	                  strlen(old), spelled);
	return true;
}

static bool is_stale(const Move *move, const CodeFile *file, const char *name)
{
	bool is_same = g_str_equal(name, move->stale);
	if (!is_same && !(move->old_path && path_ends_in(move->old_path, name, strcmp)))
		return false;

	const char *found = source_units_resolve(move->repair->context->units, file->path, name);
	if (!found)
		return true;

	/* A bare name has to be spelled out only by those who lay beside the header. */
	g_autofree char *folder = path_folder(file->path);
	g_autofree char *own = path_folder(move->old_path ? move->old_path : move->includer->path);
	return g_str_equal(found, move->header) && g_str_equal(folder, own);
}

/* The compiler stops at the first, so the others are not in the log. */
static void replace_in_other_files(const Move *move)
{
	const SourceTree *tree = move->repair->context->view->tree;
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autoptr(GBytes) text = source_is_code(path) ? tree_read(tree, path) : NULL;
		if (!text || !g_bytes_get_size(text) || g_str_equal(path, move->includer->path) ||
		    !strstr(g_bytes_get_data(text, NULL), path_name(move->stale)))
			continue;

		const CodeFile *file = repair_file(move->repair, path);
		FOR_TOKENS (token, file->tokens, file->end) {
			g_autofree char *name = name_included(token);
			if (name && is_stale(move, file, name))
				replace(move, file, token);
		}
	}
}

static void propose(const Move *move)
{
	Repair *repair = move->repair;
	const char *why = include_is_barred(repair, move->includer, move->header);
	bool is_replaced = !why && replace(move, move->includer, move->directive);
	if (!is_replaced && path_ends_in(move->header, move->stale, strcmp))
		return;

	repair_conclude(repair, REASON_WRONG_NAME,
	                "The project has this header under another path. Change each #include of it.",
	                "%s includes %s, which is now %s", move->includer->path, move->stale,
	                move->header);
	if (why)
		context_reject(repair->context, "include it from there", why);
	if (!is_replaced)
		return;

	replace_in_other_files(move);
	repair_summarize(repair, "include %s in place of %s", move->header, move->stale);
	repair_propose(repair);
}

static void propose_namesake(Move *move)
{
	Repair *repair = move->repair;
	g_autoptr(GPtrArray) namesakes = may_be_own(move) ? find_namesakes(move) : g_ptr_array_new();
	if (namesakes->len == 1) {
		move->header = namesakes->pdata[0];
		repair_explain(repair, "%s has that file name, and declares what %s uses", move->header,
		               move->includer->path);
		propose(move);
	} else if (namesakes->len) {
		g_autofree char *list = strings_enumerate(namesakes, MAX_NAMESAKES);
		repair_conclude(repair, REASON_WRONG_NAME,
		                "They need not declare the same things. Include the one that is meant.",
		                "%s includes %s, which may now be any of %s", move->includer->path,
		                move->stale, list);
	}
}

static bool start_move(Move *move, Repair *repair)
{
	const FixContext *context = repair->context;
	const char *path = context_find_file(context, context->cause->file);
	*move = (Move){ .repair = repair, .stale = context->cause->subject };
	move->includer = path && move->stale ? repair_file(repair, path) : NULL;
	move->directive = move->includer ? find_directive(move->includer, move->stale) : NULL;
	return move->directive && !context->candidates->len && !context_is_concluded(context);
}

/* Whether a command of the build names the header, and so may make it. */
static bool may_be_generated(const Move *move)
{
	FOR_EACH (const Call *, call, move->repair->context->view->project->generators)
		for (const char *const *word = call->arguments; *word; word++)
			if (g_str_equal(path_name(*word), path_name(move->stale)))
				return true;
	return false;
}

void fix_moved_header(FixContext *context)
{
	g_autoptr(Repair) repair = repair_new(context);
	Move move;
	if (!start_move(&move, repair) || may_be_generated(&move))
		return;

	/* A file that the name does fit only lacks its include folder, unless it has just left one. */
	const char *fitting = source_units_resolve(context->units, move.includer->path, move.stale);
	g_autoptr(Rename) rename = renames_find_file(context->view->tree, move.stale);
	if (rename && (!fitting || g_str_equal(fitting, rename->to))) {
		move.old_path = rename->from;
		move.header = rename->to;
		repair_explain(repair, "%s moved %s to %s", rename->change, rename->from, rename->to);
		propose(&move);
	} else if (!fitting && (move.header = find_in_other_case(&move))) {
		move.differs_in_case = true;
		repair_explain(repair, "the name differs from %s only in letter case", move.header);
		propose(&move);
	} else if (!fitting) {
		propose_namesake(&move);
	}
}

void fix_header_path(FixContext *context)
{
	g_autoptr(Repair) repair = repair_new(context);
	Move move;

	/* The header would come without the library that was refused, and nothing would link. */
	if (context->cause->rejected->len)
		return;
	if (start_move(&move, repair) && !may_be_generated(&move) &&
	    source_units_resolve(context->units, move.includer->path, move.stale))
		propose_namesake(&move);
}
