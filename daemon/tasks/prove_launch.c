#include "daemon/tasks/prove_launch.h"

#include "base/files.h"
#include "base/lock.h"
#include "daemon/folders.h"
#include "prove/commit/child.h"
#include "prove/commit/proof.h"

#include <sys/stat.h>

/* An argument may have 128 KiB, and behind ssh the whole command is one. */
#define MAX_FIRST_PATCH_BYTES (48 << 10)
/* The child keeps the time limit itself. This is for a launcher that does not come back. */
#define SPARE_SECONDS 60

/* A launch under way. */
typedef struct {
	const ProofLaunch *launch;
	ProcessOptions options;
	ProofStep step;
} Launcher;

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
	add_options(words, "also", section->also);
	add_options(words, "environment", section->environment);
	add_options(words, "read-path", section->read_paths);
	add_number(words, "timeout", section->timeout_seconds);
	add_number(words, "max-memory", section->max_memory_bytes);
	add_number(words, "max-disk", section->max_disk_bytes);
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

static GPtrArray *prove_words(const ProofLaunch *launch, int slot)
{
	const char *data = store_folder(launch->service->store);
	const ProofConfig *section = launch->section;
	const char *project = launch->project->name;
	g_autofree char *workspaces = section->workspace
	                                  ? g_build_filename(section->workspace, project, NULL)
	                                  : project_folder(launch->service, project, FOLDER_WORKSPACES);
	const char *kind = launch->fork ? "forks" : "own";
	g_autofree char *name = slot == 1 ? g_strdup(kind) : g_strdup_printf("%s-%d", kind, slot);
	g_autofree char *workspace = g_build_filename(workspaces, section->name, name, NULL);
	g_autofree char *mirror = project_folder(launch->service, project, FOLDER_MIRROR);
	GPtrArray *words = settings_words(launch);
	add_flag(words, "steps", true);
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

static GStrv command_line(const ProofLaunch *launch, int slot)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	FOR_EACH (const char *, word, launch->section->launcher)
		g_strv_builder_add(command, word);
	bool quote = passes_through_shell(launch->section);
	g_autoptr(GPtrArray) words = prove_words(launch, slot);
	FOR_EACH (const char *, word, words) {
		g_autofree char *quoted = quote ? g_shell_quote(word) : NULL;
		g_strv_builder_add(command, quoted ? quoted : word);
	}
	return g_strv_builder_end(command);
}

static int64_t deadline_from_now(const ProofConfig *section)
{
	return g_get_monotonic_time() + (section->timeout_seconds + SPARE_SECONDS) * G_TIME_SPAN_SECOND;
}

static void enter_step(ProofStep step, void *data)
{
	Launcher *launcher = data;

	/* The wait in a cluster's queue is not part of the proof's time. */
	if (launcher->step == PROOF_LAUNCHING)
		launcher->options.deadline = deadline_from_now(launcher->launch->section);
	launcher->step = step;
	running_proof_set_step(launcher->launch->running, step);
}

static Report *launch_in_slot(const ProofLaunch *launch, int slot, ProofStep *step, GError **error)
{
	const ProofConfig *section = launch->section;
	Launcher launcher = { .launch = launch, .step = PROOF_LAUNCHING };
	/* A launcher needs our environment, for its agent or its cluster. The build gets none of it. */
	launcher.options = (ProcessOptions){ .environment = launch->service->child_environment,
		                                 .deadline = deadline_from_now(section),
		                                 .cancellable = launch->service->stopping,
		                                 .input = STOP_WITH_INPUT,
		                                 .data = &launcher };
	if (section->launcher->len)
		running_proof_set_step(launch->running, PROOF_LAUNCHING);

	g_auto(GStrv) argv = command_line(launch, slot);
	g_autoptr(GError) problem = NULL;
	Report *report =
		report_from_steps((const char *const *)argv, &launcher.options, enter_step, &problem);
	*step = launcher.step;

	if (g_error_matches(problem, BUILDLENS_ERROR, ERROR_TIMEOUT))
		fail(error, ERROR_TIMEOUT,
		     TIME_LIMIT_WORDS " of %" G_GINT64_FORMAT " s (timeout) ran out while %s",
		     section->timeout_seconds, proof_step_words(launcher.step));
	else if (problem)
		g_propagate_error(error, g_steal_pointer(&problem));
	return report;
}

/* Each proof that runs beside others needs a workspace of its own. The lowest free number has the
 * warmest one. There are as many numbers as workers, so one is always free. */
static FileLock take_slot(const ProofLaunch *launch, const char *section_lock, int *slot,
                          GError **error)
{
	for (*slot = 1;; ++*slot) {
		g_autofree char *path = g_strdup_printf("%s.%d", section_lock, *slot);
		if (*slot == launch->service->config->service.proof_workers)
			return file_lock(path, 0, launch->service->stopping, error);

		FileLock lock = file_lock(path, g_get_monotonic_time() - 1, NULL, NULL);
		if (lock >= 0)
			return lock;
	}
}

Report *proof_launch(const ProofLaunch *launch, ProofStep *step, GError **error)
{
	Service *service = launch->service;
	*step = PROOF_QUEUED;
	running_proof_set_step(launch->running, PROOF_QUEUED);

	/* One build fills this machine, so a section's proofs take turns unless they run elsewhere.
	 * Waiting here, and not in the child, keeps the wait out of the time limit. */
	g_autofree char *path = workspace_lock_path(service, launch->project, launch->section);
	g_auto(FileLock) section_lock = launch->section->launcher->len
	                                    ? file_lock_shared(path, service->stopping, error)
	                                    : file_lock(path, 0, service->stopping, error);
	if (section_lock < 0)
		return NULL;
	futimens(section_lock, NULL);

	int slot;
	g_auto(FileLock) slot_lock = take_slot(launch, path, &slot, error);
	return slot_lock < 0 ? NULL : launch_in_slot(launch, slot, step, error);
}
