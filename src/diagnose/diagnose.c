#include "diagnose/diagnose.h"

#include "diagnose/describe.h"
#include "diagnose/facts.h"
#include "diagnose/steps.h"
#include "log/rejoin.h"

enum {
	MAX_CAUSES = 100,
	/* The work that one log may cost, in bytes that the rules look at; a line counts as some more.
	 * Past it only the log's end is read, for the outcome. */
	MAX_WORK = 192 << 20,
	LINE_WORK = 128,
};

static void take_line(const LogLine *line, void *scan)
{
	scan_line(scan, line);
}

static ssize_t find_nothing(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED size_t length,
                            G_GNUC_UNUSED void *data)
{
	return -1;
}

static bool scan_log(Scan *scan, LogReader *reader, GError **error)
{
	g_autoptr(LogRejoiner) rejoiner = log_rejoiner_new(take_line, scan);
	GError *trouble = NULL;
	LogLine line = { 0 };
	for (size_t work = 0;; work += line.length + LINE_WORK) {
		int64_t previous = line.number;
		bool spent = work > MAX_WORK || scan_is_full(scan);
		if ((spent || previous >= scan->read_until) &&
		    !log_reader_skip_to_match(reader, spent ? find_nothing : rule_search_find, scan->search,
		                              SCAN_CONTEXT_LINES, &trouble))
			break;
		if (!log_reader_next(reader, &line, &trouble))
			break;
		if (line.number > previous + 1) {
			log_rejoiner_flush(rejoiner);
			scan_gap(scan);
		}
		scan->report->truncated |= spent;
		/* The mender may hold this line back, so the scan cannot yet ask for the next ones. */
		if (!spent &&
		    rule_search_find(line.whole, line.text + line.length - line.whole, scan->search) >= 0)
			scan_read_on(scan, line.number);
		if (work < 2 * (size_t)MAX_WORK)
			log_rejoiner_add(rejoiner, &line);
	}
	log_rejoiner_flush(rejoiner);
	scan_finish(scan);
	steps_untangle_links(scan);
	if (trouble)
		g_propagate_error(error, trouble);
	return !trouble;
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

static Status status_of_log(const Scan *scan, const GPtrArray *faults)
{
	const LogEnding *ending = &scan->ending;
	if ((faults->len || scan->earlier_job_failed) && !was_retried(scan, faults))
		return STATUS_FAILED;
	/* Only the last lines are sure to have been read. */
	bool ends_well = ending->succeeded > ending->doubted &&
	                 scan->line.number - ending->succeeded <= SCAN_CONTEXT_LINES;
	return ends_well && !ending->cancelled && !scan->report->truncated ? STATUS_PASSED
	                                                                   : STATUS_UNKNOWN;
}

/* For a build that the CI calls failed, though its log does not. */
static GPtrArray *blame_last_lines(Scan *scan)
{
	const GPtrArray *lines = scan->transcript.lines;
	const TranscriptLine *last = lines->len ? lines->pdata[lines->len - 1] : NULL;
	Diagnostic end = {
		.rule = rules_of("flagged")->pdata[0],
		.role = ROLE_JOB_FAILED,
		.log_line = last ? last->number : 0,
	};
	end.text = end.message = last ? last->text : "the log is empty";
	scan_blame(scan, &end);
	return group_steps(scan->steps);
}

/* Overloads can share a fingerprint, and neither may be lost. */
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
		report->truncated |= cause->truncated;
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
	if (!scan_log(scan, reader, error))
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
	report->status = options->status ? options->status : status_of_log(scan, faults);
	if (report->status != STATUS_FAILED)
		return g_steal_pointer(&report);
	g_autoptr(GPtrArray) last_resort = faults->len ? NULL : blame_last_lines(scan);
	add_causes(scan, last_resort ? last_resort : faults);
	return g_steal_pointer(&report);
}

Report *diagnose_descriptor(int descriptor, const DiagnoseOptions *options, GError **error)
{
	options = options ? options : &(DiagnoseOptions){ 0 };
	return diagnose(log_reader_open_descriptor(descriptor, options->encoding, error), options,
	                error);
}

Report *diagnose_bytes(const void *bytes, size_t length, const DiagnoseOptions *options,
                       GError **error)
{
	options = options ? options : &(DiagnoseOptions){ 0 };
	return diagnose(log_reader_open_bytes(bytes, length, options->encoding, error), options, error);
}
