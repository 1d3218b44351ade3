/* A fingerprint is a hash of a fault's kind and its essence: the part of its messages that stays
 * the same from one build to the next. Of
 *
 *     /ci/812/net/conn.c:40:9: error: 'level' undeclared
 *
 * that is "conn.c" and "level", and not the folder or the line. Fingerprints are stored, so a
 * change to an essence makes known causes look new. */
#include "diagnose/fingerprint.h"

#include "diagnose/paths.h"
#include "diagnose/wording.h"
#include "symbols/name.h"

#define DIGITS 16

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static char *compile_essence(Kind kind, const Diagnostic *diagnostic)
{
	const char *file = log_path_name(or_empty(diagnostic->file));
	if (kind == KIND_VEXING_PARSE || kind == KIND_COMPILER_CRASH)
		return g_strdup(file);

	/* A message that quotes no name has only its column to tell it from others. */
	g_autofree char *names = wording_quoted_names(diagnostic->message);
	unsigned column = *names ? 0 : diagnostic->column;
	return g_strdup_printf("%s %s %s %s %u", file, or_empty(diagnostic->code),
	                       or_empty(diagnostic->name), names, column);
}

char *fingerprint_essence(Kind kind, const Diagnostic *diagnostic)
{
	const char *subject = diagnostic->subject;
	if (kind == KIND_DISK_FULL || kind == KIND_OUT_OF_MEMORY)
		return g_strdup("");
	if (diagnostic->rule->is_one_fault)
		return g_strdup(diagnostic->rule->name);
	if (subject) {
		/* An address, a test's name and a header as the #include spells it are the same on every
		 * machine. Of other paths, only the last part is. */
		if (kind == KIND_DOWNLOAD_FAILED || kind == KIND_TEST_FAILED)
			return g_strdup(subject);
		if (kind == KIND_MISSING_HEADER && *subject != '/' && !strchr(subject, ':'))
			return g_strdup(subject);
		return g_strdup(log_path_name(subject));
	}
	if (kind_group(kind) == GROUP_COMPILE && kind != KIND_UNSUPPORTED_TOOLCHAIN)
		return compile_essence(kind, diagnostic);
	if (diagnostic->team_rule)
		return g_strdup(diagnostic->team_rule->name);

	const char *target = or_empty(diagnostic->step->target);
	if (diagnostic->name && kind_group(kind) != GROUP_CONFIGURE)
		return g_strdup_printf("%s %s", diagnostic->rule->name, diagnostic->name);
	if (diagnostic->role > ROLE_SUSPECT)
		return g_strdup_printf("%s %s", target, log_path_name(or_empty(diagnostic->output)));

	/* These tools are translated, so their words are no use. */
	if (diagnostic->code)
		return g_strdup_printf("%s %s", diagnostic->rule->name, diagnostic->code);
	if (kind_group(kind) == GROUP_MACHINE || kind == KIND_RELOCATION)
		return g_strdup_printf("%s %s", diagnostic->rule->name, target);
	return wording_steady(diagnostic->message);
}

static unsigned count_parameters(const char *list)
{
	if (!list || g_str_has_prefix(list, "()") || g_str_has_prefix(list, "(void)"))
		return 0;

	unsigned count = 1;
	for (int depth = 0; *list; list++) {
		if (strchr("(<[", *list))
			depth++;
		else if (strchr(")>]", *list))
			depth--;
		else if (depth == 1 && *list == ',')
			count++;
	}
	return count;
}

/* Linkers spell a signature's types differently, but agree on its name and their number. */
char *fingerprint_symbol_essence(const char *symbol)
{
	g_autoptr(SymbolName) name = symbol_name_parse(symbol);
	return g_strdup_printf("%s %u", name->qualified, count_parameters(name->parameters));
}

static void add_parts(GPtrArray *parts, const Fault *fault, const Cause *cause)
{
	FOR_EACH (const char *, symbol, cause->symbols)
		g_ptr_array_add(parts, fingerprint_symbol_essence(symbol));
	if (parts->len)
		return;

	if (fault->kind == KIND_TEST_FAILED)
		FOR_EACH (const Diagnostic *, member, fault->members)
			if (member->subject)
				g_ptr_array_add(parts, g_strdup(member->subject));
	if (parts->len)
		return;

	/* Which of several files fails first depends on -j. */
	char *least = NULL;
	FOR_EACH (const Diagnostic *, lead, fault->leads) {
		g_autofree char *essence = fingerprint_essence(fault->kind, lead);
		if (!least || strcmp(essence, least) < 0) {
			g_free(least);
			least = g_steal_pointer(&essence);
		}
	}

	g_ptr_array_add(parts, least);
	if (fault->kind == KIND_LINK_ERROR || fault->kind == KIND_COMMAND_FAILED)
		g_ptr_array_add(parts, g_strdup(or_empty(cause->target)));

	/* "exit code 1" is the same for every failure; the lines around it are not. */
	if (fault->weight == WEIGHT_ECHO && fault->kind == KIND_UNKNOWN)
		g_ptr_array_add(parts, wording_steady(cause->excerpt));
}

char *fingerprint_make(const Fault *fault, const Cause *cause)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	add_parts(parts, fault, cause);
	strings_sort(parts);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_checksum_update(sum, (const guchar *)kind_name(fault->kind), -1);
	const char *previous = NULL;

	FOR_EACH (const char *, part, parts) {
		if (g_strcmp0(part, previous) != 0)
			g_checksum_update(sum, (const guchar *)part, (gssize)strlen(part) + 1);
		previous = part;
	}
	return g_strndup(g_checksum_get_string(sum), DIGITS);
}
