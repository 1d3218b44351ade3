#include "fix/gates/patch_text.h"

#include "base/diff.h"
#include "base/text.h"

#define GENERATED_MARK_BYTES 2000 /* how far into a file the mark is sought: past a licence */

#define LEAVES_OUT_CODE "#\\s*if +(0|false)\\b"
#define SILENCES_LINKER \
	"--unresolved-symbols=ignore[\\w-]*|--warn-unresolved-symbols|--allow-multiple-definition|" \
	"--allow-shlib-undefined|--noinhibit-exec|\\bmuldefs\\b|/FORCE(:\\w+)?\\b|" LEAVES_OUT_CODE
#define SILENCES_COMPILER \
	"-Wno-[\\w=-]+|(?<![\\w-])-w(?![\\w-])|-fpermissive|/wd ?\\d+|diagnostic +ignored|" \
	"warning *\\( *disable|" LEAVES_OUT_CODE

/* A comment says it of the file itself, and not of something that the file lists. */
#define SAYS_THIS_FILE \
	"\\bthis (\\w+ )?(file|header|source|code|script) (is|was|has been) (\\w+[- " \
	"])?(auto)?generated\\b|" \
	"@generated\\b"
/* Or a line of the comment that opens the file starts with it. */
#define OPENS_WITH_MARK \
	"^[\\s#/*!-]*((code|file) )?((auto(matically)?|machine)[- ]?generated\\b(?! \\w+s\\b)|" \
	"generated (automatically|by|from|file|code)\\b)|generated.*do not (edit|modify)|" \
	"do not (edit|modify).*generated"

const char *patch_text_silences(Report *report, const Cause *cause, const char *patch)
{
	KindGroup group = kind_group(cause->kind);
	if (group != GROUP_LINK && group != GROUP_COMPILE)
		return NULL;

	const char *pattern = group == GROUP_LINK ? SILENCES_LINKER : SILENCES_COMPILER;
	g_autoptr(GRegex) silencer = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) changes = diff_changes(patch);
	FOR_EACH (const DiffChange *, change, changes) {
		g_autoptr(GMatchInfo) match = NULL;
		g_regex_match(silencer, change->added->str, 0, &match);
		for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
			g_autofree char *words = g_match_info_fetch(match, 0);
			if (!strstr(change->removed->str, words))
				return report_format(report, "`%s` hides the error, and leaves its cause", words);
		}
	}
	return NULL;
}

/* The length of the comments and empty lines that open a file of CMake or of C. */
static size_t opening_comment_length(const char *text)
{
	const char *at = text + text_bom_length(text);
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (g_str_has_prefix(at, "/*") && strstr(at, "*/"))
			at = strstr(at, "*/") + strlen("*/");
		else if (g_str_has_prefix(at, "/*"))
			return strlen(text);
		else if (*at == '#' || g_str_has_prefix(at, "//"))
			at += strcspn(at, "\n");
		else
			return at - text;
	}
}

static bool says_it_is_generated(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) text = tree_read(tree, path);
	if (!text)
		return false;

	GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_MULTILINE;
	g_autofree char *head = g_strndup(g_bytes_get_data(text, NULL), GENERATED_MARK_BYTES);
	if (g_regex_match_simple(SAYS_THIS_FILE, head, flags, 0))
		return true;

	head[opening_comment_length(head)] = '\0';
	return g_regex_match_simple(OPENS_WITH_MARK, head + text_bom_length(head), flags, 0);
}

void patch_text_warn_of_generated_files(const ProjectView *view, Report *report,
                                        Candidate *candidate)
{
	g_autoptr(GPtrArray) paths = tree_changed_paths(view->tree, candidate->edited);
	int warnings = 0;
	FOR_EACH (const char *, path, paths) {
		if (!says_it_is_generated(view->tree, path))
			continue;

		const char *warning = report_format(
			report, "%s says that it is generated: make the same change in its template", path);
		g_ptr_array_insert(candidate->fix->evidence, warnings++, (char *)warning);
	}
}
