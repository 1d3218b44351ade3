#include "cmake/eval/what_if.h"

Project *cmake_evaluate_with(const SourceTree *tree, const EvaluateOptions *options,
                             const char *setting)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	if (options->defines)
		g_ptr_array_extend(defines, (GPtrArray *)options->defines, NULL, NULL);
	if (setting)
		g_ptr_array_add(defines, (char *)setting);

	EvaluateOptions changed = *options;
	changed.defines = defines;
	return cmake_evaluate(tree, &changed, NULL);
}
