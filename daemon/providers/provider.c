#include "daemon/providers/provider.h"

const CiProvider *const providers[] = {
	&provider_github,  &provider_gitlab,    &provider_gitea,
	&provider_jenkins, &provider_buildkite, NULL,
};

const CiProvider *provider_find(const char *name)
{
	const CiProvider *const *provider = providers;
	while (*provider && g_strcmp0((*provider)->name, name) != 0)
		provider++;
	return *provider;
}

Api provider_api(const Account *account, GCancellable *cancellable)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	provider_find(account->kind)->add_headers(headers, account->token);
	return (Api){ .account = account,
		          .headers = g_strv_builder_end(headers),
		          .cancellable = cancellable };
}

void job_clear(Job *job)
{
	g_clear_pointer(&job->build.strings, g_string_chunk_free);
}

void pull_clear(Pull *pull)
{
	cJSON_Delete(pull->json);
}

const char *job_format(Job *job, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!job->build.strings)
		job->build.strings = g_string_chunk_new(256);
	return g_string_chunk_insert(job->build.strings, text);
}

bool job_ignore(Job *job, const char *why)
{
	job->ignored = why;
	return true;
}

bool job_set_status(Job *job, const StatusWord *words, const char *word)
{
	while (words->word && g_strcmp0(words->word, word) != 0)
		words++;
	job->build.status = words->status;
	return words->word != NULL;
}

bool is_foreign(const Account *account, const char *name)
{
	return account->slug && name && g_ascii_strcasecmp(account->slug, name) != 0;
}

char *escape_slug(const Account *account, bool slashes)
{
	return g_uri_escape_string(account->slug ? account->slug : "", slashes ? "%" : "/", false);
}

void add_token_header(GStrvBuilder *headers, const char *start, const char *token)
{
	g_autofree char *line = token ? g_strconcat(start, token, NULL) : NULL;
	if (line)
		g_strv_builder_add(headers, line);
}
