#include "cmake/edit/result.h"

GQuark edit_error_quark(void)
{
	return g_quark_from_static_string("buildlens-edit-error");
}

ProjectEdit *project_edit_new(SourceTree *tree, char *summary, const char *file, unsigned line)
{
	ProjectEdit *edit = g_new0(ProjectEdit, 1);
	edit->tree = tree;
	edit->summary = summary;
	edit->file = g_strdup(file);
	edit->line = line;
	edit->targets = g_ptr_array_new();
	return edit;
}

void project_edit_free(ProjectEdit *edit)
{
	tree_unref(edit->tree);
	g_free(edit->summary);
	g_free(edit->file);
	g_ptr_array_unref(edit->targets);
	g_clear_pointer(&edit->project, project_unref);
	g_free(edit);
}

bool edit_fail(GError **error, EditProblem problem, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(EDIT_ERROR, problem, format, arguments));
	va_end(arguments);
	return false;
}
