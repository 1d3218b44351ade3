#include "diagnose/diagnose.h"

#include "diagnose/describe.h"
#include "diagnose/facts.h"
#include "diagnose/last_word.h"
#include "diagnose/own_words.h"
#include "diagnose/steps.h"
#include "log/rejoin.h"
#include "secrets/masker.h"

enum {
	MAX_CAUSES = 100,
	/* The work that one log may cost, in bytes that the rules look at; a line counts as some more.
	 * Past it only the log's end is read, for the outcome. */
	MAX_WORK = 192 << 20,
	LINE_WORK = 128,
	/* Past this, not even the end's lines reach the rules. */
	MAX_WORK_WITH_END = 2 * MAX_WORK,
};

static const DiagnoseOptions default_options;

typedef struct {
	Scan *scan;
	LastWord *last_word; /* NULL unless the sender says that the build passed */
} Readers;

static void take_line(const LogLine *line, void *data)
{
	const Readers *readers = data;
	if (readers->last_word)
		last_word_scan_line(readers->last_word, readers->scan, line);
	else
		scan_line(readers->scan, line);
}

static ssize_t find_nothing(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED size_t length,
                            G_GNUC_UNUSED void *data)
{
	return -1;
}

/* Passes the scan the lines around each rule's words, and skips the rest of the log. */
static bool scan_log(Scan *scan, LastWord *last_word, LogReader *reader, GError **error)
{
	Readers readers = { scan, last_word };
	g_autoptr(LogMasker) masker = log_masker_new(take_line, &readers);
	g_autoptr(LogRejoiner) rejoiner = log_rejoiner_new(log_masker_add, masker);
	GError *read_error = NULL;
	LogLine line = { 0 };

	for (size_t work = 0;; work += line.length + LINE_WORK) {
		int64_t previous = line.number;
		bool over_limit = work > MAX_WORK || scan_is_full(scan);

		/* A failed command's output is wanted whole, however many lines the rejoiner holds back. */
		bool is_wanted = previous < scan->read_until || scan->open_step;
		if (over_limit || !is_wanted) {
			LogFinder find = over_limit ? find_nothing : rule_search_find;
			if (!log_reader_skip_to_match(reader, find, scan->search, SCAN_CONTEXT_LINES,
			                              &read_error))
				break;
		}
		if (!log_reader_next(reader, &line, &read_error))
			break;

		if (line.number > previous + 1) {
			log_rejoiner_flush(rejoiner);
			log_masker_flush(masker);
			scan_gap(scan);
		}

		/* The rejoiner may hold a matching line back, so ask for the lines below it here. */
		size_t whole_length = line.text + line.length - line.whole;
		if (over_limit)
			scan->report->truncated = true;
		else if (rule_search_find(line.whole, whole_length, scan->search) >= 0)
			scan_read_on(scan, line.number);

		if (work < MAX_WORK_WITH_END)
			log_rejoiner_add(rejoiner, &line);
	}

	log_rejoiner_flush(rejoiner);
	log_masker_flush(masker);
	scan_finish(scan);
	steps_untangle_links(scan);

	if (read_error) {
		g_propagate_error(error, read_error);
		return false;
	}
	return true;
}

/* A machine's failure that the build got over, by running the same command again. */
static bool was_retried(const Scan *scan, const GPtrArray *faults)
{
	const LogEnding *ending = &scan->ending;
	if (ending->job_failed || !ending->failed || ending->succeeded < ending->failed)
		return false;
	FOR_EACH (const Fault *, fault, faults)
		if (kind_group(fault->kind) != GROUP_MACHINE || fault->kind == KIND_TIMEOUT)
			return false;
	return true;
}

static Status status_of_log(Scan *scan, const GPtrArray *faults)
{
	bool has_failure = faults->len || scan->earlier_job_failed;
	if (has_failure && !was_retried(scan, faults))
		return STATUS_FAILED;

	const LogEnding *ending = &scan->ending;
	if (ending->cancelled || scan->report->truncated)
		return STATUS_UNKNOWN;
	if (own_words_end_in_error(scan))
		return STATUS_FAILED;
	if (ending->succeeded <= ending->doubted)
		return STATUS_UNKNOWN;

	/* Only the last lines are sure to have been read, so the success must be among them. */
	if (scan->line.number - ending->succeeded > SCAN_CONTEXT_LINES)
		return STATUS_UNKNOWN;
	return STATUS_PASSED;
}

/* For a build that has failed, though no build tool says so in its log. */
static GPtrArray *blame_last_lines(Scan *scan)
{
	Diagnostic end = {
		.rule = rules_of("flagged")->pdata[0],
		.role = ROLE_JOB_FAILED,
		.text = "the log is empty",
	};

	const GPtrArray *lines = scan->transcript.lines;
	if (lines->len) {
		const TranscriptLine *last = lines->pdata[lines->len - 1];
		end.log_line = last->number;
		end.text = last->text;
	}
	end.message = end.text;

	scan_blame(scan, &end);
	return group_steps(scan->steps);
}

/* Adds `cause` to one with the same fingerprint. Overloads share one, so the symbols are kept. */
static void fold_into_twin(Cause *twin, const Cause *cause)
{
	twin->folded += cause->folded + 1;
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (char *, symbol, twin->symbols)
		g_hash_table_add(known, symbol);
	FOR_EACH (char *, symbol, cause->symbols)
		if (g_hash_table_add(known, symbol))
			g_ptr_array_add(twin->symbols, symbol);
	g_ptr_array_extend(twin->references, cause->references, NULL, NULL);
}

static void add_causes(Scan *scan, const GPtrArray *faults)
{
	Report *report = scan->report;
	FOR_EACH (const Fault *, fault, faults) {
		if (fault_at == MAX_CAUSES) {
			report->truncated = true;
			report_add_line(report, report->notes, "only the first %d of %u causes are listed",
			                MAX_CAUSES, faults->len);
			break;
		}

		Cause *cause = describe_fault(scan, fault);
		Cause *twin = report_find_cause(report, cause->fingerprint);
		if (twin)
			fold_into_twin(twin, cause);
		else
			g_ptr_array_add(report->causes, cause);

		if (cause->truncated)
			report->truncated = true;
		facts_infer(report, fault_lead(fault));
	}
}

/* Takes the reader, which is NULL if it could not be opened. */
static Report *diagnose(LogReader *opened, const DiagnoseOptions *options, GError **error)
{
	g_autoptr(LogReader) reader = opened;
	if (!reader)
		return NULL;

	g_autoptr(Report) report = report_new();
	g_autoptr(Scan) scan = scan_new(report, options->rules);
	LastWord last_word = { 0 };
	if (!scan_log(scan, options->status == STATUS_PASSED ? &last_word : NULL, reader, error))
		return NULL;

	if (report->truncated)
		report_add_line(report, report->notes,
		                "the log has more errors than are read; later ones may be left out");
	if (log_reader_damage(reader)) {
		report->truncated = true;
		report_add_line(report, report->notes, "the compressed log breaks off: %s",
		                log_reader_damage(reader));
	}

	g_autoptr(GPtrArray) faults = group_steps(scan->steps);
	report->status = options->status;
	if (last_word.line) {
		report->status = STATUS_FAILED;
		report_add_line(report, report->notes,
		                "the build was said to have passed, but its log ends in a failure (line "
		                "%" G_GINT64_FORMAT "); the exit status was probably lost, as in "
		                "`ninja | tee log` without `set -o pipefail`",
		                last_word.line);
	}
	if (!report->status)
		report->status = status_of_log(scan, faults);
	if (report->status != STATUS_FAILED)
		return g_steal_pointer(&report);

	if (!faults->len) {
		g_ptr_array_unref(faults);
		faults = blame_last_lines(scan);
	}
	own_words_lead_faults(scan, faults);
	add_causes(scan, faults);
	return g_steal_pointer(&report);
}

Report *diagnose_descriptor(int descriptor, const DiagnoseOptions *options, GError **error)
{
	if (!options)
		options = &default_options;

	LogReader *reader = log_reader_open_descriptor(descriptor, options->encoding, error);
	return diagnose(reader, options, error);
}

Report *diagnose_bytes(const void *bytes, size_t length, const DiagnoseOptions *options,
                       GError **error)
{
	if (!options)
		options = &default_options;

	LogReader *reader = log_reader_open_bytes(bytes, length, options->encoding, error);
	return diagnose(reader, options, error);
}
