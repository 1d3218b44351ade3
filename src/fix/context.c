#include "fix/context.h"

#include "base/files.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/prebuilt.h"
#include "fix/log_names.h"
#include "project/graph.h"
#include "symbols/binary.h"

static void free_missing(void *data)
{
	Missing *symbol = data;
	symbol_name_free(symbol->parsed);
	g_ptr_array_unref(symbol->references);
	g_ptr_array_unref(symbol->users);
	g_ptr_array_unref(symbol->user_files);
	g_ptr_array_unref(symbol->matches);
	g_ptr_array_unref(symbol->definers);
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
		if (made && (targets = g_hash_table_lookup(generated, made)))
			g_hash_table_insert(owners, path, g_ptr_array_ref(targets));
	}
}

static GHashTable *index_owners(const Project *project)
{
	GHashTable *owners =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_hash_table_insert(owners, "", g_ptr_array_new());
	FOR_EACH (Target *, target, project->targets) {
		FOR_EACH (const Item *, source, target->sources) {
			if (target->type == TARGET_UTILITY || !*source->value)
				continue;
			if (!g_hash_table_contains(owners, source->value))
				g_hash_table_insert(owners, (char *)source->value, g_ptr_array_new());
			array_add_once(g_hash_table_lookup(owners, source->value), target);
		}
	}
	return owners;
}

static void find_reach(FixContext *context)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	FOR_EACH (Target *, failed, context->failed) {
		g_autoptr(GPtrArray) line = graph_link_line(context->view->project, failed);
		g_ptr_array_insert(line, 0, failed);
		FOR_EACH (Target *, target, line) {
			guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, target)) + 1;
			if (g_hash_table_insert(counts, target, GUINT_TO_POINTER(count)))
				g_ptr_array_add(context->reach, target);
			if (count == context->failed->len)
				g_hash_table_add(context->linked, target);
		}
	}
}

FixContext *context_new(const ProjectView *view, Report *report, Cause *cause)
{
	FixContext *context = g_new(FixContext, 1);
	*context = (FixContext){
		.view = view,
		.report = report,
		.cause = cause,
		.failed = failed_targets(view->project, cause),
		.reach = g_ptr_array_new(),
		.linked = g_hash_table_new(NULL, NULL),
		.missing = g_ptr_array_new_with_free_func(free_missing),
		.candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
		.left_over = g_ptr_array_new(),
		.prebuilt = g_ptr_array_new_with_free_func(prebuilt_free),
		.sources = source_index_new(view->tree, view->cache_folder),
		.units = source_units_new(view->tree),
		.headers = headers_new(context),
		.owners = index_owners(view->project),
		.binaries =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)binary_free),
	};
	index_templates(context->owners, view->tree);
	find_reach(context);
	return context;
}

void context_free(FixContext *context)
{
	g_ptr_array_unref(context->failed);
	g_ptr_array_unref(context->reach);
	g_hash_table_unref(context->linked);
	g_ptr_array_unref(context->missing);
	g_ptr_array_unref(context->candidates);
	g_ptr_array_unref(context->left_over);
	g_ptr_array_unref(context->prebuilt);
	source_index_free(context->sources);
	source_units_free(context->units);
	headers_free(context->headers);
	g_hash_table_unref(context->owners);
	g_hash_table_unref(context->binaries);
	g_free(context);
}

bool context_take_candidate(FixContext *context, Candidate *candidate)
{
	FOR_EACH (const Candidate *, earlier, context->candidates) {
		if (g_str_equal(earlier->fix->patch, candidate->fix->patch)) {
			candidate_free(candidate);
			return false;
		}
	}
	g_ptr_array_add(context->candidates, candidate);
	return true;
}

Candidate *context_add_candidate(FixContext *context, SourceTree *edited, const char *summary, ...)
{
	va_list arguments;
	va_start(arguments, summary);
	g_autofree char *text = g_strdup_vprintf(summary, arguments);
	va_end(arguments);
	Candidate *candidate = candidate_new(context->view, context->report, edited, text);
	g_ptr_array_add(context->candidates, candidate);
	return candidate;
}

void context_conclude(FixContext *context, Reason reason, const char *title, const char *advice)
{
	Cause *cause = context->cause;
	if (context->concluded)
		return;
	context->concluded = true;
	cause->reason = reason;
	if (title)
		cause->title = report_keep(context->report, title);
	if (advice)
		cause->advice = cause->insight
		                    ? report_format(context->report, "%s %s", advice, cause->insight)
		                    : report_keep(context->report, advice);
}

void context_account(FixContext *context, Missing *symbol, const char *name, const char *where)
{
	Provider *provider = NULL;
	FOR_EACH (Provider *, known, context->cause->providers)
		if (g_strcmp0(known->name, name) == 0 && g_strcmp0(known->where, where) == 0)
			provider = known;
	if (!provider) {
		provider = report_new_provider(context->report);
		provider->name = report_keep(context->report, name);
		provider->where = report_keep(context->report, where);
		g_ptr_array_add(context->cause->providers, provider);
	}
	g_ptr_array_add(provider->symbols, (char *)symbol->name);
	symbol->accounted = true;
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
	const GPtrArray *owners = g_hash_table_lookup(context->owners, file);
	return owners ? owners : g_hash_table_lookup(context->owners, "");
}

bool context_is_linked(const FixContext *context, const Target *library)
{
	return g_hash_table_contains(context->linked, library);
}

Binary *context_open_binary(FixContext *context, const char *path)
{
	if (!path || !context->view->project->build_folder)
		return NULL;
	/* A library that is missing now may be built later on. */
	if (!g_hash_table_contains(context->binaries, path) && g_file_test(path, G_FILE_TEST_EXISTS))
		g_hash_table_insert(context->binaries, (char *)path, binary_open(path, NULL));
	return g_hash_table_lookup(context->binaries, path);
}

Binary *context_binary(FixContext *context, const Target *target)
{
	return context_open_binary(context, target->artifact);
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
		if (!symbol->accounted)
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
	};
	g_ptr_array_add(context->missing, symbol);
	return symbol;
}

Definer *missing_add_definer(Missing *symbol, const Target *target, const SourceMatch *source)
{
	FOR_EACH (Definer *, known, symbol->definers)
		if (known->target == target)
			return known;
	Definer *definer = g_new(Definer, 1);
	*definer = (Definer){ .target = target,
		                  .source = source,
		                  .weak = source && (source->is_inline || source->entity->weak) };
	g_ptr_array_add(symbol->definers, definer);
	return definer;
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
