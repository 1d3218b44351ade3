/* A name of the standard libraries or of POSIX: its header, and its "std::". */
#include "base/files.h"
#include "base/text.h"
#include "fix/code/cures.h"
#include "fix/code/include_wants.h"
#include "fix/code/other_meaning.h"
#include "fix/code/wrapping_header.h"
#include "fix/locate/code_facts.h"
#include "symbols/standard.h"

#define NOT_ON_EVERY_UNIX \
	"alloca.h execinfo.h sys/epoll.h sys/eventfd.h sys/inotify.h sys/prctl.h sys/sysmacros.h"

/* A header that shows no C++ may be for both languages. */
static bool is_cxx(const CodeFile *file)
{
	if (!g_str_equal(path_extension(file->path), ".h"))
		return !source_is_c(file->path);

	FOR_TOKENS (token, file->tokens, file->end) {
		g_autofree char *included = code_included(token);
		bool is_plain = !code_branch(file, token);
		if (is_plain &&
		    (token_is(token, "::") || token_among(token, " namespace class template ") ||
		     (included && !strchr(included, '.'))))
			return true;
	}
	return false;
}

static bool has_shape(const NameUse *use, const StandardName *row)
{
	const Token *next = use->token ? use->token + 1 : NULL;
	if (!next || use->error->complaint->kind == COMPLAINT_INCOMPLETE)
		return next || use->error->complaint->kind != COMPLAINT_INCOMPLETE ||
		       row->kind == STANDARD_TYPE;

	bool is_called = token_mark(next) == '(';
	if (row->kind == STANDARD_VALUE)
		return !is_called;
	if (row->kind == STANDARD_TYPE)
		return next->kind == TOKEN_WORD || g_str_has_suffix(use->name, "_t") ||
		       token_is(next, "::") || (token_mark(next) && strchr("<>*&", token_mark(next))) ||
		       token_among(use->token - 1, " struct const ") || g_str_equal(use->name, "bool");
	if (row->arguments >= 0)
		return is_called && code_count_arguments(use->error->file, next) == row->arguments;
	return is_called || token_mark(next) == '<';
}

static bool is_in_std(const NameUse *use)
{
	const char *qualifier = use->qualifier;
	return g_str_has_prefix(qualifier + strspn(qualifier, ":"), "std::");
}

static bool is_suggested(Repair *repair, const NameUse *use)
{
	const char *suggestion = repair_suggestion(repair, use->error);
	return suggestion && g_str_has_prefix(suggestion, "std::") &&
	       g_str_equal(suggestion + strlen("std::"), use->name);
}

static bool lacks_std(const NameUse *use, const StandardName *row)
{
	if (row->library != LIBRARY_CXX || is_in_std(use))
		return false;

	g_autofree char *qualified = g_strconcat("std::", use->name, NULL);
	return !lookup_finds(use->error->file, use->error->at, use->name, qualified);
}

/* "count" or "left" is more likely a variable that is gone than std::count or std::left. */
static bool may_gain_std(Repair *repair, const NameUse *use, const StandardName *row)
{
	if (!use->token || *use->qualifier)
		return false;
	if (row->kind == STANDARD_TYPE)
		return !token_mark(use->token + 1) || strchr("<>&", token_mark(use->token + 1)) ||
		       is_suggested(repair, use);
	if (strchr(use->name, '_') || token_among(use->token, " cout cerr cin endl nullopt chrono "))
		return true;
	return row->kind == STANDARD_FUNCTION && is_suggested(repair, use);
}

/* The abs of <cstdlib> may cut a fraction off, and that of <cmath> does not. */
static bool has_floating_point(const NameUse *use)
{
	FOR_TOKENS (token, use->error->file->tokens, use->error->file->end)
		if (token_among(token, " float double ") ||
		    (token->kind == TOKEN_NUMBER && memchr(token->start, '.', token->length)))
			return true;
	return false;
}

/* A plain remove(key) may be a function that is not written yet, and C's would delete a file. */
static bool would_delete_by_accident(const NameUse *use)
{
	return g_str_equal(use->name, "remove") && !*use->qualifier &&
	       !g_regex_match_simple("file|path|fopen|fstream|te?mp\\b",
	                             use->error->file->outline->text, G_REGEX_CASELESS | G_REGEX_RAW,
	                             0);
}

static bool fits(Repair *repair, const NameUse *use, const StandardName *row)
{
	if (row->library == LIBRARY_C && would_delete_by_accident(use))
		return false;
	if (row->library == LIBRARY_CXX && g_str_equal(use->name, "abs") && !has_floating_point(use))
		return false;
	if (is_in_std(use))
		return row->library == LIBRARY_CXX || row->library == LIBRARY_C;
	if (*use->qualifier && !g_str_equal(use->qualifier, "::"))
		return false;
	if (!has_shape(use, row))
		return false;

	bool in_cxx = is_cxx(use->error->file);
	switch (row->library) {
	case LIBRARY_CXX:
		return in_cxx && (!lacks_std(use, row) || may_gain_std(repair, use, row));
	case LIBRARY_C_ONLY:
		return !in_cxx;
	case LIBRARY_POSIX:
		return !facts_on_windows(repair->context);
	case LIBRARY_C:
		return true;
	}
	return false;
}

static const StandardName *find_row(Repair *repair, const NameUse *use)
{
	/* The table has "ranges::sort", but "chrono" for all that is in it. */
	const char *inner = is_in_std(use) ? strstr(use->qualifier, "std::") + strlen("std::") : "";
	g_autofree char *name = g_strconcat(inner, use->name, NULL);
	if (!standard_names_find(name)->len)
		name[strcspn(name, ":")] = '\0';

	const StandardName *found = NULL;
	FOR_EACH (const StandardName *, row, standard_names_find(name)) {
		/* std::remove(path) is C's, and std::remove(first, last, value) an algorithm. */
		bool is_closer = row->arguments >= 0 && use->token && has_shape(use, row);
		if (fits(repair, use, row) && (!found || is_closer))
			found = row;
	}
	return found;
}

/* The header that the compiler itself asks for, without brackets, as new text; or NULL. */
static char *hinted_header(const Repair *repair, const NameUse *use)
{
	FOR_EACH (const ToolNote *, note, repair->context->cause->tool_notes)
		if (note->header && *note->header == '<' && note->error &&
		    g_strcmp0(use->name, use->error->name) == 0 &&
		    g_strcmp0(note->error->message, use->error->site->message) == 0)
			return g_strndup(note->header + 1, strlen(note->header) - 2);
	return NULL;
}

bool standard_name_fits(Repair *repair, const NameUse *use)
{
	g_autofree char *hint = hinted_header(repair, use);
	return hint || find_row(repair, use);
}

/* Whether the file has more of the form <stdio.h> than of the form <cstdio>. */
static bool prefers_c_form(const CodeFile *file)
{
	int balance = 0;
	FOR_TOKENS (token, file->tokens, file->end) {
		g_autofree char *spelled = code_included(token);
		g_autofree char *header = spelled ? include_name(spelled) : NULL;
		g_autofree char *twin = header ? standard_header_twin(header) : NULL;
		if (twin)
			balance += strchr(header, '.') ? 1 : -1;
	}
	return balance > 0;
}

static char *choose_form(const NameUse *use, const StandardName *row)
{
	const CodeFile *file = use->error->file;
	bool takes_cxx_form = is_in_std(use) || (is_cxx(file) && !prefers_c_form(file));
	/* Only the form with ".h" gives a plain abs its overloads. */
	if (row->library == LIBRARY_C && g_str_equal(use->name, "abs") && is_cxx(file) &&
	    !is_in_std(use) && has_floating_point(use))
		return g_strdup("math.h");
	if (row->library == LIBRARY_C && takes_cxx_form)
		return standard_header_twin(row->headers[0]);
	return g_strdup(row->headers[0]);
}

static bool is_included(const NameUse *use, const StandardName *row, const char *header)
{
	const CodeError *error = use->error;
	g_autofree char *twin = is_in_std(use) ? NULL : standard_header_twin(header);
	if (include_find(error->file, error->at, header) ||
	    (twin && include_find(error->file, error->at, twin)))
		return true;

	for (char **other = row ? row->headers + 1 : NULL; other && *other; other++)
		if (include_find(error->file, error->at, *other))
			return true;
	return false;
}

static Availability availability_of(const CodeFile *file, const StandardName *row,
                                    const char *header)
{
	g_autofree char *twin = standard_header_twin(header);
	if (!row || row->library != LIBRARY_POSIX || twin)
		return HEADER_EVERYWHERE;
	if (name_among(header, NOT_ON_EVERY_UNIX))
		return HEADER_SOME_UNIX;

	bool is_only_for_unix =
		include_find(file, file->end, "unistd.h") || include_find(file, file->end, "pthread.h");
	return is_only_for_unix ? HEADER_EVERYWHERE : HEADER_POSIX;
}

/* A C program has to link what <math.h> declares. */
static void expect_math_library(Repair *repair, const NameUse *use, const char *header)
{
	if (!repair->user || !source_is_c(use->error->file->path) || !g_str_equal(header, "math.h") ||
	    !g_ascii_islower(*use->name) || g_str_has_prefix(use->name, "is"))
		return;

	Cause *next = repair_add_follow_up(repair, KIND_UNDEFINED_SYMBOL);
	g_ptr_array_add(next->symbols, (char *)report_keep(repair->context->report, use->name));
}

static void add_std(Repair *repair, const NameUse *use)
{
	qualify_uses(repair, use->error->file, use->token, "std::");
	repair_conclude(repair, REASON_MISSING_QUALIFIER, "Write the name with its namespace.",
	                "`%s` lacks its `std::` in %s", use->name, use->error->file->path);
}

bool cure_needed_header(Repair *repair, const CodeError *error)
{
	if (include_find(error->file, error->at, error->name))
		return repair_follows_patches(repair);

	g_autofree char *spelled = g_strdup_printf("<%s>", error->name);
	include_want(repair, error->file, error->at, spelled, NULL, HEADER_EVERYWHERE);
	repair_explain(repair, "the language needs %s for this construct", spelled);
	repair_conclude(repair, REASON_MISSING_INCLUDE, "Include the header in the file that needs it.",
	                "%s needs %s", error->file->path, spelled);
	return true;
}

bool cure_standard_name(Repair *repair, const NameUse *use)
{
	const CodeError *error = use->error;
	const StandardName *row = find_row(repair, use);
	g_autofree char *hint = hinted_header(repair, use);
	g_autofree char *header = row ? choose_form(use, row) : g_strdup(hint);
	if (!header)
		return false;

	int standard = repair_cxx_standard(repair);
	if (row && !hint && standard && standard < row->since)
		return repair_refuse(repair, "`std::%s` is of C++%d, and %s is compiled as C++%02d",
		                     use->name, row->since, repair->user->name, standard);

	bool is_type = row && row->kind == STANDARD_TYPE;
	if (!is_type && doubts_standard_name(repair, error->file, use->token, header))
		return false;

	bool needs_std = row && lacks_std(use, row);
	if (needs_std)
		add_std(repair, use);
	if (needs_std &&
	    (is_suggested(repair, use) || include_is_in_unit(repair, error->file->path, header)))
		return true;
	if (is_included(use, row, header))
		return needs_std || repair_follows_patches(repair);

	expect_math_library(repair, use, header);
	WrapperChoice wrapper = wrapper_choose(repair, use, header, true);
	if (wrapper != WRAPPER_NONE)
		return wrapper == WRAPPER_INCLUDED;

	g_autofree char *spelled = g_strdup_printf("<%s>", header);
	include_want(repair, error->file, use->token ? use->token : error->at, spelled, NULL,
	             availability_of(error->file, row, header));

	repair_explain(repair, "%s declares `%s%s`", spelled, use->qualifier, use->name);
	repair_conclude(repair, REASON_MISSING_INCLUDE,
	                "Include the header in the file that uses the name. What other headers happen "
	                "to include differs between compilers and their versions.",
	                "%s uses `%s%s` but does not include %s", error->file->path, use->qualifier,
	                use->name, spelled);
	return true;
}
