#include "cmake/syntax/arguments.h"

unsigned genex_count_open(const char *text, unsigned open)
{
	for (; (text = strpbrk(text, "$>")); text++) {
		if (text[0] == '$' && text[1] == '<')
			open++;
		else if (*text == '>' && open)
			open--;
	}
	return open;
}
