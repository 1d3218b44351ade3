#include "cmake/edit/respelling.h"

/* Whether `name` has the same head and tail as the name that `way` was learned from. */
static bool suits(const Respelling *way, const char *name)
{
	if (!way->name || strlen(name) <= way->name_head + way->name_tail)
		return false;

	const char *tail = way->name + strlen(way->name) - way->name_tail;
	return strncmp(name, way->name, way->name_head) == 0 && g_str_has_suffix(name, tail);
}

bool respelling_learn(Respelling *respelling, const char *word, const char *name, const char *next)
{
	/* The name must hold all of the word, but for a variable at its start. */
	const char *shared = word;
	bool after_variable = g_str_has_prefix(word, "${") && strchr(word, '}');
	if (after_variable)
		shared = strrchr(word, '}') + 1;
	if (!*shared)
		return false;
	const char *found = g_strrstr(name, shared);
	if (!found)
		return false;

	const char *tail = found + strlen(shared);
	if (g_ascii_isalnum(*tail) || (after_variable && *tail))
		return false;

	Respelling way = {
		.word = word,
		.name = name,
		.word_head = shared - word,
		.name_head = found - name,
		.name_tail = strlen(tail),
	};
	/* After a variable, the separator has to be the same too. */
	if (after_variable) {
		size_t separator = strspn(shared, "_-:");
		way.word_head += separator;
		way.name_head += separator;
	}
	if (!suits(&way, next))
		return false;

	*respelling = way;
	return true;
}

char *respelling_apply(const Respelling *respelling, const char *name)
{
	if (!suits(respelling, name))
		return g_strdup(name);
	size_t length = strlen(name) - respelling->name_head - respelling->name_tail;
	return g_strdup_printf("%.*s%.*s", (int)respelling->word_head, respelling->word, (int)length,
	                       name + respelling->name_head);
}
