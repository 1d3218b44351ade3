#include "daemon/tasks/prove_launch.h"

#include "base/files.h"
#include "daemon/folders.h"
#include "prove/commit/child.h"

/* An argument may have 128 KiB, and behind ssh the whole command is one. */
#define MAX_FIRST_PATCH_BYTES (48 << 10)
/* The child keeps the time limit itself. This is for a launcher that does not come back. */
#define SPARE_SECONDS 60

static void add_option(GPtrArray *words, const char *name, const char *value)
{
	if (value)
		g_ptr_array_add(words, g_strconcat("--", name, "=", value, NULL));
}

static void add_options(GPtrArray *words, const char *name, const GPtrArray *values)
{
	FOR_EACH (const char *, value, values)
		add_option(words, name, value);
}

static void add_flag(GPtrArray *words, const char *name, bool flag)
{
	if (flag)
		g_ptr_array_add(words, g_strconcat("--", name, NULL));
}

static void add_number(GPtrArray *words, const char *name, int64_t number)
{
	if (number)
		g_ptr_array_add(words, g_strdup_printf("--%s=%" G_GINT64_FORMAT, name, number));
}

static GPtrArray *settings_words(const ProofLaunch *launch)
{
	const ProofConfig *section = launch->section;
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(words,
	                g_strdup(section->program ? section->program : launch->service->program));
	g_ptr_array_add(words, g_strdup("prove"));
	add_option(words, "format", "json");
	add_option(words, "source-dir", launch->project->source_dir);
	add_flag(words, "submodules", launch->project->submodules);
	add_options(words, "wrapper", launch->project->wrappers);
	add_options(words, "configure", section->configure);
	add_options(words, "target", section->targets);
	add_options(words, "reference", section->reference);
	add_options(words, "environment", section->environment);
	add_options(words, "read-path", section->read_paths);
	add_number(words, "timeout", section->timeout_seconds);
	add_flag(words, "network", section->network);
	add_flag(words, "unsandboxed", section->unsandboxed);
	return words;
}

char *proof_launch_digest(const ProofLaunch *launch)
{
	g_autoptr(GPtrArray) words = settings_words(launch);
	add_options(words, "launcher", launch->section->launcher);
	add_option(words, "section", launch->section->name);
	add_flag(words, "fork", launch->fork);
	g_autofree char *text = strings_join(words, "\n");
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static GPtrArray *prove_words(const ProofLaunch *launch)
{
	const char *data = store_folder(launch->service->store);
	const ProofConfig *section = launch->section;
	const char *project = launch->project->name;
	g_autofree char *workspaces = section->workspace
	                                  ? g_build_filename(section->workspace, project, NULL)
	                                  : project_folder(launch->service, project, FOLDER_WORKSPACES);
	g_autofree char *workspace =
		g_build_filename(workspaces, section->name, launch->fork ? "forks" : "own", NULL);
	g_autofree char *mirror = project_folder(launch->service, project, FOLDER_MIRROR);
	GPtrArray *words = settings_words(launch);
	add_option(words, "workspace", workspace);
	add_option(words, "mirror", mirror);
	add_option(words, "hide", data);
	add_options(words, "hide", launch->service->config->private_files);
	add_number(words, "pull", launch->pull);
	if (launch->first_patch && strlen(launch->first_patch) <= MAX_FIRST_PATCH_BYTES)
		add_option(words, "first-patch-text", launch->first_patch);
	g_ptr_array_add(words, g_strdup(section->launcher->len ? launch->project->repository : mirror));
	g_ptr_array_add(words, g_strdup(launch->commit));
	return words;
}

static bool passes_through_shell(const ProofConfig *section)
{
	FOR_EACH (const char *, word, section->launcher)
		if (g_str_equal(path_name(word), "ssh"))
			return true;
	return section->launcher_shell && section->launcher->len;
}

static GStrv command_line(const ProofLaunch *launch)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	FOR_EACH (const char *, word, launch->section->launcher)
		g_strv_builder_add(command, word);
	bool quote = passes_through_shell(launch->section);
	g_autoptr(GPtrArray) words = prove_words(launch);
	FOR_EACH (const char *, word, words) {
		g_autofree char *quoted = quote ? g_shell_quote(word) : NULL;
		g_strv_builder_add(command, quoted ? quoted : word);
	}
	return g_strv_builder_end(command);
}

Report *proof_launch(const ProofLaunch *launch, GError **error)
{
	g_auto(GStrv) argv = command_line(launch);
	int64_t seconds = launch->section->timeout_seconds + SPARE_SECONDS;
	/* A launcher needs our environment, for its agent or its cluster. The build gets none of it. */
	ProcessOptions options = { .environment = launch->service->child_environment,
		                       .deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND,
		                       .cancellable = launch->service->stopping };
	return report_from_child((const char *const *)argv, &options, error);
}
