#include "secrets/environment.h"

#include "secrets/find.h"

static void add_variable(const char *variable)
{
	/* The shell's own, in every environment. Looking at them would compile patterns for nothing. */
	if (g_str_has_prefix(variable, "PWD=") || g_str_has_prefix(variable, "OLDPWD="))
		return;

	const char *sign = strchr(variable, '=');
	if (!sign)
		return;
	size_t value_start = sign + 1 - variable;

	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	secrets_find(variable, strlen(variable), LINE_OF_OUTPUT, spans);

	for (guint i = 0; i < spans->len; i++) {
		SecretSpan span = g_array_index(spans, SecretSpan, i);

		/* In a line a space would end the value, but here all of it is known. */
		size_t quotes = strspn(sign + 1, "\"'");
		if (span.start <= value_start + quotes) {
			secrets_add_value(sign + 1);
			if (!quotes)
				continue;
		}

		g_autofree char *part = g_strndup(variable + span.start, span.end - span.start);
		secrets_add_value(part);
	}
}

void secrets_add_environment(char **environment)
{
	for (char **variable = environment; *variable; variable++)
		add_variable(*variable);

	const char *list = g_environ_getenv(environment, "BUILDLENS_MASK");
	g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", \t\r\n", -1);
	for (char **name = names; *name; name++)
		secrets_add_value(g_environ_getenv(environment, *name));
}
