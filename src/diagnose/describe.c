#include "diagnose/describe.h"

#include "diagnose/fingerprint.h"
#include "diagnose/paths.h"
#include "symbols/demangle.h"

enum {
	MAX_SYMBOLS = 10000,
	MAX_REFERENCES = 20000,
	MAX_SITES = 200,
	MAX_TARGETS = 1000,
	MAX_MESSAGE_BYTES = 2000,
	EXCERPT_LINES = 8,
	MEMBERS_FOR_ADVICE = 200,
};

static const char *keep_path(Report *report, const char *path)
{
	g_autofree char *slashed = path ? g_strdelimit(g_strdup(path), "\\", '/') : NULL;
	return report_keep(report, slashed);
}

static const char *keep_message(Report *report, const char *message)
{
	g_autofree char *valid = g_utf8_make_valid(message, strnlen(message, MAX_MESSAGE_BYTES));
	return report_keep(report, valid);
}

static const char *target_of(const Diagnostic *diagnostic)
{
	return diagnostic->step->target ? diagnostic->step->target : diagnostic->target;
}

/* Takes `key`, and tells whether the set lacked it. */
static bool is_new(GHashTable *set, char *key)
{
	return g_hash_table_add(set, key);
}

static GHashTable *new_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool has_room(Cause *cause, const GPtrArray *array, guint most)
{
	cause->truncated |= array->len >= most;
	return array->len < most;
}

static void add_targets(Report *report, Cause *cause, const Fault *fault)
{
	g_autoptr(GHashTable) seen = new_set();
	FOR_EACH (const Diagnostic *, member, fault->members) {
		const char *target = target_of(member);
		if (target && is_new(seen, g_strdup(target)) &&
		    has_room(cause, cause->targets, MAX_TARGETS))
			g_ptr_array_add(cause->targets, (char *)report_keep(report, target));
	}
	cause->target = cause->targets->len ? cause->targets->pdata[0] : NULL;
	if (cause->targets->len == 1)
		g_ptr_array_set_size(cause->targets, 0);
}

static Reference *new_reference(Report *report, const Diagnostic *member, const char *symbol)
{
	const char *printed = g_str_equal(symbol, member->symbol) ? NULL : member->symbol;
	Reference *reference = report_new_reference(report);
	*reference = (Reference){
		.symbol = symbol,
		.mangled = report_keep(report, member->mangled ? member->mangled : printed),
		.object = keep_path(report, member->object),
		.library = keep_path(report, member->library),
		.function = report_keep(report, member->function),
		.file = keep_path(report, member->file),
		.line = member->line,
		.linking = report_keep(report, target_of(member)),
	};
	return reference;
}

static void add_symbols(Report *report, Cause *cause, const Fault *fault)
{
	g_autoptr(GPtrArray) members = g_ptr_array_new(), printed = g_ptr_array_new();
	FOR_EACH (Diagnostic *, member, fault->members)
		if (member->symbol) {
			g_ptr_array_add(members, member);
			g_ptr_array_add(printed, (char *)member->symbol);
		}
	if (!members->len)
		return;
	g_autoptr(GPtrArray) readable = demangle_all(printed);
	g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL), uses = new_set();
	FOR_EACH (const Diagnostic *, member, members) {
		const char *symbol = report_keep(report, readable->pdata[member_at]);
		if (!g_hash_table_contains(symbols, symbol)) {
			if (!has_room(cause, cause->symbols, MAX_SYMBOLS))
				continue;
			g_hash_table_add(symbols, (char *)symbol);
			g_ptr_array_add(cause->symbols, (char *)symbol);
		}
		const char *user = member->object ? member->object : member->file,
				   *target = target_of(member);
		char *use = g_strdup_printf("%p %s %s %s", (void *)symbol, user ? user : "",
		                            member->library ? member->library : "", target ? target : "");
		if (is_new(uses, use) && has_room(cause, cause->references, MAX_REFERENCES))
			g_ptr_array_add(cause->references, new_reference(report, member, symbol));
	}
}

static void add_sites(Report *report, Cause *cause, const Fault *fault)
{
	g_autoptr(GHashTable) seen = new_set();
	FOR_EACH (const Diagnostic *, member, fault->members) {
		if (!member->file || member->symbol ||
		    !is_new(seen, g_strdup_printf("%s:%u:%u", log_path_name(member->file), member->line,
		                                  cause->kind == KIND_VEXING_PARSE ? member->column : 0)) ||
		    !has_room(cause, cause->sites, MAX_SITES))
			continue;
		Site *site = report_new_site(report);
		*site = (Site){
			.file = keep_path(report, member->file),
			.line = member->line,
			.column = member->column,
			.log_line = member->log_line,
			.name = report_keep(report, member->name),
			.message = keep_message(report, member->message),
			.source = report_keep(report, member->source),
		};
		g_ptr_array_add(cause->sites, site);
	}
}

/* What led to a bare failure stands above it, but under Ninja's "FAILED:". */
static char *quote_log(const Transcript *transcript, const Fault *fault)
{
	const Diagnostic *lead = fault_lead(fault);
	if (lead->transcript_at < 0)
		return g_strdup(lead->text);
	TranscriptLine **lines = (TranscriptLine **)transcript->lines->pdata;
	int first = lead->transcript_at, last = first;
	bool bare = lead->role > ROLE_SUSPECT || fault->kind == KIND_TIMEOUT;
	if (bare && !lead->step->delimited)
		return transcript_quote(transcript, MAX(first - EXCERPT_LINES, 0), last);
	if (fault->weight <= WEIGHT_SUSPECT && !bare)
		while (first > 0 && last - first < EXCERPT_LINES / 2 && !lines[first - 1]->routine)
			first--;
	else if (lead->function && first > 0 && strstr(lines[first - 1]->text, lead->function))
		first--;
	while (last + 1 < (int)transcript->lines->len && last - first + 1 < EXCERPT_LINES &&
	       (!lines[last + 1]->routine || (bare && last == first)))
		last++;
	return transcript_quote(transcript, first, last);
}

static const Diagnostic *team_member(const Fault *fault)
{
	FOR_EACH (const Diagnostic *, member, fault->members)
		if (member->team_rule)
			return member;
	return NULL;
}

/* The first of the templates that `about` can fill. */
static const char *fill(Report *report, const Diagnostic *about, const char *const templates[3])
{
	for (int i = 0; i < 3; i++) {
		g_autofree char *text = templates[i] ? diagnostic_fill(about, templates[i]) : NULL;
		if (text)
			return report_keep(report, text);
	}
	return NULL;
}

/* The advice of the first rule of `family` that matches a message of the fault, or NULL. */
static const char *find_remark(Report *report, const Fault *fault, const Cause *cause,
                               const char *family)
{
	g_autoptr(GStringChunk) pool = g_string_chunk_new(256);
	guint count = cause->symbols->len ? MIN(fault->members->len, MEMBERS_FOR_ADVICE) : 1;
	FOR_EACH (const Rule *, rule, rules_of(family))
		for (guint i = 0; rule->kind == fault->kind && i < count; i++) {
			Diagnostic member = *(Diagnostic *)fault->members->pdata[i];
			if (rule_match(rule, member.text, pool, &member))
				return fill(report, &member, (const char *[]){ rule->advice, NULL, NULL });
		}
	return NULL;
}

static void add_words(Report *report, Cause *cause, const Fault *fault)
{
	const Diagnostic *team = team_member(fault);
	Diagnostic about = *(team ? team : fault_lead(fault));
	const Rule none = { 0 }, *own = team ? team->team_rule : &none;
	const Rule *rule = about.rule->kind == fault->kind ? about.rule : &none;
	const KindTraits *traits = kind_traits(fault->kind);
	about.target = cause->target;
	about.file = about.file ? log_path_name(about.file) : NULL;
	about.output = about.step->failure ? about.step->failure->output : NULL;
	about.symbol = cause->symbols->len ? cause->symbols->pdata[0] : NULL;
	cause->title = fill(report, &about, (const char *[]){ own->title, rule->title, traits->title });
	if (!cause->title)
		cause->title = cause->message;
	guint count = cause->symbols->len;
	if (count > 1 && !team && kind_group(fault->kind) == GROUP_LINK)
		cause->title = report_format(
			report, "%u %s symbols%s%s", count,
			fault->kind == KIND_DUPLICATE_SYMBOL ? "duplicate" : "undefined",
			cause->target ? " in the link of " : "", cause->target ? cause->target : "");
	cause->advice =
		fill(report, &about, (const char *[]){ own->advice, rule->advice, traits->advice });
	cause->insight = own->advice ? cause->advice : find_remark(report, fault, cause, "insight");
	const char *guess = own->advice ? NULL : find_remark(report, fault, cause, "guess");
	if (guess)
		cause->advice = report_format(report, "%s %s", cause->advice, guess);
	if (cause->insight && !own->advice)
		cause->advice = report_format(report, "%s %s", cause->advice, cause->insight);
}

/* Often only a later message of the same fault names the subject or the code. */
static void take_from_members(Report *report, Cause *cause, const Fault *fault)
{
	Diagnostic *lead = fault_lead(fault);
	bool placed = kind_group(fault->kind) == GROUP_COMPILE || fault->kind == KIND_TEST_FAILED ||
	              kind_group(fault->kind) == GROUP_CONFIGURE || lead->team_rule ||
	              fault->kind == KIND_COMMAND_FAILED;
	FOR_EACH (const Diagnostic *, member, fault->members) {
		if (member->kind != lead->kind)
			continue;
		if (!lead->subject && kind_group(fault->kind) != GROUP_COMPILE)
			lead->subject = member->subject;
		if (placed && !cause->file && member->file) {
			cause->file = keep_path(report, member->file);
			cause->line = member->line;
			cause->column = member->column;
		}
	}
	FOR_EACH (const Diagnostic *, neighbour, lead->step->diagnostics)
		if (!lead->subject && lead->kind == KIND_DOWNLOAD_FAILED && neighbour->kind == lead->kind)
			lead->subject = neighbour->subject;
	cause->subject = fault->kind == KIND_TEST_FAILED ? report_keep(report, lead->subject)
	                                                 : keep_path(report, lead->subject);
	if (placed)
		add_sites(report, cause, fault);
}

Cause *describe_fault(const Scan *scan, const Fault *fault)
{
	Report *report = scan->report;
	const Diagnostic *lead = fault_lead(fault);
	Cause *cause = report_new_cause(report);
	cause->kind = fault->kind;
	cause->logged_kind = fault->kind;
	cause->tool = report_keep(report, lead->tool);
	const Diagnostic *failure = fault->kind == KIND_COMMAND_FAILED ? lead->step->failure : NULL;
	cause->code = report_keep(report, lead->code || !failure ? lead->code : failure->code);
	cause->log_line = lead->log_line;
	cause->message = keep_message(report, lead->message);
	cause->folded = fault->members->len - 1 + fault->effects;
	g_autofree char *excerpt = quote_log(&scan->transcript, fault);
	cause->excerpt = report_keep(report, excerpt);
	take_from_members(report, cause, fault);
	add_targets(report, cause, fault);
	add_symbols(report, cause, fault);
	add_words(report, cause, fault);
	g_autofree char *fingerprint = fingerprint_make(fault, cause);
	cause->fingerprint = report_keep(report, fingerprint);
	return cause;
}
