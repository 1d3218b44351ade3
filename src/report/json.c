#include "report/json.h"

#include <math.h>

static cJSON *site_to_json(const Site *site)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "file", site->file);
	json_put_count(json, "line", site->line);
	json_put_count(json, "column", site->column);
	json_put_count(json, "log_line", site->log_line);
	json_put_string(json, "name", site->name);
	json_put_string(json, "message", site->message);
	json_put_string(json, "source", site->source);
	return json;
}

static cJSON *reference_to_json(const Reference *reference)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "symbol", reference->symbol);
	json_put_string(json, "mangled", reference->mangled);
	json_put_string(json, "object", reference->object);
	json_put_string(json, "library", reference->library);
	json_put_string(json, "function", reference->function);
	json_put_string(json, "file", reference->file);
	json_put_count(json, "line", reference->line);
	json_put_string(json, "linking", reference->linking);
	return json;
}

static cJSON *provider_to_json(const Provider *provider)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "name", provider->name);
	json_put_string(json, "where", provider->where);
	json_put_strings(json, "symbols", provider->symbols);
	return json;
}

static cJSON *edge_to_json(const Edge *edge)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "from", edge->from);
	json_put_string(json, "to", edge->to);
	json_put_flag(json, "added", edge->added);
	return json;
}

static cJSON *rejection_to_json(const Rejection *rejection)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "summary", rejection->summary);
	json_put_string(json, "why", rejection->why);
	return json;
}

#define PUT_RECORDS(json, key, records, to_json) \
	do { \
		cJSON *list = (records)->len ? cJSON_AddArrayToObject(json, key) : NULL; \
		FOR_EACH (const void *, record, records) \
			cJSON_AddItemToArray(list, to_json(record)); \
	} while (0)

static cJSON *other_build_to_json(const OtherBuild *build)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "flags", build->flags);
	json_put_string(json, "why", build->why);
	json_put_strings(json, "built", build->built);
	json_put_strings(json, "already_broken", build->already_broken);
	return json;
}

cJSON *proof_to_json(const Proof *proof)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "configuration", proof->configuration);
	json_put_string(json, "isolation", proof->isolation);
	json_put_string(json, "runner", proof->runner);
	cJSON_AddItemToObject(json, "rebuilt", json_new_strings(proof->rebuilt));
	cJSON_AddItemToObject(json, "dependents", json_new_strings(proof->dependents));
	cJSON_AddItemToObject(json, "reference", json_new_strings(proof->reference));
	cJSON_AddItemToObject(json, "already_broken", json_new_strings(proof->already_broken));
	PUT_RECORDS(json, "also", proof->also, other_build_to_json);
	cJSON_AddNumberToObject(json, "seconds", round(proof->seconds * 100) / 100);
	return json;
}

static cJSON *fix_it_to_json(const FixIt *fix_it)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "file", fix_it->file);
	json_put_count(json, "line", fix_it->line);
	json_put_count(json, "column", fix_it->column);
	json_put_count(json, "end_line", fix_it->end_line);
	json_put_count(json, "end_column", fix_it->end_column);
	cJSON_AddItemToObject(json, "text", json_new_string(fix_it->text));
	return json;
}

static cJSON *tool_note_to_json(const ToolNote *note)
{
	cJSON *json = cJSON_CreateObject();
	if (note->error)
		cJSON_AddItemToObject(json, "error", site_to_json(note->error));
	cJSON_AddItemToObject(json, "site", site_to_json(note->site));
	json_put_string(json, "suggestion", note->suggestion);
	json_put_string(json, "header", note->header);
	PUT_RECORDS(json, "fix_its", note->fix_its, fix_it_to_json);
	return json;
}

static cJSON *fix_to_json(const Fix *fix)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "summary", fix->summary);
	json_put_string(json, "patch", fix->patch);
	json_put_string(json, "verdict", verdict_name(fix->verdict));
	json_put_string(json, "why", fix->why);
	if (fix->site)
		cJSON_AddItemToObject(json, "site", site_to_json(fix->site));
	json_put_strings(json, "evidence", fix->evidence);
	json_put_strings(json, "after", fix->after);
	PUT_RECORDS(json, "edges", fix->edges, edge_to_json);
	json_put_strings(json, "checked", fix->checked);
	json_put_strings(json, "checked_in", fix->checked_in);
	if (fix->proof)
		cJSON_AddItemToObject(json, "proof", proof_to_json(fix->proof));
	return json;
}

cJSON *cause_to_json(const Cause *cause)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "kind", kind_name(cause->kind));
	json_put_string(json, "title", cause->title);
	json_put_string(json, "reason", reason_name(cause->reason));
	json_put_string(json, "fingerprint", cause->fingerprint);
	json_put_string(json, "tool", cause->tool);
	json_put_string(json, "target", cause->target);
	json_put_strings(json, "targets", cause->targets);
	json_put_string(json, "file", cause->file);
	json_put_count(json, "line", cause->line);
	json_put_count(json, "column", cause->column);
	json_put_flag(json, "outside", cause->outside);
	if (cause->own_site)
		cJSON_AddItemToObject(json, "own_site", site_to_json(cause->own_site));
	json_put_string(json, "code", cause->code);
	json_put_string(json, "subject", cause->subject);
	json_put_strings(json, "symbols", cause->symbols);
	PUT_RECORDS(json, "references", cause->references, reference_to_json);
	PUT_RECORDS(json, "sites", cause->sites, site_to_json);
	PUT_RECORDS(json, "tool_notes", cause->tool_notes, tool_note_to_json);
	PUT_RECORDS(json, "providers", cause->providers, provider_to_json);
	json_put_count(json, "log_line", cause->log_line);
	json_put_string(json, "message", cause->message);
	json_put_string(json, "excerpt", cause->excerpt);
	json_put_count(json, "folded", cause->folded);
	json_put_flag(json, "truncated", cause->truncated);
	json_put_string(json, "advice", cause->advice);
	json_put_string(json, "insight", cause->insight);
	json_put_strings(json, "evidence", cause->evidence);
	PUT_RECORDS(json, "fixes", cause->fixes, fix_to_json);
	PUT_RECORDS(json, "rejected", cause->rejected, rejection_to_json);
	return json;
}

static void put_facts(cJSON *json, const BuildFacts *facts)
{
	g_autoptr(cJSON) known = cJSON_CreateObject();
	json_put_string(known, "system", facts->system);
	json_put_string(known, "compiler", facts->compiler);
	json_put_string(known, "build_type", facts->build_type);
	json_put_strings(known, "defines", facts->defines);
	json_put_strings(known, "macros", facts->macros);
	if (known->child)
		cJSON_AddItemToObject(json, "facts", g_steal_pointer(&known));
}

static void put_notes(cJSON *json, const Report *report)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_copy(report->notes, NULL, NULL);
	if (report->patch && !g_utf8_validate(report->patch, -1, NULL))
		g_ptr_array_add(notes, "the patch has text that is not UTF-8, which JSON cannot hold, so "
		                       "it will not apply from here");
	json_put_strings(json, "notes", notes);
}

cJSON *report_to_json(const Report *report)
{
	cJSON *json = cJSON_CreateObject();
	json_put_count(json, "schema", REPORT_SCHEMA);
	json_put_string(json, "status", status_name(report->status));
	cJSON *causes = cJSON_AddArrayToObject(json, "causes");
	FOR_EACH (const Cause *, cause, report->causes)
		cJSON_AddItemToArray(causes, cause_to_json(cause));
	json_put_string(json, "verdict", verdict_name(report->verdict));
	json_put_string(json, "why", report->why);
	json_put_string(json, "patch", report->patch);
	put_notes(json, report);
	json_put_flag(json, "truncated", report->truncated);
	put_facts(json, &report->facts);
	return json;
}
