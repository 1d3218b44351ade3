#include "history/status.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/place.h"
#include "git/head.h"
#include "history/views.h"
#include "store/causes.h"

#include <inttypes.h>

#define MOST_JOBS_NAMED 12

typedef struct {
	const char *project;
	BranchName name;
} Question;

static char *address_of(const Question *question, const char *route)
{
	g_autofree char *project = g_uri_escape_string(question->project, NULL, false);
	g_autofree char *pull = g_strdup_printf("%" PRId64, question->name.pull);
	GString *address = g_string_new(NULL);
	g_string_printf(address, "/api/v1/projects/%s/%s", project, route);
	address_add_argument(address, "branch", question->name.branch);
	address_add_argument(address, "pull", question->name.pull ? pull : NULL);
	return g_string_free(address, false);
}

static cJSON *ask(const Place *place, const Question *question, GError **error)
{
	if (place->server) {
		g_autofree char *route = address_of(question, "status");
		g_autoptr(GString) address = g_string_new(route);
		address_add_argument(address, "fresh", "true");
		return server_call(place->server, &(HttpCall){ .url = address->str }, error);
	}

	g_autoptr(Store) store = store_open(place->data, STORE_READ, error);
	g_autoptr(Db) db = store ? store_read(store) : NULL;
	if (!db || !projects_check(db, question->project, error))
		return NULL;

	g_autoptr(CommitGraph) graph = commit_graph_open(db, question->project);
	g_autoptr(cJSON) status = view_status(graph, question->name);
	return db_check(db, error) ? g_steal_pointer(&status) : NULL;
}

static bool retire_on_server(const char *server, const Question *question, const char *job,
                             GError **error)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	json_put_string(json, "job", job);
	json_put_flag(json, "retired", true);
	g_autofree char *body = json_print(json, false);
	g_autofree char *address = address_of(question, "retired");

	const char *headers[] = { "Content-Type: application/json", NULL };
	HttpCall call = { .method = "PUT", .url = address, .headers = headers, .body = body };
	g_autoptr(cJSON) reply = server_call(server, &call, error);
	return reply;
}

static bool retire(const Place *place, const Question *question, const char *job, GError **error)
{
	if (place->server)
		return retire_on_server(place->server, question, job, error);

	g_autoptr(Store) store = store_open(place->data, STORE_WRITE, error);
	g_autoptr(Db) db = store ? store_write(store) : NULL;
	return db && projects_check(db, question->project, error) &&
	       branch_status_retire(db, question->project, question->name, job, true, error) &&
	       db_commit(db, error);
}

static char *enumerate(const cJSON *names)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new();
	for (const cJSON *name = names ? names->child : NULL; name; name = name->next)
		if (cJSON_IsString(name))
			g_ptr_array_add(list, name->valuestring);
	return strings_enumerate(list, MOST_JOBS_NAMED);
}

static const char *field(const cJSON *object, const char *key)
{
	const char *text = json_get_string(object, key);
	return text ? text : "";
}

static void put_heading(GString *out, const cJSON *status)
{
	g_string_append_printf(out, "%s: %s, ", field(status, "state"), field(status, "project"));
	if (json_get(status, "pull"))
		g_string_append_printf(out, "pull request #%" PRId64, json_get_integer(status, "pull"));
	else
		g_string_append_printf(out, "branch %s", field(status, "branch"));

	if (json_get(status, "commit"))
		g_string_append_printf(out, " at %.12s\n", field(status, "commit"));
	else
		g_string_append(out, " has no stored build\n");

	if (json_get_bool(status, "stale"))
		g_string_append(out, "  the repository has not answered, so the head may have moved\n");
	if (json_get(status, "unbuilt_head"))
		g_string_append_printf(out, "  its head, %.12s, has no build yet\n",
		                       field(status, "unbuilt_head"));
	g_autofree char *waiting = enumerate(json_get(status, "waiting"));
	if (*waiting)
		g_string_append_printf(out, "  waiting for %s\n", waiting);
}

static void put_cause(GString *out, const cJSON *cause)
{
	g_string_append_printf(out, "\nerror[%s]: %s%s\n", field(cause, "kind"), field(cause, "title"),
	                       json_get_bool(cause, "muted") ? " (muted)" : "");
	g_autofree char *symbols = enumerate(json_get(cause, "symbols"));
	g_autofree char *jobs = enumerate(json_get(cause, "jobs"));
	if (*symbols)
		g_string_append_printf(out, "  symbols  %s\n", symbols);
	g_string_append_printf(out, "  jobs     %s (build %s)\n", jobs, field(cause, "build"));

	g_auto(GStrv) sentences = g_strsplit(field(cause, "summary"), ". ", -1);
	g_autofree char *lines = g_strjoinv(".\n           ", sentences);
	g_string_append_printf(out, "  history  %s\n", lines);
}

static void print_text(const Place *place, const cJSON *status)
{
	g_autoptr(GString) out = g_string_new(NULL);
	put_heading(out, status);

	const cJSON *open = json_get(status, "open");
	const cJSON *first = open ? open->child : NULL;
	for (const cJSON *cause = first; cause; cause = cause->next)
		put_cause(out, cause);
	if (json_get_bool(status, "truncated"))
		g_string_append(out, "\nthere are more; `buildlens query --open` lists them\n");

	g_autofree char *flag = place_flag(place);
	if (first)
		g_string_append_printf(out, "\nnext: buildlens show %s%s\n", field(first, "build"), flag);
	g_autofree char *printable = text_printable(out->str);
	cli_print(printable);
}

/* A checkout's branch means nothing to another project. */
static bool settle(Question *question, const Head *head, GError **error)
{
	if (question->name.branch && question->name.pull)
		return fail(error, ERROR_INPUT, "give --branch or --pull, not both");

	bool is_own = head && (!question->project || g_strcmp0(question->project, head->project) == 0);
	const char *named = g_getenv("BUILDLENS_PROJECT");
	if (!question->project && named && *named)
		question->project = named;
	if (!question->project && head)
		question->project = head->project;
	if (is_own && !question->name.branch && !question->name.pull)
		question->name.branch = head->branch;
	return question->project || fail(error, ERROR_INPUT, "outside a checkout, give --project");
}

static int run(const Command *command, char **argv, GError **error)
{
	g_auto(Place) place = { 0 };
	g_autofree char *project = NULL, *branch = NULL, *pull = NULL, *job = NULL, *format_name = NULL;
	const GOptionEntry entries[] = {
		{ "project", 0, 0, G_OPTION_ARG_STRING, &project, "The project (the checkout's)", "NAME" },
		{ "branch", 0, 0, G_OPTION_ARG_STRING, &branch,
		  "The branch (the checkout's, or the main one)", "NAME" },
		{ "pull", 0, 0, G_OPTION_ARG_STRING, &pull, "A pull request instead", "NUMBER" },
		{ "retire", 0, 0, G_OPTION_ARG_STRING, &job, "First forget this job, until it runs again",
		  "JOB" },
		{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "text or json", "FORMAT" },
		PLACE_OPTIONS(place),
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argv, entries, NULL, 0, 0, error);
	Format format;
	Build parsed = { 0 };
	if (!operands || !format_parse(format_name, FORMAT_JSON, &format, error) ||
	    !place_settle(&place, error) || !build_read_pull(&parsed, pull, error))
		return EXIT_USAGE;

	g_autoptr(Head) head = head_read(".");
	Question question = { project, { branch, parsed.pull } };
	if (!settle(&question, head, error) || (job && !retire(&place, &question, job, error)))
		return EXIT_USAGE;

	g_autoptr(cJSON) status = ask(&place, &question, error);
	if (!status)
		return EXIT_USAGE;
	if (format == FORMAT_JSON)
		cli_print_json(status);
	else
		print_text(&place, status);
	return g_str_equal(field(status, "state"), health_name(HEALTH_PASSING)) ? EXIT_DONE : EXIT_NO;
}

const Command command_status = { "status", "",
	                             "Say whether a branch is green, and whose fault it is if not",
	                             run };
