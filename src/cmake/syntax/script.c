#include "cmake/syntax/script.h"

#include "base/files.h"

bool is_cmake_file(const char *path)
{
	return g_str_equal(path_name(path), "CMakeLists.txt") || g_str_has_suffix(path, ".cmake");
}

Script *script_new(const char *path, GBytes *text)
{
	Script *script = g_new(Script, 1);
	script->path = g_strdup(path);
	script->file = cmake_parse(text);
	script->size = 2 * g_bytes_get_size(text) + 1024 +
	               script->file->command_count * (sizeof(CmakeCommand) + sizeof(BlockStep)) +
	               script->file->arguments->len * sizeof(CmakeArgument);
	return script;
}

void script_free(Script *script)
{
	cmake_file_free(script->file);
	g_free(script->path);
	g_free(script);
}

GHashTable *script_table_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)script_free);
}

const Script *script_table_load(GHashTable *table, const SourceTree *tree, const char *path,
                                size_t *size)
{
	g_autofree char *content = tree_content_key(tree, path);
	if (!content)
		return NULL;

	g_autofree char *key = g_strconcat(content, " ", path, NULL);
	Script *script = g_hash_table_lookup(table, key);
	g_autoptr(GBytes) text = script ? NULL : tree_read(tree, path);
	if (text) {
		script = script_new(path, text);
		g_hash_table_insert(table, g_steal_pointer(&key), script);
		*size += script->size;
	}
	return script;
}
