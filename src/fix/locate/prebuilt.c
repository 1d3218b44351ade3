#include "fix/locate/prebuilt.h"

#include "base/files.h"
#include "cmake/edit/link_places.h"
#include "symbols/binary.h"

/* Failing all else, it is the call's one computed argument. */
static const char *argument_for(const CallText *written, const Item *link)
{
	const CmakeCommand *command = written->command;
	int at = call_argument_of(written, link);
	if (at >= 0)
		return command->arguments[at].text;
	const char *computed = NULL;
	unsigned count = 0;
	for (unsigned i = 1; i < command->argument_count; i++)
		if (*command->arguments[i].text == '$' && ++count == 1)
			computed = command->arguments[i].text;
	return count == 1 ? computed : NULL;
}

static bool is_linked_by(const GPtrArray *targets, const char *path)
{
	FOR_EACH (const Target *, target, targets)
		FOR_EACH (const Item *, link, target->links)
			if (g_str_equal(link->value, path))
				return true;
	return false;
}

static const KnownLibrary *describe(FixContext *context, const Target *target, const Item *link)
{
	g_autoptr(Scripts) scripts = scripts_open(context->view->tree);
	CallText written;
	if (is_linked_by(context->reach, link->value) ||
	    !call_own_frame(scripts, link->call, target, &written))
		return NULL;
	const char *argument = argument_for(&written, link);
	if (!argument)
		return NULL;
	FOR_EACH (const KnownLibrary *, known, context->prebuilt)
		if (g_str_equal(known->items[0], argument))
			return known;
	KnownLibrary *library = g_new(KnownLibrary, 1);
	*library = (KnownLibrary){ .title = path_name(link->value),
		                       .targets = g_new0(char *, 1),
		                       .items = g_strdupv((char *[]){ (char *)argument, NULL }) };
	g_ptr_array_add(context->prebuilt, library);
	return library;
}

const KnownLibrary *prebuilt_find(FixContext *context, const Missing *symbol)
{
	const char *name = missing_link_name(symbol);
	FOR_EACH (const Target *, target, context->view->project->targets) {
		FOR_EACH (const Item *, link, target->links) {
			bool is_file = !target->imported && link->call && *link->value == '/';
			Binary *binary = is_file ? context_open_binary(context, link->value) : NULL;
			const BinarySymbol *found = binary ? binary_find_definition(binary, name) : NULL;
			const KnownLibrary *library =
				found && !found->hidden ? describe(context, target, link) : NULL;
			if (library)
				return library;
		}
	}
	return NULL;
}

char *prebuilt_variable_for(const SourceTree *tree, const char *imported)
{
	const char *colons = strstr(imported, "::");
	/* Of a package with several libraries, the variable may not have the one that is needed. */
	if (!colons || strlen(colons + 2) != (size_t)(colons - imported) ||
	    g_ascii_strncasecmp(imported, colons + 2, colons - imported) != 0)
		return NULL;
	g_autofree char *pattern =
		g_strdup_printf("\\$\\{\\Q%.*s\\E_LIBRAR(IES|Y)\\}", (int)(colons - imported), imported);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autofree char *variable = NULL;
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autoptr(GBytes) bytes =
			g_str_equal(path_name(path), "CMakeLists.txt") ? tree_read(tree, path) : NULL;
		const char *text = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
		if (text && strstr(text, imported))
			return NULL;
		g_autoptr(GMatchInfo) match = NULL;
		if (text && regex && !variable && g_regex_match(regex, text, 0, &match))
			variable = g_match_info_fetch(match, 0);
	}
	return g_steal_pointer(&variable);
}

void prebuilt_free(void *library)
{
	g_strfreev(((KnownLibrary *)library)->targets);
	g_strfreev(((KnownLibrary *)library)->items);
	g_free(library);
}
