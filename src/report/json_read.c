#include "report/json.h"

#include "report/mask.h"

typedef void *(*RecordReader)(Report *report, const cJSON *json);

static const char *read_string(Report *report, const cJSON *json, const char *key)
{
	return report_keep(report, json_get_string(json, key));
}

/* For the fields that every format counts on. */
static const char *read_required(Report *report, const cJSON *json, const char *key)
{
	const char *text = read_string(report, json, key);
	return text ? text : "";
}

static void read_strings(Report *report, const cJSON *json, const char *key, GPtrArray *strings)
{
	const cJSON *list = json_get(json, key);
	for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
		if (cJSON_IsString(item))
			g_ptr_array_add(strings, (char *)report_keep(report, item->valuestring));
}

static void read_records(Report *report, const cJSON *json, const char *key, RecordReader read,
                         GPtrArray *records)
{
	const cJSON *list = json_get(json, key);
	for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
		if (cJSON_IsObject(item))
			g_ptr_array_add(records, read(report, item));
}

static void *read_site(Report *report, const cJSON *json)
{
	Site *site = report_new_site(report);
	site->file = read_string(report, json, "file");
	site->line = json_get_integer(json, "line");
	site->column = json_get_integer(json, "column");
	site->log_line = json_get_integer(json, "log_line");
	site->name = read_string(report, json, "name");
	site->message = read_string(report, json, "message");
	site->source = read_string(report, json, "source");
	return site;
}

static void *read_fix_it(Report *report, const cJSON *json)
{
	FixIt *fix_it = report_new_fix_it(report);
	fix_it->file = read_required(report, json, "file");
	fix_it->line = json_get_integer(json, "line");
	fix_it->column = json_get_integer(json, "column");
	fix_it->end_line = json_get_integer(json, "end_line");
	fix_it->end_column = json_get_integer(json, "end_column");
	fix_it->text = read_required(report, json, "text");
	return fix_it;
}

static void *read_tool_note(Report *report, const cJSON *json)
{
	ToolNote *note = report_new_tool_note(report);
	if (cJSON_IsObject(json_get(json, "error")))
		note->error = read_site(report, json_get(json, "error"));
	if (cJSON_IsObject(json_get(json, "site")))
		note->site = read_site(report, json_get(json, "site"));
	note->suggestion = read_string(report, json, "suggestion");
	note->header = read_string(report, json, "header");
	read_records(report, json, "fix_its", read_fix_it, note->fix_its);
	return note;
}

static void *read_reference(Report *report, const cJSON *json)
{
	Reference *reference = report_new_reference(report);
	reference->symbol = read_required(report, json, "symbol");
	reference->mangled = read_string(report, json, "mangled");
	reference->object = read_string(report, json, "object");
	reference->library = read_string(report, json, "library");
	reference->function = read_string(report, json, "function");
	reference->file = read_string(report, json, "file");
	reference->line = json_get_integer(json, "line");
	reference->linking = read_string(report, json, "linking");
	return reference;
}

static void *read_provider(Report *report, const cJSON *json)
{
	Provider *provider = report_new_provider(report);
	provider->name = read_string(report, json, "name");
	provider->where = read_string(report, json, "where");
	read_strings(report, json, "symbols", provider->symbols);
	return provider;
}

static void *read_edge(Report *report, const cJSON *json)
{
	Edge *edge = report_new_edge(report);
	edge->from = read_required(report, json, "from");
	edge->to = read_required(report, json, "to");
	edge->added = json_get_bool(json, "added");
	return edge;
}

static void *read_other_build(Report *report, const cJSON *json)
{
	OtherBuild *build = report_new_other_build(report);
	build->flags = read_required(report, json, "flags");
	build->why = read_string(report, json, "why");
	read_strings(report, json, "built", build->built);
	read_strings(report, json, "already_broken", build->already_broken);
	return build;
}

static Proof *read_proof(Report *report, const cJSON *json)
{
	Proof *proof = report_new_proof(report);
	proof->configuration = read_string(report, json, "configuration");
	proof->isolation = read_string(report, json, "isolation");
	proof->runner = read_string(report, json, "runner");
	read_strings(report, json, "rebuilt", proof->rebuilt);
	read_strings(report, json, "dependents", proof->dependents);
	read_strings(report, json, "reference", proof->reference);
	read_strings(report, json, "already_broken", proof->already_broken);
	read_records(report, json, "also", read_other_build, proof->also);
	const cJSON *seconds = json_get(json, "seconds");
	proof->seconds = cJSON_IsNumber(seconds) ? seconds->valuedouble : 0;
	return proof;
}

static void *read_fix(Report *report, const cJSON *json)
{
	Fix *fix = report_new_fix(report);
	fix->summary = read_required(report, json, "summary");
	fix->patch = read_string(report, json, "patch");
	verdict_parse(json_get_string(json, "verdict"), &fix->verdict);
	fix->why = read_string(report, json, "why");
	if (cJSON_IsObject(json_get(json, "site")))
		fix->site = read_site(report, json_get(json, "site"));
	read_strings(report, json, "evidence", fix->evidence);
	read_strings(report, json, "after", fix->after);
	read_records(report, json, "edges", read_edge, fix->edges);
	read_strings(report, json, "checked", fix->checked);
	read_strings(report, json, "checked_in", fix->checked_in);
	if (cJSON_IsObject(json_get(json, "proof")))
		fix->proof = read_proof(report, json_get(json, "proof"));
	return fix;
}

static void read_rejections(Report *report, const cJSON *json, Cause *cause)
{
	const cJSON *list = json_get(json, "rejected");
	for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
		if (cJSON_IsObject(item))
			report_reject(report, cause, read_required(report, item, "summary"),
			              read_required(report, item, "why"));
}

static void *read_cause(Report *report, const cJSON *json)
{
	Cause *cause = report_new_cause(report);
	kind_parse(json_get_string(json, "kind"), &cause->kind);
	cause->logged_kind = cause->kind;
	reason_parse(json_get_string(json, "reason"), &cause->reason);
	cause->title = read_required(report, json, "title");
	cause->fingerprint = read_required(report, json, "fingerprint");
	cause->tool = read_string(report, json, "tool");
	cause->target = read_string(report, json, "target");
	cause->file = read_string(report, json, "file");
	cause->line = json_get_integer(json, "line");
	cause->column = json_get_integer(json, "column");
	cause->outside = json_get_bool(json, "outside");
	if (cJSON_IsObject(json_get(json, "own_site")))
		cause->own_site = read_site(report, json_get(json, "own_site"));
	cause->code = read_string(report, json, "code");
	cause->subject = read_string(report, json, "subject");
	cause->log_line = json_get_integer(json, "log_line");
	cause->message = read_string(report, json, "message");
	cause->excerpt = read_string(report, json, "excerpt");
	cause->folded = json_get_integer(json, "folded");
	cause->truncated = json_get_bool(json, "truncated");
	cause->advice = read_string(report, json, "advice");
	cause->insight = read_string(report, json, "insight");
	read_strings(report, json, "targets", cause->targets);
	read_strings(report, json, "symbols", cause->symbols);
	read_strings(report, json, "evidence", cause->evidence);
	read_records(report, json, "references", read_reference, cause->references);
	read_records(report, json, "sites", read_site, cause->sites);
	read_records(report, json, "tool_notes", read_tool_note, cause->tool_notes);
	read_records(report, json, "providers", read_provider, cause->providers);
	read_records(report, json, "fixes", read_fix, cause->fixes);
	read_rejections(report, json, cause);
	return cause;
}

Report *report_from_json(const cJSON *given, GError **error)
{
	g_autoptr(cJSON) json = cJSON_Duplicate(given, true);
	report_mask_json(json);

	Status status = STATUS_UNKNOWN;
	if (json_get_integer(json, "schema") != REPORT_SCHEMA ||
	    !status_parse(json_get_string(json, "status"), &status) ||
	    !cJSON_IsArray(json_get(json, "causes"))) {
		fail(error, ERROR_INPUT, "not a report: it needs \"schema\": %d, \"status\" and \"causes\"",
		     REPORT_SCHEMA);
		return NULL;
	}
	Report *report = report_new();
	report->status = status;
	read_records(report, json, "causes", read_cause, report->causes);
	verdict_parse(json_get_string(json, "verdict"), &report->verdict);
	report->why = read_string(report, json, "why");
	report->patch = read_string(report, json, "patch");
	read_strings(report, json, "notes", report->notes);
	report->truncated = json_get_bool(json, "truncated");
	report->facts.system = read_string(report, json, "facts.system");
	report->facts.compiler = read_string(report, json, "facts.compiler");
	report->facts.build_type = read_string(report, json, "facts.build_type");
	read_strings(report, json, "facts.defines", report->facts.defines);
	read_strings(report, json, "facts.macros", report->facts.macros);
	return report;
}
