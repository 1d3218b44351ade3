#include "cmake/edit/respelling.h"

static bool suits(const Respelling *way, const char *name)
{
	return way->name && strlen(name) > way->name_head + way->name_tail &&
	       strncmp(name, way->name, way->name_head) == 0 &&
	       g_str_has_suffix(name, strchr(way->name, '\0') - way->name_tail);
}

bool respelling_learn(Respelling *respelling, const char *word, const char *name, const char *next)
{
	const char *brace = g_str_has_prefix(word, "${") ? strrchr(word, '}') : NULL;
	const char *shared = brace ? brace + 1 : word;
	const char *found = *shared ? g_strrstr(name, shared) : NULL;
	if (!found)
		return false;
	const char *tail = found + strlen(shared);
	Respelling way = { word, name, shared - word, found - name, strlen(tail) };
	/* After a variable, the separator has to be the same too. */
	size_t separator = brace ? strspn(shared, "_-:") : 0;
	way.word_head += separator;
	way.name_head += separator;
	if (g_ascii_isalnum(*tail) || (brace && *tail) || !suits(&way, next))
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
