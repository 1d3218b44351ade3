#include "abi/present.h"

#include "base/text.h"
#include "report/shorten.h"

enum {
	MOST_BREAKING = 40,
	MOST_ADDED = 15,
};

static bool differs(const Difference *difference)
{
	return difference_breaks(difference) || difference->added->len || !difference->old;
}

static void add_lists(cJSON *json)
{
	cJSON_AddArrayToObject(json, "removed");
	cJSON_AddArrayToObject(json, "added");
	cJSON_AddArrayToObject(json, "changed");
}

static void append_strings(cJSON *json, const char *key, const GPtrArray *strings)
{
	cJSON *list = cJSON_GetObjectItem(json, key);
	FOR_EACH (const char *, text, strings)
		cJSON_AddItemToArray(list, json_new_string(text));
}

static void append_symbols(cJSON *json, const Difference *difference)
{
	append_strings(json, "removed", difference->removed);
	append_strings(json, "added", difference->added);
	FOR_EACH (const ChangedSymbol *, change, difference->changed) {
		cJSON *pair = json_append_object(cJSON_GetObjectItem(json, "changed"));
		json_put_string(pair, "old", change->old);
		json_put_string(pair, "new", change->new);
	}
}

static cJSON *difference_to_json(const Difference *difference)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "old", difference->old ? difference->old->name : NULL);
	json_put_string(json, "new", difference->new ? difference->new->name : NULL);
	json_put_string(json, "replaced", difference->replaced);
	add_lists(json);
	append_symbols(json, difference);
	return json;
}

static cJSON *breakage_to_json(const Breakage *breakage)
{
	cJSON *json = cJSON_CreateObject();
	g_autofree char *why = strings_join(breakage->why, "; ");
	json_put_string(json, "binary", breakage->binary);
	cJSON_AddItemToObject(json, "symbols", json_new_strings(breakage->symbols));
	json_put_string(json, "why", why);
	return json;
}

cJSON *comparison_to_json(const Comparison *comparison)
{
	cJSON *json = cJSON_CreateObject();
	add_lists(json);
	cJSON *broken = cJSON_AddArrayToObject(json, "broken");
	FOR_EACH (const Breakage *, breakage, comparison->broken)
		cJSON_AddItemToArray(broken, breakage_to_json(breakage));
	cJSON *libraries = cJSON_AddArrayToObject(json, "libraries");
	FOR_EACH (const Difference *, difference, comparison->differences) {
		append_symbols(json, difference);
		if (differs(difference))
			cJSON_AddItemToArray(libraries, difference_to_json(difference));
	}
	json_put_strings(json, "notes", comparison->notes);
	return json;
}

static const char *count_symbols(Page *page, size_t removed, size_t changed, size_t added)
{
	return page_format(page, "%zu symbol%s removed, %zu changed, %zu added", removed,
	                   text_plural(removed), changed, added);
}

/* The two signatures are folded only as far as they stay different. */
static void layout_change(Page *page, const ChangedSymbol *change)
{
	g_autofree char *old = fold_templates(change->old, NAME_COLUMNS);
	g_autofree char *new = fold_templates(change->new, NAME_COLUMNS);
	bool hides_it = g_str_equal(old, new);
	page_add_row(page, "was", hides_it ? change->old : old, NULL);
	page_add_row(page, "is now", hides_it ? change->new : new, NULL);
}

static void layout_difference(Page *page, const Difference *difference)
{
	const Library *library = difference->old ? difference->old : difference->new;
	const char *title =
		page_format(page, "`%s`%s: %s", library->name, difference->old ? "" : " is new",
	                count_symbols(page, difference->removed->len, difference->changed->len,
	                              difference->added->len));
	bool breaks = difference_breaks(difference);
	page_add_section(page, breaks ? TONE_ERROR : TONE_PLAIN,
	                 breaks ? "error[abi-break]" : "note[abi-addition]", title)
		->is_finding = true;
	page_add_row(page, "library", NULL, difference->replaced);
	page_add_names(page, "removed", difference->removed, MOST_BREAKING);
	for (guint i = 0; i < MIN(difference->changed->len, MOST_BREAKING); i++)
		layout_change(page, difference->changed->pdata[i]);
	page_add_rest(page, "changed", difference->changed->len, MOST_BREAKING);
	page_add_names(page, "added", difference->added, MOST_ADDED);
}

static void layout_breakage(Page *page, const Breakage *breakage)
{
	const char *title =
		page_format(page, "`%s` would not load with the new build", breakage->binary);
	page_add_section(page, TONE_ERROR, "error[would-not-load]", title)->is_finding = true;
	FOR_EACH (const char *, sentence, breakage->why)
		page_add_row(page, "why", NULL, sentence);
	page_add_names(page, "needs", breakage->symbols, MOST_BREAKING);
}

static const char *summarise(Page *page, const Comparison *comparison)
{
	size_t removed = 0;
	size_t changed = 0;
	size_t added = 0;
	FOR_EACH (const Difference *, difference, comparison->differences) {
		removed += difference->removed->len;
		changed += difference->changed->len;
		added += difference->added->len;
	}
	const char *counts = count_symbols(page, removed, changed, added);
	if (!comparison->users)
		return counts;
	return page_format(page, "%s; %u of %u binar%s would not load", counts, comparison->broken->len,
	                   comparison->users, comparison->users == 1 ? "y" : "ies");
}

Page *comparison_layout(const Comparison *comparison)
{
	Page *page = page_new();
	FOR_EACH (const Breakage *, breakage, comparison->broken)
		layout_breakage(page, breakage);
	for (int breaking = 1; breaking >= 0; breaking--)
		FOR_EACH (const Difference *, difference, comparison->differences)
			if (differs(difference) && difference_breaks(difference) == breaking)
				layout_difference(page, difference);
	g_ptr_array_extend(page->notes, comparison->notes, NULL, NULL);
	page->summary = summarise(page, comparison);
	if (comparison_breaks(comparison))
		page->next_step = "keep the old symbols beside the new, or rebuild all that uses them";
	return page;
}
