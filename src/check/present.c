#include "check/present.h"

#include "base/text.h"
#include "report/json.h"
#include "report/layout.h"

enum {
	MOST_FINDINGS = 50,
	MOST_SYMBOLS = 4,
	MOST_NAMES = 6,
};

/* The line that a maintainer wrote for the target: the wrapper's call, not its body. */
static const Call *declaration_of(const Target *target)
{
	const Call *call = target->call;
	while (call && call->caller && !g_str_equal(call->caller->command, "include"))
		call = call->caller;
	return call;
}

static cJSON *add_row(cJSON *list, const Target *target, const char *uses, const GPtrArray *symbols)
{
	cJSON *json = json_append_object(list);
	const Call *call = declaration_of(target);
	json_put_string(json, "target", target->name);
	json_put_string(json, "uses", uses);
	json_put_strings(json, "symbols", symbols);
	json_put_string(json, "file", call ? call->file : NULL);
	json_put_count(json, "line", call ? call->line : 0);
	return json;
}

cJSON *findings_to_json(const Findings *findings)
{
	const Report *report = findings->report;
	cJSON *json = cJSON_CreateObject();
	cJSON *undeclared = cJSON_AddArrayToObject(json, "undeclared");
	FOR_EACH (const Undeclared *, row, findings->undeclared) {
		cJSON *pair = add_row(undeclared, row->user, row->library, row->symbols);
		json_put_string(pair, "object", row->object);
		json_put_string(pair, "how", row->how);
		json_put_string(pair, "unpatched", row->unpatched);
	}
	cJSON *holes = cJSON_AddArrayToObject(json, "holes");
	FOR_EACH (const Holes *, row, findings->holes)
		add_row(holes, row->library, NULL, row->symbols);
	json_put_string(json, "build", status_name(report->status));
	cJSON_AddNumberToObject(json, "checked", findings->checked);
	cJSON_AddItemToObject(json, "not_checked", json_new_strings(findings->not_checked));
	json_put_count(json, "accepted", findings->accepted);
	json_put_string(json, "patch", report->patch);
	json_put_string(json, "verdict", verdict_name(report->verdict));
	json_put_string(json, "why", report->why);
	if (findings->fix && findings->fix->proof)
		cJSON_AddItemToObject(json, "proof", proof_to_json(findings->fix->proof));
	json_put_strings(json, "notes", report->notes);
	return json;
}

static void open_finding(Page *page, const char *label, const char *title, const Target *target)
{
	Section *section = page_add_section(page, TONE_ERROR, label, title);
	section->is_finding = true;
	const Call *call = declaration_of(target);
	if (call)
		g_ptr_array_add(section->sites, page_new_site(page, call->file, call->line, 0));
}

static void layout_undeclared(Page *page, const Undeclared *row)
{
	open_finding(
		page, "error[undeclared]",
		page_format(page, "`%s` uses `%s` but does not declare it", row->user->name, row->library),
		row->user);
	page_add_names(page, "uses", row->symbols, MOST_SYMBOLS);
	page_add_row(page, "first in", row->object, NULL);
	page_add_row(page, "today", NULL, row->how);
	page_add_row(page, "no patch", NULL, row->unpatched);
}

static void layout_holes(Page *page, const Holes *row)
{
	open_finding(page, "error[holes]",
	             page_format(page, "`%s` was linked with %u undefined symbol%s", row->library->name,
	                         row->symbols->len, text_plural(row->symbols->len)),
	             row->library);
	page_add_names(page, "needs", row->symbols, MOST_SYMBOLS);
	page_add_row(page, "today", NULL, "it loads only into a program that defines them");
}

static void add_notes(Page *page, const Findings *findings)
{
	const Report *report = findings->report;
	if (findings->undeclared->len > MOST_FINDINGS || findings->holes->len > MOST_FINDINGS)
		page_add_note(page, "only the first %d of a kind are shown; the json format has all",
		              MOST_FINDINGS);
	if (findings->not_checked->len)
		page_add_note(page, "not built, and so not checked: %s",
		              page_enumerate(page, findings->not_checked, MOST_NAMES));
	for (guint i = 0; i < MIN(report->notes->len, MOST_FINDINGS); i++)
		page_add_note(page, "%s", (char *)report->notes->pdata[i]);
	if (report->why && (!findings->fix || report->why != findings->fix->why))
		page_add_note(page, "%s", report->why);
}

static const char *summarise(Page *page, const Findings *findings)
{
	guint pairs = findings->undeclared->len;
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "%u target%s checked, %u undeclared dependenc%s", findings->checked,
	                text_plural(findings->checked), pairs, pairs == 1 ? "y" : "ies");
	if (findings->holes->len)
		g_string_append_printf(text, ", %u with holes", findings->holes->len);
	if (findings->accepted)
		g_string_append_printf(text, ", %u accepted by the baseline", findings->accepted);
	if (findings->report->status != STATUS_PASSED)
		g_string_append(text, "; the build fails");
	return page_format(page, "%s", text->str);
}

Page *findings_layout(const Findings *findings, bool offer_apply)
{
	Page *page = page_new();
	for (guint i = 0; i < MIN(findings->undeclared->len, MOST_FINDINGS); i++)
		layout_undeclared(page, findings->undeclared->pdata[i]);
	for (guint i = 0; i < MIN(findings->holes->len, MOST_FINDINGS); i++)
		layout_holes(page, findings->holes->pdata[i]);
	if (findings->fix)
		layout_fix(page, findings->fix, true);
	add_notes(page, findings);
	page->summary = summarise(page, findings);
	if (offer_apply)
		page->next_step = "run the same command with `--apply` to write the patch";
	else if (findings->report->status != STATUS_PASSED)
		page->next_step = "run `buildlens fix` on the same build folder";
	return page;
}
