#include "cmake/syntax/blocks.h"

static const char *const step_names[] = {
	[STEP_IF] = "if",           [STEP_ELSEIF] = "elseif", [STEP_ELSE] = "else",
	[STEP_FOREACH] = "foreach", [STEP_WHILE] = "while",   [STEP_FUNCTION] = "function",
	[STEP_MACRO] = "macro",     [STEP_BLOCK] = "block",
};

static StepKind kind_named(const char *name)
{
	for (StepKind kind = STEP_IF; kind < STEP_END; kind++)
		if (g_str_equal(name, step_names[kind]))
			return kind;
	return STEP_COMMAND;
}

static bool is_later_branch(StepKind kind)
{
	return kind == STEP_ELSEIF || kind == STEP_ELSE;
}

BlockStep *blocks_pair(const CmakeFile *file)
{
	unsigned none = file->command_count;
	BlockStep *steps = g_new(BlockStep, none + 1);
	steps[none] = (BlockStep){ STEP_END, none, none };

	/* For each open block, its latest branch; the opener itself if it has no other. */
	g_autofree unsigned *branch = g_new(unsigned, none + 1);
	unsigned open = none;
	for (unsigned i = 0; i < file->command_count; i++) {
		const char *name = file->commands[i].name;
		StepKind closed = g_str_has_prefix(name, "end") ? kind_named(name + 3) : STEP_COMMAND;
		StepKind kind = closed ? STEP_END : kind_named(name);
		bool branches = is_later_branch(kind);
		steps[i] = (BlockStep){ kind, none, open };
		if (steps[open].kind == (branches ? STEP_IF : closed)) {
			steps[branch[open]].next = i;
			branch[open] = i;
			open = branches ? open : steps[open].around;
		} else if (branches) {
			steps[i].kind = STEP_END;
		} else if (kind != STEP_COMMAND && kind != STEP_END) {
			open = branch[i] = i;
		}
	}
	return steps;
}

unsigned blocks_end(const CmakeFile *file, unsigned index)
{
	do
		index = file->steps[index].next;
	while (is_later_branch(file->steps[index].kind));
	return index;
}
