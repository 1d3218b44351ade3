/* In a member function, `sleep(2)` may be a call of POSIX's, or of a member that was renamed or is
 * not written yet. It is taken for the latter only if the project expects such a member:
 *
 *     void Sleep(int ticks);                          the class has one of the same words
 *     struct Modem : Driver { void sleep(int); };     a class with the same base has one
 *     Radio radio;  radio.sleep(1);                   other code calls it on this class */
#include "fix/code/other_meaning.h"
#include "fix/locate/mentions.h"
#include "fix/locate/name_words.h"
#include "symbols/source_match.h"

#define MAX_FILES_READ 50

typedef struct {
	Repair *repair;
	const CodeFile *file;
	const Token *token;
	int arguments;
	const CodeFile *header;
	const CodeBlock *class;
	const char *class_name;
} MemberCall;

/* A member that is named after the function and calls it shows that the file does want that. */
static bool is_wrapper(const MemberCall *call, const Token *member)
{
	FOR_TOKENS (token, call->file->tokens, call->file->end) {
		const Entity *caller = tokens_equal(token, call->token) && code_is_bare_name(token)
		                           ? code_function(call->file, token)
		                           : NULL;
		if (caller && token_is(member, caller->leaf))
			return true;
	}
	return false;
}

static const char *find_member_of_same_words(const MemberCall *call, const char *name)
{
	g_autoptr(GArray) members = lookup_members(call->repair, call->file, call->class_name);
	for (guint at = 0; at < members->len; at++) {
		const Member *member = &g_array_index(members, Member, at);
		g_autofree char *own = token_text(member->token);
		if (names_have_same_words(own, name) && !g_str_equal(own, call->class_name) &&
		    code_call_takes(member->file, member->token, call->arguments) &&
		    !is_wrapper(call, member->token))
			return report_format(call->repair->context->report, "the class has a member `%s`", own);
	}
	return NULL;
}

static bool have_same_base(const CodeBlock *one, const CodeBlock *other)
{
	FOR_TOKENS (mine, tokens_find_mark(one->head, one->open, ':'), one->open)
		FOR_TOKENS (theirs, tokens_find_mark(other->head, other->open, ':'), other->open)
			if (token_names_base(mine) && tokens_equal(mine, theirs))
				return true;
	return false;
}

/* Whether `token` follows "Class::", or the dot or arrow of a variable of the class. */
static bool is_reached_through_class(const MemberCall *call, const CodeFile *file,
                                     const Token *token)
{
	if (token_is(token - 1, "::"))
		return token_is(token - 2, call->class_name);
	if (!code_is_member_access(token) || token[-2].kind != TOKEN_WORD)
		return false;

	if (token_is(token - 2, "this")) {
		g_autofree char *scope = code_scope(file, token);
		g_autofree char *class = match_last_part(scope);
		return g_str_equal(class, call->class_name);
	}

	const Token *type = lookup_local(file, token - 2);
	while (type && token_among(type - 1, " & * > const "))
		type--;
	return type && token_is(type - 1, call->class_name);
}

static const char *find_expectation(const MemberCall *call, const CodeFile *file)
{
	Report *report = call->repair->context->report;
	FOR_TOKENS (token, file->tokens, file->end) {
		if (!tokens_equal(token, call->token) || token_mark(token + 1) != '(')
			continue;
		if (is_reached_through_class(call, file, token))
			return report_format(report, "%s:%u takes it for a member of %s", file->path,
			                     code_line(file, token), call->class_name);

		const CodeBlock *block = code_block(file, token);
		if (block && block->kind == BLOCK_CLASS && token_declares_member(file, block, token) &&
		    code_call_takes(file, token, call->arguments) && have_same_base(block, call->class)) {
			g_autofree char *sibling = match_last_part(block->name);
			return report_format(report, "%s, which has the same base class, has such a member",
			                     sibling);
		}
	}
	return NULL;
}

const char *why_member_is_meant(Repair *repair, const CodeFile *file, const Token *token)
{
	g_autofree char *scope = code_scope(file, token);
	g_autofree char *class_name = match_last_part(scope);
	MemberCall call = { repair, file, token, code_count_arguments(file, token + 1),
		                .class_name = class_name };
	call.class = *class_name ? lookup_class(repair, file, class_name, &call.header) : NULL;
	if (!call.class)
		return NULL;

	g_autofree char *name = token_text(token);
	const char *why = find_member_of_same_words(&call, name);

	/* The search reads the whole tree, so it is not made for errors that follow from another. */
	bool searches_tree = !why && repair->at_first_error;
	g_autoptr(GPtrArray) paths =
		searches_tree ? mentions_find_files(repair->context, name) : g_ptr_array_new();
	g_ptr_array_insert(paths, 0, (char *)call.header->path);
	g_ptr_array_insert(paths, 0, (char *)file->path);
	for (guint at = 0; !why && at < MIN(paths->len, MAX_FILES_READ); at++) {
		const CodeFile *other = repair_file(repair, paths->pdata[at]);
		why = other ? find_expectation(&call, other) : NULL;
	}
	return why;
}
