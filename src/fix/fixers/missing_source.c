/* The definition is in a file that no library compiles: add it beside its neighbours. */
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/choose/score.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/rivals.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/neighbours.h"
#include "fix/locate/platforms.h"

#define MAX_HOMES 3

/* The words by which a file's path says what processor it is for, the commonest first. */
static const char *const processors[] = { "x86|x64|amd64|i386|sse[0-9]*|avx[0-9]*",
	                                      "arm|arm64|aarch64|neon",
	                                      "ppc|ppc64|powerpc",
	                                      "riscv|riscv64|rvv",
	                                      "mips|mips64",
	                                      "s390x?",
	                                      "loongarch|loongarch64" };

/* Above 0 for a file of the processor that the user's other sources are for, or else of the
 * commonest; below 0 for another's. */
static int processor_fit(const FixContext *context, const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(processors); i++) {
		g_autoptr(GRegex) word = path_word_pattern(processors[i]);
		if (!g_regex_match(word, path, 0, NULL))
			continue;
		FOR_EACH (const Target *, target, context->in_link)
			FOR_EACH (const Item *, source, target->sources)
				if (!source_is_header(source->value) && g_regex_match(word, source->value, 0, NULL))
					return 2;
		return i == 0 ? 1 : -1;
	}
	return 0;
}

static int score_file(const FixContext *context, const Missing *symbol, const char *file)
{
	const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
	const Target *user = symbol->users->pdata[0];
	g_autofree char *beside = g_build_filename(user->folder, "CMakeLists.txt", NULL);
	int nearness = (int)source_nearness(file, declared ? declared->file : beside);
	return 100 * platform_fit(file, context->view->project->system) +
	       20 * processor_fit(context, file) + nearness - 50 * looks_like_test_double(file) -
	       40 * (context_owners(context, file)->len > 0);
}

/* A file that only another program compiles will do too, unless it is that program's main. NULL
 * without a file, or where two suit equally well: the cause then shows both. */
static const char *choose_file(FixContext *context, Missing *symbol)
{
	const SourceMatch *best = NULL, *equal = NULL;
	int best_score = G_MININT;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		const GPtrArray *owners = context_owners(context, match->file);
		bool usable = match->kind == MATCH_DEFINITION && !match->local &&
		              !source_is_header(match->file) && source_is_code(match->file) &&
		              !platform_is_foreign(context->view->tree, match->file,
		                                   context->view->project->system) &&
		              !(owners->len && g_str_equal(symbol->name, "main")) &&
		              !facts_linked_owner(context, match->file);
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->source == match)
				usable = usable && !target_is_library(definer->target) &&
				         !array_has(context->in_link, definer->target);
		if (!usable)
			continue;

		int score = score_file(context, symbol, match->file);
		if (!best || score > best_score) {
			best = match;
			best_score = score;
			equal = NULL;
		} else if (score == best_score && !g_str_equal(match->file, best->file)) {
			equal = match;
		}
	}

	if (!best || (equal && rivals_explain_files(context, symbol, best, equal)))
		return NULL;
	return best->file;
}

typedef struct {
	const Target *target;
	size_t score;
} Home;

static int compare_homes(const void *left, const void *right)
{
	size_t a = ((const Home *)left)->score, b = ((const Home *)right)->score;
	return (a < b) - (a > b);
}

static bool hides_symbols(const Project *project, const Target *target)
{
	return target->type == TARGET_SHARED &&
	       (g_str_equal(project->system, "Windows") ||
	        g_strcmp0(target_property(target, "C_VISIBILITY_PRESET"), "hidden") == 0 ||
	        g_strcmp0(target_property(target, "CXX_VISIBILITY_PRESET"), "hidden") == 0);
}

static guint count_sources_in(const Target *target, const char *folder)
{
	guint count = 0;
	FOR_EACH (const Item *, source, target->sources)
		count += path_below(folder, source->value) == path_name(source->value);
	return count;
}

/* The file and its header lie among a program's own sources, in a folder that is no library's main
 * one, and no other target includes the header. A test lies beside the code that it tests. */
static bool is_part_of_program(const FixContext *context, const Missing *symbol, const char *file)
{
	const Target *program = symbol->users->pdata[0];
	const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
	if (symbol->users->len > 1 || program->type != TARGET_EXECUTABLE || !declared ||
	    target_property(program, PROPERTY_RUN_AS_TEST) || strcasestr(program->name, "test"))
		return false;

	g_autofree char *folder = path_folder(file);
	if (path_below(folder, declared->file) != path_name(declared->file) ||
	    count_sources_in(program, folder) < program->sources->len)
		return false;
	FOR_EACH (const Target *, target, context->in_link)
		if (target != program && 2 * count_sources_in(target, folder) >= target->sources->len &&
		    target->sources->len)
			return false;

	g_autoptr(GPtrArray) near = g_ptr_array_new();
	FOR_EACH (Target *, target, context->view->project->targets)
		if (target != program && count_sources_in(target, folder) &&
		    (target_is_library(target) || target->type == TARGET_EXECUTABLE))
			g_ptr_array_add(near, target);

	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_ptr_array_add(texts, (char *)path_name(declared->file));
	g_autoptr(GPtrArray) others = neighbours_with_text(context, program, near, texts);
	return !others->len;
}

/* Where the file's nearest neighbours are compiled, then where its header belongs. */
static size_t score_home(const FixContext *context, const Missing *symbol, const Target *target,
                         const char *file)
{
	size_t nearest = 0, neighbours = 0;
	FOR_EACH (const Item *, source, target->sources) {
		size_t nearness =
			source_is_header(source->value) ? 0 : source_nearness(source->value, file);
		neighbours = nearness > nearest ? 1 : neighbours + (nearness == nearest);
		nearest = MAX(nearest, nearness);
	}
	const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
	bool owns_header =
		declared && array_has(headers_owners(context->headers, declared->file), target);
	bool has_class = false;
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		has_class |= match->kind == MATCH_CLASS && target_has_source(target, match->file);
	bool is_user = array_has(symbol->users, target);
	bool program_only = g_str_equal(symbol->name, "main") || context_owners(context, file)->len ||
	                    (is_user && is_part_of_program(context, symbol, file));
	bool shares =
		target_is_library(target) && (is_user || !hides_symbols(context->view->project, target));
	return 100000 * (program_only && is_user) + 1000 * nearest + 400 * owns_header +
	       200 * has_class + 100 * shares + 50 * is_user + MIN(neighbours, 40);
}

static GArray *rank_homes(const FixContext *context, const Missing *symbol, const char *file)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_copy((GPtrArray *)context->in_link, NULL, NULL);
	FOR_EACH (const Target *, target, context->in_link)
		FOR_EACH (const char *, name, target->object_libraries)
			array_add_once(targets, project_find_target(context->view->project, name));
	GArray *homes = g_array_new(false, false, sizeof(Home));
	FOR_EACH (const Target *, target, targets) {
		if (!target || target->imported || !target->sources->len)
			continue;
		if (symbol->left_open_by && !array_has(symbol->users, target))
			continue;
		if (symbol->branch_mate && !array_has(target->sources, symbol->branch_mate))
			continue;
		Home home = { target, score_home(context, symbol, target, file) };
		g_array_append_val(homes, home);
	}
	g_array_sort(homes, compare_homes);
	return homes;
}

static bool builds_anything_in(const Project *project, const char *folder)
{
	FOR_EACH (const Target *, target, project->targets) {
		if (target->folder && path_below(folder, target->folder))
			return true;
		FOR_EACH (const Item *, source, target->sources)
			if (path_below(folder, source->value) && !source_is_header(source->value))
				return true;
	}
	return false;
}

/* The file may belong to a folder with a script of its own, of which this build uses nothing.
 * Compiling one file of such a folder into another target would link, and be wrong. */
static bool take_unused_folder(FixContext *context, const Missing *symbol, const char *file)
{
	g_autofree char *folder = scripts_folder_listing(context->view, file);
	if (!folder || builds_anything_in(context->view->project, folder))
		return false;

	g_autofree char *title = g_strdup_printf("%s needs %s, whose folder is not part of the build",
	                                         context_failed_name(context), file);
	g_autofree char *advice = g_strdup_printf(
		"%s/CMakeLists.txt lists that file, and makes no target in this configuration. Add "
		"the folder with add_subdirectory(), and link its library.",
		folder);
	context_conclude(context, REASON_MISSING_SOURCE, title, advice);
	missing_folder_add_and_link(context, symbol, file);
	return true;
}

typedef struct {
	const char *file;
	GArray *homes;
	GPtrArray *guard; /* of Condition; or NULL */
} Orphan;

static void clear_orphan(void *data)
{
	Orphan *orphan = data;
	g_array_unref(orphan->homes);
	g_clear_pointer(&orphan->guard, g_ptr_array_unref);
}

/* The conditions under which the only one of `homes` has `mate`; NULL without any. */
static GPtrArray *guard_like(const ProjectView *view, const Item *mate, const GArray *homes)
{
	if (!mate || !homes->len)
		return NULL;

	g_autoptr(ConditionReader) reader = condition_reader_new(view->tree, view->project);
	g_autoptr(GPtrArray) guard = conditions_around_source(reader, mate);
	g_autoptr(GPtrArray) implied =
		conditions_around(reader, g_array_index(homes, Home, 0).target->call);
	conditions_remove(guard, implied);
	return guard->len ? g_steal_pointer(&guard) : NULL;
}

static GArray *find_orphans(FixContext *context)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	GArray *orphans = g_array_new(false, false, sizeof(Orphan));
	g_array_set_clear_func(orphans, clear_orphan);
	FOR_EACH (Missing *, symbol, context->missing) {
		bool open = !symbol->taken_by && symbol->users->len;
		const char *file = open ? choose_file(context, symbol) : NULL;
		if (!file)
			continue;
		context_account(context, symbol, path_name(file), file);
		if (strings_have(files, file))
			continue;
		g_ptr_array_add(files, (char *)file);
		if (take_unused_folder(context, symbol, file))
			continue;
		Orphan orphan = { file, rank_homes(context, symbol, file), NULL };
		orphan.guard = guard_like(context->view, symbol->branch_mate, orphan.homes);
		if (symbol->branch_mate && !orphan.guard)
			g_array_set_size(orphan.homes, 0);
		g_array_append_val(orphans, orphan);
	}
	return orphans;
}

/* One patch, which puts each file into its `rank`th best home, or its last. */
static void propose(FixContext *context, const GArray *orphans, guint rank)
{
	g_autoptr(GArray) additions = g_array_new(false, false, sizeof(SourceAddition));
	bool is_new = false;
	for (guint i = 0; i < orphans->len; i++) {
		const Orphan *orphan = &g_array_index(orphans, Orphan, i);
		if (!orphan->homes->len)
			continue;
		if (rank < orphan->homes->len)
			is_new = true;

		const Home *home = &g_array_index(orphan->homes, Home, MIN(rank, orphan->homes->len - 1));
		SourceAddition addition = { home->target, orphan->file, orphan->guard };
		g_array_append_val(additions, addition);
	}
	if (!is_new)
		return;

	/* Only the best patch is worth loading the model again. */
	g_autoptr(ProjectEdit) edit = edit_add_sources(context->view, additions, rank == 0);
	if (!edit)
		return;

	/* The gates may write the candidate's sources again under other guards, and lose these. */
	bool has_guard = false;
	for (guint i = 0; i < additions->len; i++)
		has_guard |= g_array_index(additions, SourceAddition, i).guard != NULL;
	Candidate *candidate = context_add_edit(context, edit);
	if (!has_guard)
		candidate->sources = g_steal_pointer(&additions);
}

void fix_missing_source(FixContext *context)
{
	g_autoptr(GArray) orphans = find_orphans(context);
	if (!orphans->len)
		return;
	for (guint rank = 0; rank < MAX_HOMES; rank++)
		propose(context, orphans, rank);
	const char *file = g_array_index(orphans, Orphan, 0).file,
			   *failed = context_failed_name(context);
	Report *report = context->report;
	context_conclude(
		context, REASON_MISSING_SOURCE,
		report_format(report, "%s needs %s, which %s", failed, file,
	                  context_owners(context, file)->len ? "only other programs compile"
	                                                     : "no target compiles"),
		report_format(report, "Add %s to the sources of %s or of a library that it links.", file,
	                  failed));
}
