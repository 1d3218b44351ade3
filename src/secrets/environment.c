#include "secrets/environment.h"

#include "secrets/find.h"

/* Whether the patterns would mask an ordinary password after `name`, which ends in its "=". */
static bool says_secret(const char *name, size_t length)
{
	g_autofree char *sample = g_strdup_printf("%.*s%s", (int)length, name, "x7q2x7q2");
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	secrets_find(sample, strlen(sample), LINE_OF_OUTPUT, spans);

	for (guint i = 0; i < spans->len; i++)
		if (g_array_index(spans, SecretSpan, i).start == length)
			return true;
	return false;
}

/* As in GOOGLE_APPLICATION_CREDENTIALS=/etc/ci/key.json. The job may not have written it yet. */
static bool names_file(const char *value)
{
	g_autofree char *folder = g_path_get_dirname(value);
	return strchr(value, '/') && !g_str_equal(folder, "/") &&
	       g_file_test(folder, G_FILE_TEST_IS_DIR);
}

/* As in REQUIRE_TOKEN=enabled. */
static bool is_one_word(const char *value)
{
	return !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z)];
}

void secrets_add_setting(const char *setting)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	secrets_find(setting, strlen(setting), LINE_OF_OUTPUT, spans);

	/* In a line, "$WORD" or "word(x)" is code, and a space or a quote ends a value. Here the value
	 * is known to be literal and whole, so its name decides. */
	const char *sign = strchr(setting, '=');
	const char *value = sign ? sign + 1 : NULL;
	bool is_secret = value && says_secret(setting, value - setting) &&
	                 (spans->len || !(is_one_word(value) || names_file(value)));
	if (is_secret)
		secrets_add_value(value);

	for (guint i = 0; i < spans->len; i++) {
		SecretSpan span = g_array_index(spans, SecretSpan, i);
		g_autofree char *part = g_strndup(setting + span.start, span.end - span.start);
		secrets_add_value(setting + span.start == value ? value : part);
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
