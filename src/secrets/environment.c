#include "secrets/environment.h"

#include "secrets/find.h"

void secrets_add_setting(const char *setting)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	secrets_find(setting, strlen(setting), LINE_OF_OUTPUT, spans);

	const char *sign = strchr(setting, '=');
	for (guint i = 0; i < spans->len; i++) {
		SecretSpan span = g_array_index(spans, SecretSpan, i);
		g_autofree char *part = g_strndup(setting + span.start, span.end - span.start);

		/* In a line a space would end the value, but here all of it is known. */
		bool is_value = sign && setting + span.start == sign + 1;
		secrets_add_value(is_value ? sign + 1 : part);
	}
}

/* Every environment has these, and looking at them would compile patterns for nothing. */
static bool is_working_folder(const char *variable)
{
	return g_str_has_prefix(variable, "PWD=") || g_str_has_prefix(variable, "OLDPWD=");
}

void secrets_add_environment(char **environment)
{
	for (char **variable = environment; variable && *variable; variable++)
		if (!is_working_folder(*variable))
			secrets_add_setting(*variable);

	const char *list = g_environ_getenv(environment, "BUILDLENS_MASK");
	g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", \t\r\n", -1);
	for (char **name = names; *name; name++)
		secrets_add_value(g_environ_getenv(environment, *name));
}
