#include "fix/locate/prebuilt.h"

#include "base/files.h"
#include "cmake/edit/edit.h"
#include "symbols/binary.h"

static bool is_linked_by(const GPtrArray *targets, const char *path)
{
	FOR_EACH (const Target *, target, targets)
		FOR_EACH (const Item *, link, target->links)
			if (g_str_equal(link->value, path))
				return true;
	return false;
}

/* NULL if the failed link has the file already, or if its spelling is not known. */
static const KnownLibrary *describe(FixContext *context, const Target *target, const Item *link)
{
	if (is_linked_by(context->in_link, link->value))
		return NULL;
	g_autofree char *spelling = link_spelling_as_written(context->view, target, link);
	if (!spelling)
		return NULL;

	FOR_EACH (const KnownLibrary *, known, context->prebuilt)
		if (g_str_equal(known->items[0], spelling))
			return known;

	KnownLibrary *library = g_new0(KnownLibrary, 1);
	library->title = path_name(link->value);
	library->targets = g_new0(char *, 1);
	library->items = g_strdupv((char *[]){ spelling, NULL });
	g_ptr_array_add(context->prebuilt, library);
	return library;
}

static bool file_exports(FixContext *context, const char *path, const Missing *symbol)
{
	Binary *binary = context_open_binary(context, path);
	if (!binary)
		return false;

	const BinarySymbol *found = binary_find_definition(binary, missing_link_name(symbol));
	return found && !found->hidden;
}

const KnownLibrary *prebuilt_find(FixContext *context, const Missing *symbol)
{
	FOR_EACH (const Target *, target, context->view->project->targets) {
		FOR_EACH (const Item *, link, target->links) {
			bool is_file = !target->imported && link->call && *link->value == '/';
			if (!is_file || !file_exports(context, link->value, symbol))
				continue;

			const KnownLibrary *library = describe(context, target, link);
			if (library)
				return library;
		}
	}
	return NULL;
}

void prebuilt_free(void *library)
{
	g_strfreev(((KnownLibrary *)library)->targets);
	g_strfreev(((KnownLibrary *)library)->items);
	g_free(library);
}
