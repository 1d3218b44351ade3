#include "fix/code/include_reach.h"

#include "base/files.h"
#include "fix/gates/test_code.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/users.h"
#include "project/graph.h"

#define MAX_NEIGHBOURS_READ 5

static const char *folder_of(const Item *item)
{
	return g_str_equal(item->value, ".") ? "" : item->value;
}

/* The target that compiles the file, where several have failed. */
static const Target *compiler_of(const Repair *repair, const CodeFile *file)
{
	const GPtrArray *owners = context_owners(repair->context, file->path);
	if (!owners->len || array_has(owners, repair->user) || source_is_header(file->path))
		return repair->user;
	return owners->pdata[0];
}

GPtrArray *include_folders(const Repair *repair, const CodeFile *file)
{
	GPtrArray *folders = g_ptr_array_new();
	const Target *user = compiler_of(repair, file);
	if (!user)
		return folders;

	g_autoptr(GPtrArray) items = graph_include_folders(repair->context->view->project, user);
	FOR_EACH (const Item *, folder, items)
		strings_add_once(folders, folder_of(folder));
	return folders;
}

typedef struct {
	Repair *repair;
	const CodeFile *file;
	const char *header;
	char *beside;
	GPtrArray *folders;
	bool uses_dots;
} Way;

static void way_clear(Way *way)
{
	g_free(way->beside);
	g_ptr_array_unref(way->folders);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Way, way_clear)

/* Whether a folder that is searched earlier has another file under that name. */
static bool is_hidden(const Way *way, const char *name)
{
	for (guint at = 0; at <= way->folders->len; at++) {
		const char *folder = at ? way->folders->pdata[at - 1] : way->beside;
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (tree_has_file(way->repair->context->view->tree, path))
			return !g_str_equal(path, way->header);
	}
	return false;
}

static bool lie_together(const char *one, const char *other)
{
	size_t length = path_name(one) - one;
	return length == (size_t)(path_name(other) - other) && strncmp(one, other, length) == 0;
}

static char *spell_from(const Way *way, const char *folder, char bracket)
{
	const char *name = path_below(folder, way->header);
	if (!name || is_hidden(way, name))
		return NULL;
	return g_strdup_printf(bracket == '<' ? "<%s>" : "\"%s\"", name);
}

/* From the same folder, and in the same brackets, as the nearest header that `model` has. With
 * `same_folder`, that has to lie beside the header. */
static char *spell_like(Way *way, const CodeFile *model, bool same_folder)
{
	char *best = NULL;
	unsigned best_nearness = 0;
	FOR_TOKENS (token, model->tokens, model->end) {
		g_autofree char *other = code_included(token);
		if (!other)
			continue;

		g_autofree char *name = g_strndup(other + 1, strlen(other) - 2);
		way->uses_dots |= g_str_has_prefix(name, "../");
		const char *path = source_units_resolve(way->repair->context->units, way->file->path, name);
		if (!path || !g_str_has_suffix(path, name) ||
		    (same_folder && !lie_together(path, way->header)))
			continue;

		g_autofree char *folder = g_strndup(path, MAX(strlen(path) - strlen(name), 1) - 1);
		bool is_searched = strings_have(way->folders, folder) ||
		                   (*other == '"' && (g_str_equal(folder, way->beside) ||
		                                      (strchr(name, '/') && model == way->file)));
		unsigned nearness = source_nearness(path, way->header);
		char *spelled = NULL;
		if (is_searched && (!best || nearness > best_nearness))
			spelled = spell_from(way, folder, *other);
		if (spelled) {
			g_free(best);
			best = spelled;
			best_nearness = nearness;
		}
	}
	return best;
}

/* As the file, or else a file beside it, spells the headers of that folder. */
static char *spell_like_others(Way *way)
{
	const SourceTree *tree = way->repair->context->view->tree;
	const GPtrArray *files = tree_files(tree);
	char *spelled = spell_like(way, way->file, true);
	guint first = tree_seek(tree, way->beside), read = 0;
	for (guint at = first; !spelled && at < files->len && read < MAX_NEIGHBOURS_READ; at++) {
		const char *path = files->pdata[at];
		if (!g_str_has_prefix(path, way->beside))
			break;
		if (!source_is_code(path) || !lie_together(path, way->file->path) ||
		    !file_has_word(tree, path, path_name(way->header)))
			continue;

		const CodeFile *neighbour = repair_file(way->repair, path);
		spelled = neighbour ? spell_like(way, neighbour, true) : NULL;
		read++;
	}
	if (spelled)
		return spelled;

	/* "include/lib/a.h" from the top would do, but "lib/a.h" is what the folder is for. */
	FOR_EACH (const char *, folder, way->folders)
		if (g_str_equal(path_name(folder), "include") && path_below(folder, way->header))
			return spell_from(way, folder, '"');
	return spell_like(way, way->file, false);
}

static char *spell_shortest(const Way *way)
{
	char *best = spell_from(way, way->beside, '"');
	FOR_EACH (const char *, folder, way->folders) {
		g_autofree char *spelled = spell_from(way, folder, '"');
		if (spelled && (!best || strlen(spelled) < strlen(best))) {
			g_free(best);
			best = g_steal_pointer(&spelled);
		}
	}
	return best;
}

static char *spell_by_link(const Way *way)
{
	const FixContext *context = way->repair->context;
	FOR_EACH (const Target *, owner, headers_owners(context->headers, way->header)) {
		FOR_EACH (const Item *, folder, owner->includes) {
			char *spelled =
				folder->scope == SCOPE_PRIVATE ? NULL : spell_from(way, folder_of(folder), '"');
			if (spelled)
				return spelled;
		}
	}
	return NULL;
}

/* The targets that compile the source beside the header. */
static const GPtrArray *compilers_of_twin(const FixContext *context, const char *header)
{
	static const char *const endings[] = { ".c", ".cc", ".cpp", ".cxx", ".cu" };
	const GPtrArray *owners = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(endings) && !(owners && owners->len); i++) {
		g_autofree char *twin = g_strdup_printf(
			"%.*s%s", (int)(strlen(header) - strlen(path_extension(header))), header, endings[i]);
		owners = context_owners(context, twin);
	}
	return owners;
}

bool include_is_linked(Repair *repair, const char *header)
{
	const FixContext *context = repair->context;
	const GPtrArray *owners = compilers_of_twin(context, header);
	if (!owners->len)
		owners = headers_owners(context->headers, header);

	FOR_EACH (const Target *, owner, owners)
		if (facts_in_link(context, owner))
			return true;
	return !owners->len || !repair->user;
}

/* Another library's private header is not the file's to reach for. */
static bool may_use_dots(const Way *way)
{
	const GPtrArray *owners = headers_owners(way->repair->context->headers, way->header);
	if (!include_is_linked(way->repair, way->header))
		return false;
	return way->uses_dots || !owners->len || array_has(owners, way->repair->user);
}

static char *spell_by_dots(const char *path, const char *header)
{
	g_autofree char *folder = path_folder(path);
	g_autofree char *relative = source_path_from(folder, header);
	return g_strdup_printf("\"%s\"", relative);
}

Reach include_reach(Repair *repair, const CodeFile *file, const char *header, char **spelled)
{
	g_auto(Way) way = {
		repair, file, header, path_folder(file->path), include_folders(repair, file), false
	};
	Reach reach = REACH_AS_IT_IS;
	g_autofree char *text = spell_like_others(&way);
	if (!text)
		text = spell_shortest(&way);

	if (!text && may_use_dots(&way)) {
		text = spell_by_dots(file->path, header);
		reach = REACH_BY_DOTS;
	} else if (!text && repair->user) {
		text = spell_by_link(&way);
		reach = REACH_BY_LINK;
	}

	if (!text)
		return REACH_NONE;
	if (spelled)
		*spelled = g_steal_pointer(&text);
	return reach;
}

char *include_spelling(FixContext *context, const Target *target, const char *path,
                       const char *header)
{
	g_autoptr(Repair) repair = repair_new(context);
	repair->user = target;

	const CodeFile *file = repair_file(repair, path);
	g_autofree char *spelled = NULL;
	if (file && include_reach(repair, file, header, &spelled) == REACH_AS_IT_IS)
		return g_steal_pointer(&spelled);
	return spell_by_dots(path, header);
}

const char *include_is_barred(Repair *repair, const CodeFile *file, const char *header)
{
	const FixContext *context = repair->context;
	const Target *user = compiler_of(repair, file);
	if (!user)
		return NULL;

	/* A product's header is the product's, even where only a test has failed on it. */
	const GPtrArray *owners = headers_owners(context->headers, file->path);
	if (source_is_header(file->path) && owners->len)
		user = owners->pdata[0];
	if (test_code_has_target(context->tests, user))
		return NULL;

	FOR_EACH (const Target *, owner, headers_owners(context->headers, header))
		if (!test_code_has_target(context->tests, owner) && target_has_source(owner, header))
			return NULL;

	const GPtrArray *compilers = compilers_of_twin(context, header);
	bool is_test_code = compilers->len || (test_code_is_suggested_by(context->tests, header) &&
	                                       !test_code_is_suggested_by(context->tests, file->path));
	FOR_EACH (const Target *, compiler, compilers)
		is_test_code &= test_code_has_target(context->tests, compiler);
	if (!is_test_code)
		return NULL;
	return report_format(context->report, "%s is test code, and %s is not", header, user->name);
}

void include_expect_missing(Repair *repair, const CodeFile *file, const char *spelled)
{
	const char *name =
		report_keep_length(repair->context->report, spelled + 1, strlen(spelled) - 2);
	FOR_EACH (const Cause *, earlier, repair->follow_ups)
		if (g_strcmp0(earlier->subject, name) == 0)
			return;

	Cause *next = repair_add_follow_up(repair, KIND_MISSING_HEADER);
	next->subject = name;
	next->file = file->path;
	next->line = 1;
}
