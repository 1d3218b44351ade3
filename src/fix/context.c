#include "fix/context.h"

#include "base/files.h"
#include "fix/gates/copies.h"
#include "fix/gates/test_code.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/prebuilt.h"
#include "fix/log_names.h"
#include "project/graph.h"
#include "symbols/binary.h"

/* What fixers may not change, or need not see. */
typedef struct ContextState {
	Cause *cause;
	bool concluded;
	const Fixer *running;
	GPtrArray *failed, *in_link, *missing, *candidates;
	GHashTable *linked;   /* the set of Targets that every failed target is, or links */
	GHashTable *owners;   /* source file to an array of the Targets that compile it */
	GPtrArray *no_owners; /* stays empty */
	GHashTable *binaries; /* path to Binary */
} ContextState;

static void free_missing(void *data)
{
	Missing *symbol = data;
	symbol_name_free(symbol->parsed);
	g_ptr_array_unref(symbol->references);
	g_ptr_array_unref(symbol->users);
	g_ptr_array_unref(symbol->user_files);
	g_ptr_array_unref(symbol->matches);
	g_ptr_array_unref(symbol->definers);
	g_ptr_array_unref(symbol->set_aside);
	g_ptr_array_unref(symbol->objections);
	g_free(symbol);
}

/* A template belongs to the targets that compile a generated file of its name. */
static void index_templates(GHashTable *owners, const SourceTree *tree)
{
	g_autoptr(GHashTable) generated = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter files;
	void *source, *targets;
	g_hash_table_iter_init(&files, owners);
	while (g_hash_table_iter_next(&files, &source, &targets))
		if (!tree_has_file(tree, source))
			g_hash_table_insert(generated, (char *)path_name(source), targets);

	FOR_EACH (char *, path, tree_files(tree)) {
		g_autofree char *made = source_made_from(path);
		if (!made)
			continue;

		GPtrArray *compilers = g_hash_table_lookup(generated, made);
		if (compilers)
			g_hash_table_insert(owners, path, g_ptr_array_ref(compilers));
	}
}

static GHashTable *index_owners(const ProjectView *view)
{
	GHashTable *owners =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (Target *, target, view->project->targets) {
		FOR_EACH (const Item *, source, target->sources) {
			if (target->type == TARGET_UTILITY || !*source->value)
				continue;

			if (!g_hash_table_contains(owners, source->value))
				g_hash_table_insert(owners, (char *)source->value, g_ptr_array_new());
			array_add_once(g_hash_table_lookup(owners, source->value), target);
		}
	}

	index_templates(owners, view->tree);
	return owners;
}

/* Fills `in_link` with what any failed target links, and `linked` with what they all do. */
static void read_link_lines(ContextState *state, const Project *project)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	FOR_EACH (Target *, failed, state->failed) {
		g_autoptr(GPtrArray) line = graph_link_line(project, failed);
		g_ptr_array_insert(line, 0, failed);

		FOR_EACH (Target *, target, line) {
			guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, target)) + 1;
			g_hash_table_insert(counts, target, GUINT_TO_POINTER(count));
			if (count == 1)
				g_ptr_array_add(state->in_link, target);
			if (count == state->failed->len)
				g_hash_table_add(state->linked, target);
		}
	}
}

FixContext *context_new(const ProjectView *view, Report *report, Cause *cause,
                        GPtrArray *candidates)
{
	/* The prover may look at one cause again, in another tree. */
	g_ptr_array_set_size(cause->providers, 0);

	ContextState *state = g_new(ContextState, 1);
	*state = (ContextState){
		.cause = cause,
		.failed = failed_targets(view->project, cause),
		.in_link = g_ptr_array_new(),
		.missing = g_ptr_array_new_with_free_func(free_missing),
		.candidates = candidates,
		.linked = g_hash_table_new(NULL, NULL),
		.owners = index_owners(view),
		.no_owners = g_ptr_array_new(),
		.binaries =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)binary_free),
	};
	read_link_lines(state, view->project);

	FixContext *context = g_new(FixContext, 1);
	*context = (FixContext){
		.view = view,
		.report = report,
		.cause = cause,
		.failed = state->failed,
		.in_link = state->in_link,
		.missing = state->missing,
		.candidates = candidates,
		.sources = source_index_new(view->tree, view->cache_folder),
		.units = source_units_new(view->tree),
		.headers = headers_new(context),
		.prebuilt = g_ptr_array_new_with_free_func(prebuilt_free),
		.state = state,
	};
	context->tests = test_code_new(context);
	context->copies = copies_new(context);
	return context;
}

void context_run(FixContext *context, const Fixer *fixer)
{
	context->state->running = fixer;
	fixer->run(context);
}

void context_free(FixContext *context)
{
	ContextState *state = context->state;
	g_ptr_array_unref(state->failed);
	g_ptr_array_unref(state->in_link);
	g_ptr_array_unref(state->missing);
	g_hash_table_unref(state->linked);
	g_hash_table_unref(state->owners);
	g_ptr_array_unref(state->no_owners);
	g_hash_table_unref(state->binaries);
	g_free(state);

	g_ptr_array_unref(context->prebuilt);
	source_index_free(context->sources);
	source_units_free(context->units);
	headers_free(context->headers);
	test_code_free(context->tests);
	copies_free(context->copies);
	g_free(context);
}

void context_add_candidate(FixContext *context, Candidate *candidate)
{
	candidate->fixer = context->state->running;
	g_ptr_array_add(context->state->candidates, candidate);
}

bool context_add_distinct_candidate(FixContext *context, Candidate *candidate)
{
	FOR_EACH (const Candidate *, earlier, context->candidates) {
		if (g_str_equal(earlier->fix->patch, candidate->fix->patch)) {
			candidate_free(candidate);
			return false;
		}
	}

	context_add_candidate(context, candidate);
	return true;
}

Candidate *context_add_edit(FixContext *context, const ProjectEdit *edit)
{
	Candidate *candidate = candidate_for_edit(context->view, context->report, edit);
	context_add_candidate(context, candidate);
	return candidate;
}

void context_conclude(FixContext *context, Reason reason, const char *title, const char *advice)
{
	if (context->state->concluded)
		return;
	context->state->concluded = true;

	Cause *cause = context->state->cause;
	cause->reason = reason;
	if (title)
		cause->title = report_keep(context->report, title);

	if (advice && cause->insight)
		cause->advice = report_format(context->report, "%s %s", advice, cause->insight);
	else if (advice)
		cause->advice = report_keep(context->report, advice);
}

bool context_is_concluded(const FixContext *context)
{
	return context->state->concluded;
}

void context_correct_kind(FixContext *context, Kind kind)
{
	context->state->cause->kind = kind;
}

void context_add_provider(FixContext *context, Provider *provider)
{
	g_ptr_array_add(context->state->cause->providers, provider);
}

void context_add_site(FixContext *context, Site *site)
{
	g_ptr_array_add(context->state->cause->sites, site);
}

void context_add_evidence(FixContext *context, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	report_add_line(context->report, context->state->cause->evidence, "%s", line);
}

void context_reject(const FixContext *context, const char *summary, const char *why)
{
	report_reject(context->report, context->state->cause, summary, why);
}

static Provider *provider_for(FixContext *context, const char *name, const char *where)
{
	FOR_EACH (Provider *, known, context->cause->providers)
		if (g_strcmp0(known->name, name) == 0 && g_strcmp0(known->where, where) == 0)
			return known;

	Provider *provider = report_new_provider(context->report);
	provider->name = report_keep(context->report, name);
	provider->where = report_keep(context->report, where);
	context_add_provider(context, provider);
	return provider;
}

void context_account(FixContext *context, Missing *symbol, const char *name, const char *where)
{
	Provider *provider = provider_for(context, name, where);
	g_ptr_array_add(provider->symbols, (char *)symbol->name);
	if (!symbol->taken_by)
		symbol->taken_by = context->state->running;
}

Site *context_site(FixContext *context, const char *file, unsigned line)
{
	return site_in_tree(context->report, context->view->tree, file, line);
}

const char *context_find_file(const FixContext *context, const char *logged)
{
	return file_in_log(context->view->tree, context->failed, logged);
}

const GPtrArray *context_owners(const FixContext *context, const char *file)
{
	const GPtrArray *owners = g_hash_table_lookup(context->state->owners, file);
	return owners ? owners : context->state->no_owners;
}

GPtrArray *context_compiled_in(const FixContext *context, const char *folder)
{
	GPtrArray *found = g_ptr_array_new();
	GHashTableIter files;
	void *path;
	g_hash_table_iter_init(&files, context->state->owners);
	while (g_hash_table_iter_next(&files, &path, NULL))
		if (path_below(folder, path) == path_name(path))
			g_ptr_array_add(found, path);
	return found;
}

bool context_is_linked(const FixContext *context, const Target *library)
{
	return g_hash_table_contains(context->state->linked, library);
}

Binary *context_open_binary(FixContext *context, const char *path)
{
	if (!path || !context->view->has_build_tree)
		return NULL;

	/* A library that is missing now may be built later on, so its absence is not remembered. */
	GHashTable *binaries = context->state->binaries;
	if (!g_hash_table_contains(binaries, path) && g_file_test(path, G_FILE_TEST_EXISTS))
		g_hash_table_insert(binaries, (char *)path, binary_open(path, NULL));
	return g_hash_table_lookup(binaries, path);
}

Binary *context_binary(FixContext *context, const Target *target)
{
	return context_open_binary(context, target->artifact);
}

bool context_has_read_binary(const FixContext *context, const Target *target)
{
	return target->artifact && g_hash_table_lookup(context->state->binaries, target->artifact);
}

void context_forget_binary(FixContext *context, const Target *target)
{
	if (target->artifact)
		g_hash_table_remove(context->state->binaries, target->artifact);
}

const char *context_failed_name(const FixContext *context)
{
	if (context->failed->len)
		return ((const Target *)context->failed->pdata[0])->name;
	return context->cause->target ? context->cause->target : "the failed target";
}

GPtrArray *context_unaccounted(const FixContext *context)
{
	GPtrArray *symbols = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, context->missing)
		if (!symbol->taken_by)
			g_ptr_array_add(symbols, symbol);
	return symbols;
}

const SourceMatch *missing_match(const Missing *symbol, MatchKind kind)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (match->kind == kind)
			return match;
	return NULL;
}

Missing *context_add_missing(FixContext *context, const char *name)
{
	Missing *symbol = g_new(Missing, 1);
	*symbol = (Missing){
		.name = name,
		.parsed = symbol_name_parse(name),
		.references = g_ptr_array_new(),
		.users = g_ptr_array_new(),
		.user_files = g_ptr_array_new(),
		.matches = g_ptr_array_new_with_free_func(g_free),
		.definers = g_ptr_array_new_with_free_func(g_free),
		.set_aside = g_ptr_array_new_with_free_func(g_free),
		.objections = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(context->state->missing, symbol);
	return symbol;
}

void context_clear_missing(FixContext *context)
{
	g_ptr_array_set_size(context->state->missing, 0);
}

Definer *missing_add_definer(Missing *symbol, const Target *target, const SourceMatch *source)
{
	FOR_EACH (Definer *, known, symbol->definers)
		if (known->target == target)
			return known;

	Definer *definer = g_new0(Definer, 1);
	definer->target = target;
	definer->source = source;
	definer->weak = source && (source->is_inline || source->entity->weak);
	g_ptr_array_add(symbol->definers, definer);
	return definer;
}

void missing_add_objection(Missing *symbol, Objection objection)
{
	g_ptr_array_add(symbol->objections, g_memdup2(&objection, sizeof objection));
}

const char *missing_link_name(const Missing *symbol)
{
	return symbol->mangled ? symbol->mangled : symbol->name;
}

bool definer_is_sure(const Definer *definer)
{
	return definer->in_binary || (definer->source && definer->source->kind == MATCH_DEFINITION);
}

bool missing_has_library(const Missing *symbol)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer_is_sure(definer) && target_is_library(definer->target))
			return true;
	return false;
}
