#include "fix/code/repair.h"

#include "fix/code/include_wants.h"
#include "fix/locate/renames.h"

#define MAX_SUMMARIES 3
#define CXX_98 98

typedef struct {
	const CodeFile *file;
	const char *start, *end;
	const char *directive;
} Guard;

static char *format_text(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
static char *format_text(const char *format, va_list arguments)
{
	return format ? g_strdup_vprintf(format, arguments) : NULL;
}

static void free_rename_or_null(void *rename)
{
	if (rename)
		rename_free(rename);
}

/* An EarlierFile, and the text that it points into. */
typedef struct {
	EarlierFile earlier;
	GPtrArray *texts;
} HeldFile;

static void free_held_file(void *data)
{
	HeldFile *held = data;
	code_file_free(held->earlier.file);
	g_ptr_array_unref(held->texts);
	g_free(held);
}

Repair *repair_new(FixContext *context)
{
	Repair *repair = g_new(Repair, 1);
	*repair = (Repair){
		.context = context,
		.user = context->failed->len ? context->failed->pdata[0] : NULL,
		.edit = code_edit_new(),
		.includes = g_ptr_array_new_with_free_func(wanted_include_free),
		.follow_ups = g_ptr_array_new(),
		.at_first_error = true,
		.files =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)code_file_free),
		.earlier_files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.renames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_rename_or_null),
		.guards = g_ptr_array_new_with_free_func(g_free),
		.summaries = g_ptr_array_new(),
		.evidence = g_ptr_array_new(),
	};
	return repair;
}

void repair_free(Repair *repair)
{
	code_edit_free(repair->edit);
	g_ptr_array_unref(repair->includes);
	g_ptr_array_unref(repair->follow_ups);
	g_hash_table_unref(repair->files);
	g_hash_table_unref(repair->earlier_files);
	g_hash_table_unref(repair->renames);
	g_ptr_array_unref(repair->guards);
	g_ptr_array_unref(repair->summaries);
	g_ptr_array_unref(repair->evidence);
	g_free(repair);
}

const CodeFile *repair_file(Repair *repair, const char *path)
{
	CodeFile *file = g_hash_table_lookup(repair->files, path);
	const Outline *outline = file ? NULL : source_index_outline(repair->context->sources, path);
	if (outline) {
		file = code_file_new(report_keep(repair->context->report, path), outline);
		g_hash_table_insert(repair->files, (char *)file->path, file);
	}
	return file;
}

const GPtrArray *repair_earlier_files(Repair *repair, const CodeFile *file)
{
	GPtrArray *files = g_hash_table_lookup(repair->earlier_files, file);
	if (files)
		return files;

	files = g_ptr_array_new_with_free_func(free_held_file);
	g_autoptr(GPtrArray) texts = earlier_texts(repair->context->view->tree, file->path);
	FOR_EACH (const EarlierText *, text, texts) {
		HeldFile held = { { code_file_new(file->path, text->outline), text->change },
			              g_ptr_array_ref(texts) };
		g_ptr_array_add(files, g_memdup2(&held, sizeof held));
	}
	g_hash_table_insert(repair->earlier_files, (CodeFile *)file, files);
	return files;
}

bool repair_follows_patches(const Repair *repair)
{
	const ProjectView *view = repair->context->view;
	return view->logged_tree && view->logged_tree != view->tree;
}

int repair_cxx_standard(const Repair *repair)
{
	const char *value = repair->user ? target_property(repair->user, "CXX_STANDARD") : NULL;
	int standard = value ? (int)g_ascii_strtoll(value, NULL, 10) : 0;
	return standard == CXX_98 ? 3 : standard;
}

const char *repair_suggestion(const Repair *repair, const CodeError *error)
{
	FOR_EACH (const ToolNote *, note, repair->context->cause->tool_notes)
		if (note->suggestion && note->error &&
		    g_strcmp0(note->error->message, error->site->message) == 0)
			return note->suggestion;
	return NULL;
}

void repair_insert(Repair *repair, const CodeFile *file, const char *place, const char *text)
{
	code_edit_insert(repair->edit, file->path, file->outline, place, text);
}

void repair_replace(Repair *repair, const CodeFile *file, const Token *token, const char *text)
{
	code_edit_replace(repair->edit, file->path, file->outline, token->start, token->length, text);
}

void repair_guard(Repair *repair, const CodeFile *file, const char *start, const char *end,
                  const char *directive)
{
	Guard guard = { file, start, end, report_keep(repair->context->report, directive) };
	g_ptr_array_add(repair->guards, g_memdup2(&guard, sizeof guard));
}

static bool adjoins(const Repair *repair, const Guard *guard, bool at_end)
{
	FOR_EACH (const Guard *, other, repair->guards)
		if (g_str_equal(other->directive, guard->directive) &&
		    (at_end ? other->start == guard->end : other->end == guard->start))
			return true;
	return false;
}

/* Where one block ends and another starts, the #endif has to come first. */
static void write_guards(Repair *repair)
{
	FOR_EACH (const Guard *, guard, repair->guards)
		if (!adjoins(repair, guard, true))
			repair_insert(repair, guard->file, guard->end, "#endif\n");
	FOR_EACH (const Guard *, guard, repair->guards)
		if (!adjoins(repair, guard, false))
			repair_insert(repair, guard->file, guard->start, guard->directive);
}

void repair_summarize(Repair *repair, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = format_text(format, arguments);
	va_end(arguments);
	report_add_line(repair->context->report, repair->summaries, "%s", text);
}

void repair_explain(Repair *repair, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = format_text(format, arguments);
	va_end(arguments);
	report_add_line(repair->context->report, repair->evidence, "%s", text);
}

void repair_conclude(Repair *repair, Reason reason, const char *advice, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *title = format_text(format, arguments);
	va_end(arguments);
	if (repair->at_first_error)
		context_conclude(repair->context, reason, title, advice);
}

bool repair_refuse(Repair *repair, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = format_text(format, arguments);
	va_end(arguments);
	if (repair->at_first_error)
		context_add_evidence(repair->context, "%s", text);
	return false;
}

void repair_veto(Repair *repair, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = format_text(format, arguments);
	va_end(arguments);
	context_add_evidence(repair->context, "%s", text);
	repair->is_vetoed = true;
}

Cause *repair_add_follow_up(Repair *repair, Kind kind)
{
	Cause *next = report_new_cause(repair->context->report);
	next->kind = kind;
	next->logged_kind = kind;
	next->target = repair->user->name;
	g_ptr_array_add(repair->follow_ups, next);
	return next;
}

void repair_propose(Repair *repair)
{
	FixContext *context = repair->context;
	if (repair->is_vetoed)
		return;

	include_place_all(repair);
	write_guards(repair);
	g_autofree char *summary = strings_enumerate(repair->summaries, MAX_SUMMARIES);
	Candidate *candidate = code_edit_propose(repair->edit, context, summary);
	if (!candidate)
		return;

	g_ptr_array_extend(candidate->fix->evidence, repair->evidence, NULL, NULL);
	FOR_EACH (const Target *, failed, context->failed)
		candidate_touch(candidate, failed);

	/* A proof has the next build to go by. */
	if (!context->view->has_build_tree)
		FOR_EACH (Cause *, next, repair->follow_ups)
			fix_follow_up(context, candidate, next);
}
