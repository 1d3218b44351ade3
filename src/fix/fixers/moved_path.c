/* A script names a source, a folder or another script that has moved or is misspelt.
 *
 * Any file of a like name may build in its place, so the one that replaces it must be free: nothing
 * else in the scripts speaks of it. Where git shows the move, that decides. Where git shows that
 * the file was deleted, or two files fit, there is no patch. */
#include "base/files.h"
#include "base/text.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_uses.h"
#include "fix/locate/near_names.h"
#include "fix/locate/platforms.h"
#include "fix/locate/renames.h"
#include "fix/locate/script_history.h"
#include "fix/locate/unknown_names.h"

#define MAX_MOVES 200
#define MAX_NAMES_SHOWN 3
#define SOURCE_FOLDERS "src source sources app"

/* Folders in which a file of the same name is another one. */
#define ASIDE \
	"(^|/)(" RETIRED_FOLDERS "|third.?party|3rdparty|" \
	"vendor|external|extern|contrib|docs?|templates?)/"

static bool is_aside(const char *path)
{
	return g_regex_match_simple(ASIDE, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* .c, .cc and .cpp are taken for one another, and so are .h and .hpp. */
static Closeness file_closeness(const char *missing, const char *file)
{
	if (g_str_equal(path_name(missing), path_name(file)))
		return CLOSENESS_LETTERS;

	g_autofree char *folder = path_folder(missing);
	bool same_kind = source_is_code(missing) && source_is_code(file) &&
	                 source_is_header(missing) == source_is_header(file);
	bool same_ending = g_str_equal(path_extension(missing), path_extension(file));
	if (path_below(folder, file) != path_name(file) || (!same_kind && !same_ending))
		return CLOSENESS_NONE;

	g_autofree char *missing_stem = path_stem(missing);
	g_autofree char *stem = path_stem(file);
	Closeness closeness = names_closeness(missing_stem, stem);
	return same_ending || closeness == CLOSENESS_LETTERS ? closeness : CLOSENESS_NONE;
}

/* A shared and a static library may have one list each, of which only one was kept up. Two programs
 * that share a source still have a main.c each, unless git shows the move. */
static bool belongs_elsewhere(const FixContext *context, const char *missing, const char *file,
                              bool has_moved)
{
	FOR_EACH (const Target *, owner, context_owners(context, file)) {
		bool is_twin = false;
		FOR_EACH (const Target *, user, context_owners(context, missing)) {
			if (user == owner)
				return true;
			if (user->type == owner->type && !has_moved)
				continue;
			FOR_EACH (const Item *, source, user->sources)
				is_twin |= target_has_source(owner, source->value);
		}
		if (!is_twin)
			return true;
	}
	return false;
}

/* Whether `longer` is `shorter` with one more part, as src/net/tcp and lib/src/net are for src/net.
 */
static bool has_one_more_part(const char *longer, const char *shorter)
{
	g_auto(GStrv) parts = g_strsplit(longer, "/", -1);
	g_auto(GStrv) fewer = g_strsplit(shorter, "/", -1);
	guint same = 0;
	while (parts[same] && fewer[same] && g_str_equal(parts[same], fewer[same]))
		same++;
	return parts[same] &&
	       g_strv_equal((const char *const *)parts + same + 1, (const char *const *)fewer + same);
}

/* Whether another of the target's sources has gone the same way. */
static bool has_company(const FixContext *context, const Target *user, const char *missing,
                        const char *to)
{
	const SourceTree *tree = context->view->tree;
	g_autofree char *from = path_folder(missing);
	FOR_EACH (const Item *, source, user->sources) {
		const char *rest = path_below(from, source->value);
		if (!rest || g_str_equal(source->value, missing) || tree_has_file(tree, source->value))
			continue;

		g_autofree char *moved = g_build_filename(to, rest, NULL);
		if (tree_has_file(tree, moved))
			return true;
	}
	return false;
}

/* Any main.c, or a plugin that registers itself, builds in the place of another. So a source in a
 * folder unlike the old one needs more than its name. */
static bool is_stranger(const FixContext *context, const char *missing, const char *file)
{
	g_autofree char *from = path_folder(missing);
	g_autofree char *to = path_folder(file);
	if (!source_is_code(file) || source_is_header(file) ||
	    g_str_equal(path_name(from), path_name(to)) || names_closeness(from, to))
		return false;

	FOR_EACH (const Target *, user, context_owners(context, missing))
		if (g_str_equal(path_name(to), user->name) || has_company(context, user, missing, to) ||
		    code_uses_source(context, user, file))
			return false;

	/* A folder further down often has a program of its own. */
	g_autofree char *stem = path_stem(file);
	if (g_str_equal(stem, "main") && !name_among(path_name(to), SOURCE_FOLDERS))
		return !has_one_more_part(from, to);
	return !has_one_more_part(from, to) && !has_one_more_part(to, from);
}

/* With one letter in the place of another, a name may be another word, as in plugin_read and
 * plugin_real. A source that nothing calls would then build just as well. */
static bool may_be_other_word(const FixContext *context, const char *missing, const char *file)
{
	if (strlen(missing) != strlen(file) || !source_is_code(file) || source_is_header(file))
		return false;

	guint differences = 0;
	for (size_t at = 0; missing[at]; at++)
		differences += missing[at] != file[at];

	g_autofree char *missing_stem = path_stem(missing);
	g_autofree char *stem = path_stem(file);
	if (differences != 1 || names_closeness(missing_stem, stem) != CLOSENESS_TYPO ||
	    g_str_equal(stem, "main"))
		return false;

	g_autoptr(GPtrArray) headers = source_includes(context->view->tree, file);
	FOR_EACH (const char *, header, headers) {
		g_autofree char *header_stem = path_stem(header);
		if (g_str_equal(header_stem, stem))
			return false;
	}
	FOR_EACH (const Target *, user, context_owners(context, missing))
		if (g_str_equal(user->name, stem) || code_uses_source(context, user, file))
			return false;
	return true;
}

static bool is_free(const FixContext *context, const char *missing, const char *file)
{
	if (platform_is_foreign(context->view->tree, file, context->view->project->system) ||
	    (is_aside(file) && !is_aside(missing)) || is_stranger(context, missing, file) ||
	    may_be_other_word(context, missing, file))
		return false;
	if (context_owners(context, file)->len)
		return !belongs_elsewhere(context, missing, file, false) &&
		       g_str_equal(path_name(missing), path_name(file));
	return !scripts_name_file(context->view, file, missing);
}

/* The file that has taken the place of `missing`; or NULL. The cause's evidence says why. */
static const char *find_file(FixContext *context, const char *missing)
{
	const SourceTree *tree = context->view->tree;
	g_autoptr(Rename) rename = renames_find_file(tree, missing);
	if (rename && g_str_equal(rename->from, missing)) {
		context_add_evidence(context, "%s moved %s to %s", rename->change, missing, rename->to);
		if (belongs_elsewhere(context, missing, rename->to, true))
			return NULL;
		return report_keep(context->report, rename->to);
	}

	g_auto(Closest) closest = { 0 };
	FOR_EACH (const char *, file, tree_files(tree)) {
		Closeness closeness = file_closeness(missing, file);
		if (closeness && is_free(context, missing, file))
			closest_offer(&closest, file, closeness);
	}

	if (closest.names && history_has_deleted(tree, missing)) {
		context_add_evidence(context, "%s was deleted, and no new file has its lines", missing);
		return NULL;
	}
	if (closest.names && !closest_only(&closest)) {
		g_autofree char *names = strings_enumerate(closest.names, MAX_NAMES_SHOWN);
		context_add_evidence(context, "%s may each be meant by %s", names, missing);
	}
	return closest_only(&closest);
}

/* Sources */

/* The log has the path as it is written, or as it was on another machine. */
static bool is_logged(const char *logged, const char *path)
{
	g_autofree char *tail = g_canonicalize_filename(logged, "/");
	g_autofree char *whole = g_strconcat("/", path, NULL);
	return g_str_has_suffix(whole, tail) || g_str_has_suffix(tail, whole);
}

static GPtrArray *find_missing_sources(const ProjectView *view)
{
	GPtrArray *missing = g_ptr_array_new();
	FOR_EACH (const Target *, target, view->project->targets)
		FOR_EACH (const Item *, source, target->sources)
			if (*source->value != '/' && *path_extension(source->value) &&
			    missing->len < MAX_MOVES && !tree_has_file(view->tree, source->value))
				strings_add_once(missing, source->value);
	return missing;
}

typedef struct {
	const char *from, *to;
} Move;

/* src/net/conn.c and src/io/conn.c give the move of src/net to src/io, if nothing is left in the
 * old folder and all its missing files are in the new one. */
static Move widen_to_folder(const FixContext *context, Move file, const GPtrArray *missing)
{
	const SourceTree *tree = context->view->tree;
	Move move = file;
	while (g_str_equal(path_name(move.from), path_name(move.to))) {
		g_autofree char *from = path_folder(move.from);
		g_autofree char *to = path_folder(move.to);
		if (!*from || !*to || tree_has_folder(tree, from))
			return move;

		FOR_EACH (const char *, other, missing) {
			const char *rest = path_below(from, other);
			g_autofree char *moved = rest ? g_build_filename(to, rest, NULL) : NULL;
			if (moved && !tree_has_file(tree, moved))
				return move;
		}
		move = (Move){ report_keep(context->report, from), report_keep(context->report, to) };
	}
	return move;
}

/* Whether each target has the files that it had, and the new one for the old. */
static bool has_only_moved(const ProjectView *view, const Project *after, Move file)
{
	FOR_EACH (const Target *, was, view->project->targets) {
		const Target *is = project_find_target(after, was->name);
		if (!is || target_has_source(is, file.from))
			return false;
		if (target_has_source(was, file.from) && !target_has_source(is, file.to))
			return false;

		FOR_EACH (const Item *, source, was->sources) {
			const Item *twin = source_at < is->sources->len ? is->sources->pdata[source_at] : NULL;
			bool is_in_place = twin && g_str_equal(twin->value, source->value);
			if (!is_in_place && tree_has_file(view->tree, source->value) &&
			    !target_has_source(is, source->value))
				return false;
		}
	}
	return true;
}

/* The edit so far, with one more move if that has the wanted effect. Returns whether it does. */
static bool try_move(const FixContext *context, ProjectEdit **edit, Move move, Move file)
{
	const ProjectView *view = context->view;
	g_autoptr(ProjectEdit) next =
		edit_move_path(*edit ? (*edit)->tree : view->tree, move.from, move.to);
	if (next)
		next->project = view->estimate(view, next->tree, NULL);
	if (!next || !next->project || !has_only_moved(view, next->project, file))
		return false;

	if (*edit) {
		g_autofree char *last = next->summary;
		next->summary = g_strdup_printf("%s; %s", (*edit)->summary, last);
		project_edit_free(*edit);
	}
	*edit = g_steal_pointer(&next);
	return true;
}

static bool is_still_listed(const ProjectEdit *edit, const char *path)
{
	FOR_EACH (const Target *, target, edit->project->targets)
		if (target_has_source(target, path))
			return true;
	return false;
}

static const char *follow_source(FixContext *context, ProjectEdit **edit, const char *from,
                                 const GPtrArray *missing)
{
	Move file = { from, find_file(context, from) };
	if (!file.to)
		return NULL;

	Move folder = widen_to_folder(context, file, missing);
	bool has_moved = folder.from != from && try_move(context, edit, folder, file);
	return has_moved || try_move(context, edit, file, file) ? file.to : NULL;
}

static void conclude(FixContext *context, const char *from, const char *to)
{
	Report *report = context->report;
	context_conclude(context, REASON_WRONG_NAME,
	                 report_format(report, "there is no %s, but there is %s", from, to),
	                 report_format(report, "Write %s in its place.", to));
}

static const char *find_logged(const FixContext *context, const GPtrArray *missing)
{
	const char *script = script_of_cause(context);
	const char *found = NULL;
	FOR_EACH (const char *, path, missing) {
		if (!is_logged(context->cause->subject, path))
			continue;
		FOR_EACH (const Target *, user, context_owners(context, path))
			if (user->call && g_strcmp0(user->call->file, script) == 0)
				return path;
		if (!found)
			found = path;
	}
	return found;
}

/* CMake names one missing source of a target, but its neighbours have often gone with it. Other
 * files that the evaluator misses may be generated in a way that it does not see. */
static bool is_gone_too(const FixContext *context, const char *first, const char *other)
{
	g_autofree char *folder = path_folder(first);
	if (path_below(folder, other) == path_name(other))
		return true;
	FOR_EACH (const Site *, site, context->cause->sites)
		if (site->message && strstr(site->message, path_name(other)))
			return true;
	return false;
}

static bool fix_sources(FixContext *context)
{
	g_autoptr(GPtrArray) missing = find_missing_sources(context->view);
	const char *first = find_logged(context, missing);
	g_autoptr(ProjectEdit) edit = NULL;
	const char *to = first ? follow_source(context, &edit, first, missing) : NULL;
	if (!to)
		return first != NULL;

	FOR_EACH (const char *, other, missing)
		if (is_gone_too(context, first, other) && is_still_listed(edit, other))
			follow_source(context, &edit, other, missing);

	FOR_EACH (const char *, path, missing)
		if (!is_still_listed(edit, path))
			FOR_EACH (const Target *, user, context_owners(context, path))
				array_add_once(edit->targets, user);

	if (context->view->has_build_tree)
		g_clear_pointer(&edit->project, project_unref);
	context_add_edit(context, edit);
	conclude(context, first, to);
	return true;
}

/* Folders and scripts */

static const char *find_folder(FixContext *context, const char *missing)
{
	const ProjectView *view = context->view;
	g_autofree char *script = g_build_filename(missing, "CMakeLists.txt", NULL);
	g_autoptr(Rename) rename = renames_find_file(view->tree, script);
	if (rename && g_str_equal(rename->from, script) &&
	    g_str_equal(path_name(rename->to), "CMakeLists.txt")) {
		g_autofree char *folder = path_folder(rename->to);
		context_add_evidence(context, "%s moved %s to %s", rename->change, missing, folder);
		return scripts_add_folder(view, folder) ? NULL : report_keep(context->report, folder);
	}
	if (history_has_deleted(view->tree, script))
		return NULL;

	g_autoptr(GPtrArray) folders = scripts_unbuilt_folders(view);
	g_auto(Closest) closest = { 0 };
	FOR_EACH (const char *, folder, folders) {
		Closeness closeness = names_closeness(missing, folder);
		if (g_str_equal(path_name(missing), path_name(folder)))
			closeness = CLOSENESS_LETTERS;
		if (closeness && is_aside(folder) == is_aside(missing) && !scripts_add_folder(view, folder))
			closest_offer(&closest, folder, closeness);
	}
	return report_keep(context->report, closest_only(&closest));
}

/* A submodule that is not checked out is no mistake of the script's. */
static bool is_in_submodule(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) bytes = tree_read(tree, ".gitmodules");
	if (!bytes || !g_bytes_get_size(bytes))
		return false;

	g_auto(GStrv) words = g_strsplit_set(g_bytes_get_data(bytes, NULL), " \t\r\n=", -1);
	for (char **word = words; *word; word++)
		if (**word && path_below(*word, path))
			return true;
	return false;
}

static void fix_script(FixContext *context)
{
	const Cause *cause = context->cause;
	const ProjectView *view = context->view;
	const char *script = script_of_cause(context);
	g_autofree char *missing =
		script ? scripts_path_at(view, script, cause->line, cause->subject) : NULL;
	if (!missing || !g_str_equal(path_name(missing), path_name(cause->subject)) ||
	    tree_has_file(view->tree, missing) || is_in_submodule(view->tree, missing))
		return;

	bool is_folder =
		strstr(cause->message, "add_subdirectory") || strstr(cause->message, "source directory");
	const char *to = is_folder ? find_folder(context, missing) : find_file(context, missing);
	g_autoptr(ProjectEdit) edit = to ? edit_move_path(view->tree, missing, to) : NULL;
	if (!edit)
		return;

	context_add_edit(context, edit);
	conclude(context, missing, to);
}

void fix_moved_path(FixContext *context)
{
	if (!fix_sources(context) && context->cause->message)
		fix_script(context);
}
