/* The first line is a linker's symbol, and the rest a source file to look for it in. */
#include "base/files.h"
#include "fix/fixers/vexing_sites.h"
#include "symbols/source_unit.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A tree of one file, whose bytes each input replaces. */
static SourceTree *open_blank_tree(void)
{
	g_autofree char *folder = g_dir_make_tmp("source-finder-XXXXXX", NULL);
	g_autofree char *path = g_build_filename(folder, "a.cc", NULL);
	g_file_set_contents(path, "", 0, NULL);
	SourceTree *tree = tree_open_folder(folder, NULL);
	files_remove_tree(folder);
	return tree;
}

static void check_places(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity->start < outline->text || entity->specifiers > entity->name ||
		    entity->name > entity->head_end || entity->parameters > entity->head_end ||
		    entity->end > outline->text + g_bytes_get_size(outline->file))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static SourceTree *blank;
	if (!blank) {
		blank = open_blank_tree();
		/* While a thread of GLib's pool ends, LeakSanitizer takes its own memory for a leak. */
		g_thread_pool_set_max_unused_threads(-1);
		g_thread_pool_set_max_idle_time(0);
	}
	const char *text = (const char *)data, *feed = memchr(text, '\n', size);
	/* An MSVC name would start a demangler. */
	if (!feed || memchr(text, '?', feed - text))
		return 0;
	g_autoptr(GPtrArray) symbols = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(symbols, g_strndup(text, feed - text));
	g_autoptr(SourceTree) tree = tree_edit(blank, "a.cc", feed + 1, size - (feed + 1 - text));
	g_autoptr(SourceIndex) index = source_index_new(tree, NULL);
	g_ptr_array_unref(source_index_find(index, symbols));
	const Outline *outline = source_index_outline(index, "a.cc");
	check_places(outline);
	g_ptr_array_unref(vexing_sites_find(index, outline));
	g_autoptr(SourceUnits) units = source_units_new(tree);
	unit_macro_has(source_units_get(units, "a.cc"), "API", "dllexport");
	return 0;
}
