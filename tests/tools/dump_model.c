/* Prints the evaluator's model of a folder as JSON, for the tests to compare with CMake's. */
#include "base/json.h"
#include "cmake/eval/evaluate.h"
#include "cmake/model/genex.h"

#include <stdio.h>

static cJSON *new_stack(const Call *call)
{
	cJSON *stack = cJSON_CreateArray();
	for (; call; call = call->caller) {
		g_autofree char *arguments = g_strjoinv(" ", (char **)call->arguments);
		g_autofree char *line =
			g_strdup_printf("%s:%u %s(%s)", call->file, call->line, call->command, arguments);
		cJSON_AddItemToArray(stack, json_new_string(line));
	}
	return stack;
}

static void put_items(cJSON *object, const char *key, const GPtrArray *items, bool with_calls)
{
	static const char *const scopes[] = { "PLAIN", "PUBLIC", "PRIVATE", "INTERFACE" };
	cJSON *array = cJSON_AddArrayToObject(object, key);
	FOR_EACH (const Item *, item, items) {
		cJSON *entry = cJSON_CreateArray();
		cJSON_AddItemToArray(entry, json_new_string(item->value));
		cJSON_AddItemToArray(entry, json_new_string(scopes[item->scope]));
		if (with_calls)
			cJSON_AddItemToArray(entry, new_stack(item->call));
		cJSON_AddItemToArray(array, entry);
	}
}

static void put_property(void *name, void *value, void *object)
{
	json_put_string(object, name, value);
}

static void put_target(cJSON *targets, const Target *target, bool with_calls)
{
	cJSON *object = cJSON_AddObjectToObject(targets, target->name);
	g_autofree char *type = genex_target_property(target, "TYPE");
	json_put_string(object, "type", type);
	json_put_flag(object, "imported", target->imported);
	json_put_string(object, "folder", target->folder);
	json_put_string(object, "artifact", target->artifact);
	json_put_strings(object, "aliases", target->aliases);
	json_put_strings(object, "object_libraries", target->object_libraries);
	json_put_count(object, "link_calls", target->link_calls->len);
	put_items(object, "links", target->links, with_calls);
	put_items(object, "sources", target->sources, with_calls);
	put_items(object, "includes", target->includes, with_calls);
	put_items(object, "definitions", target->definitions, with_calls);
	g_hash_table_foreach(target->properties, put_property,
	                     cJSON_AddObjectToObject(object, "properties"));
	if (with_calls)
		cJSON_AddItemToObject(object, "call", new_stack(target->call));
}

static void put_project(cJSON *root, const Project *project, bool with_calls)
{
	json_put_string(root, "system", project->system);
	cJSON *targets = cJSON_AddObjectToObject(root, "targets");
	FOR_EACH (const Target *, target, project->targets)
		put_target(targets, target, with_calls);
	cJSON *options = cJSON_AddObjectToObject(root, "options");
	FOR_EACH (const Option *, option, project->options)
		cJSON_AddItemToObject(options, option->name, json_new_string(option->value));
	cJSON *packages = cJSON_AddArrayToObject(root, "packages");
	FOR_EACH (const Call *, call, project->packages)
		cJSON_AddItemToArray(packages,
		                     json_new_string(call->arguments[0] ? call->arguments[0] : ""));
}

typedef struct {
	char **defines;
	char *commit, *system, *compiler, *target, *source;
	gboolean calls, brief;
} Request;

static cJSON *describe(const SourceTree *tree, const Request *request, GError **error)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
	for (char **define = request->defines; define && *define; define++)
		g_ptr_array_add(defines, *define);
	EvaluateOptions options = { tree_opened_folder(tree), defines, request->system,
		                        request->compiler, .messages = request->brief ? NULL : messages };
	EvaluateGoal goal = { request->target, request->source };
	bool search = goal.target || goal.source;
	clock_t start = clock();
	g_autoptr(Project) project = search ? cmake_find_options(tree, &options, &goal, assumed)
	                                    : cmake_evaluate(tree, &options, error);
	if (!project && !search)
		return NULL;
	cJSON *root = cJSON_CreateObject();
	cJSON_AddNumberToObject(root, "cpu_seconds", (double)(clock() - start) / CLOCKS_PER_SEC);
	if (!project)
		return root;
	json_put_count(root, "target_count", project->targets->len);
	cJSON_AddItemToObject(root, "assumed", json_new_strings(assumed));
	cJSON_AddItemToObject(root, "skipped", json_new_strings(project->skipped));
	cJSON_AddItemToObject(root, "messages", json_new_strings(messages));
	if (!request->brief)
		put_project(root, project, request->calls);
	return root;
}

int main(int argc, char **argv)
{
	static Request request;
	const GOptionEntry entries[] = {
		{ "define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.defines, "A setting",
		  "VAR=VALUE" },
		{ "commit", 0, 0, G_OPTION_ARG_STRING, &request.commit, "Read a commit", "REVISION" },
		{ "system", 0, 0, G_OPTION_ARG_STRING, &request.system, "The platform", "NAME" },
		{ "compiler", 0, 0, G_OPTION_ARG_STRING, &request.compiler, "The compiler", "ID" },
		{ "target", 0, 0, G_OPTION_ARG_STRING, &request.target, "Find settings for it", "NAME" },
		{ "source", 0, 0, G_OPTION_ARG_STRING, &request.source, "Find settings for it", "FILE" },
		{ "calls", 0, 0, G_OPTION_ARG_NONE, &request.calls, "Show the call stacks", NULL },
		{ "brief", 0, 0, G_OPTION_ARG_NONE, &request.brief, "Leave the model out", NULL },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("FOLDER");
	g_option_context_add_main_entries(context, entries, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(SourceTree) tree = NULL;
	if (g_option_context_parse(context, &argc, &argv, &error) && argc == 2)
		tree = request.commit ? tree_open_commit(argv[1], request.commit, &error)
		                      : tree_open_folder(argv[1], &error);
	g_autoptr(cJSON) root = tree ? describe(tree, &request, &error) : NULL;
	if (!root) {
		fprintf(stderr, "%s\n", error ? error->message : "give one folder");
		return 2;
	}
	g_autofree char *text = json_print(root, true);
	puts(text);
	return 0;
}
