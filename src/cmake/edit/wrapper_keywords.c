#include "cmake/edit/wrapper_keywords.h"

static bool looks_like_keyword(const char *word)
{
	return cmake_is_keyword(&(CmakeArgument){ .form = ARGUMENT_UNQUOTED, .text = word });
}

static void add_keyword(GPtrArray *keywords, const char *word)
{
	if (word && !strings_have(keywords, word))
		g_ptr_array_add(keywords, g_strdup(word));
}

/* The keyword that stands before `value` in a call. */
static const char *keyword_before(const Call *call, const char *value)
{
	const char *keyword = NULL;
	for (const char *const *word = call->arguments; *word; word++) {
		if (g_str_equal(*word, value))
			return keyword;
		if (looks_like_keyword(*word))
			keyword = *word;
	}
	return NULL;
}

static void learn_from_calls(GPtrArray *keywords, const Target *target, const char *wrapper)
{
	FOR_EACH (const Item *, link, target->links)
		for (const Call *frame = link->call; frame; frame = frame->caller)
			if (g_str_equal(frame->command, wrapper))
				add_keyword(keywords, keyword_before(frame, link->value));
}

typedef struct {
	GPtrArray *declared; /* the keywords that the bodies name */
	GString *linked;     /* the arguments of their linking commands */
	GString *copied;     /* the arguments of commands that fill other variables */
} Bodies;

static void read_body(Bodies *bodies, const CallText *inside)
{
	const CmakeCommand *opener = definition_around(inside);
	const CmakeCommand *end = opener ? block_end(inside->file, opener) : NULL;
	for (const CmakeCommand *command = opener; command && command < end; command++) {
		bool declares = g_str_equal(command->name, "set") || strstr(command->name, "parse_arg");
		for (unsigned i = 1; i < command->argument_count; i++) {
			const char *text = command->arguments[i].text;
			if (strstr(command->name, "link"))
				g_string_append(bodies->linked, text);
			else if (g_strv_contains((const char *[]){ "set", "list", "foreach", NULL },
			                         command->name))
				g_string_append(bodies->copied, text);
			g_auto(GStrv) words = g_strsplit(declares ? text : "", ";", -1);
			for (char **word = words; *word; word++)
				if (looks_like_keyword(*word))
					add_keyword(bodies->declared, *word);
		}
	}
}

/* Reads the bodies through which `frame` led to `call`, if it did. */
static void read_bodies(Bodies *bodies, Scripts *scripts, const Call *call, const Call *frame)
{
	const Call *outer = call;
	while (outer && !(outer->line == frame->line && g_strcmp0(outer->file, frame->file) == 0))
		outer = outer->caller;
	CallText written;
	for (const Call *inner = call; outer && inner != outer; inner = inner->caller)
		if (scripts_find(scripts, inner, &written))
			read_body(bodies, &written);
}

/* Flags, options and folders reach the link line too, but a library has no place among them. */
static bool sounds_like_flags(const char *name)
{
	return g_regex_match_simple("OPT|FLAG|DIR", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool sounds_like_libraries(const char *name)
{
	return g_regex_match_simple("DEP|LIB|LINK|USE|REQUIRE|NEED", name,
	                            G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
	       !sounds_like_flags(name);
}

GPtrArray *wrapper_keywords(const ProjectView *view, Scripts *scripts, const Target *target,
                            const Call *frame)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	learn_from_calls(found, target, frame->command);
	FOR_EACH (const Target *, other, view->project->targets)
		learn_from_calls(found, other, frame->command);

	g_autoptr(GPtrArray) declared = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) linked = g_string_new(NULL), copied = g_string_new(NULL);
	Bodies bodies = { declared, linked, copied };
	read_bodies(&bodies, scripts, target->call, frame);
	FOR_EACH (const Call *, call, target->link_calls)
		read_bodies(&bodies, scripts, call, frame);
	FOR_EACH (const char *, keyword, declared) {
		g_autofree char *use = g_strdup_printf("_%s}", keyword);
		if (strstr(linked->str, use))
			add_keyword(found, keyword);
	}
	FOR_EACH (const char *, keyword, declared)
		if (sounds_like_libraries(keyword))
			add_keyword(found, keyword);
	/* The list may pass through other variables first. What the call has filled already, without
	 * giving the target a link, is something else. */
	FOR_EACH (const char *, keyword, declared) {
		g_autofree char *use = g_strdup_printf("_%s}", keyword);
		if (strstr(copied->str, use) && !g_strv_contains(frame->arguments, keyword))
			add_keyword(found, keyword);
	}

	GPtrArray *keywords = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, keyword, found)
		if (!sounds_like_flags(keyword))
			add_keyword(keywords, keyword);
	return keywords;
}

GPtrArray *wrapper_keywords_by_name(Scripts *scripts, const char *wrapper)
{
	g_autoptr(GPtrArray) declared = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) rest = g_string_new(NULL);
	g_autoptr(GArray) commands = scripts_starting_with(scripts, wrapper);
	for (guint i = 0; i < commands->len; i++) {
		CallText inside = g_array_index(commands, CallText, i);
		const CmakeCommand *opener = inside.command++;
		if (definition_around(&inside) == opener)
			read_body(&(Bodies){ declared, rest, rest }, &inside);
	}
	GPtrArray *keywords = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, keyword, declared)
		if (sounds_like_libraries(keyword))
			add_keyword(keywords, keyword);
	return keywords;
}

/* Whether a value under `keyword` stands for `link`; the result is all zero if that is its name. */
static bool learn_respelling(Respelling *respelling, const Call *frame, const char *keyword,
                             const Item *link, const char *item)
{
	if (g_strcmp0(keyword_before(frame, link->value), keyword) == 0)
		return true;
	bool under_keyword = false;
	for (const char *const *word = frame->arguments; *word; word++) {
		if (looks_like_keyword(*word))
			under_keyword = g_str_equal(*word, keyword);
		else if (under_keyword && respelling_learn(respelling, *word, link->value, item))
			return true;
	}
	return false;
}

Respelling wrapper_respelling(const Project *project, const char *wrapper, const char *keyword,
                              const char *item)
{
	Respelling respelling = { 0 };
	FOR_EACH (const Target *, target, project->targets)
		FOR_EACH (const Item *, link, target->links)
			for (const Call *frame = link->call; frame; frame = frame->caller)
				if (g_str_equal(frame->command, wrapper) &&
				    learn_respelling(&respelling, frame, keyword, link, item))
					return respelling;
	return respelling;
}
