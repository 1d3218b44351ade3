/* A device function that no link line can provide. One that only lacks a dependency is left. */
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "project/value.h"

#define SEPARABLE "CUDA_SEPARABLE_COMPILATION"

typedef struct {
	const char *title, *advice;
} Finding;

static bool is_cuda_file(const char *path)
{
	return g_str_has_suffix(path, ".cu") || g_str_has_suffix(path, ".hip");
}

static bool marked_for_device(const FixContext *context, const Missing *symbol,
                              const SourceMatch *definition)
{
	const SourceUnit *unit = source_units_get(context->units, definition->file);
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (unit_has_file(unit, match->file) &&
		    (match->device || unit_specifiers_have(unit, match->entity, "__device__") ||
		     unit_specifiers_have(unit, match->entity, "__global__")))
			return true;
	return false;
}

/* Why device code cannot get at this definition; no title if it can, once it is linked. */
static Finding examine(FixContext *context, const Missing *symbol, const Definer *definer)
{
	Report *report = context->report;
	const Target *target = definer->target;
	const SourceMatch *source = definer->source;
	const char *name = symbol->parsed->qualified;
	bool linked = facts_in_link(context, target);
	if (source && source->kind == MATCH_DEFINITION && !is_cuda_file(source->file) &&
	    !source_is_header(source->file) && (linked || !marked_for_device(context, symbol, source)))
		return (Finding){
			report_format(report, "`%s` has no device code: a host compiler builds %s", name,
			              source->file),
			"Define it as __device__ in a file that is compiled as CUDA (a .cu file, or one whose "
			"LANGUAGE property is CUDA), or inline in a header.",
		};
	if (source && source->kind == MATCH_DEFINITION && !marked_for_device(context, symbol, source))
		return (Finding){
			report_format(report, "`%s` is defined for the host only", name),
			"Mark its definition __device__, or __host__ __device__ if both sides call it.",
		};
	if (target->type == TARGET_SHARED && !array_has(context->failed, target))
		return (Finding){
			report_format(report, "the device code of `%s` is in the shared library %s", name,
			              target->name),
			"Device code is never linked across a shared library. Move the function to a static "
			"or object library with " SEPARABLE ", or define it inline in a header.",
		};
	if (!linked)
		return (Finding){ 0 };
	if (value_is_off(target_property(target, SEPARABLE)))
		return (Finding){
			report_format(report, "%s has no relocatable device code for `%s`", target->name, name),
			report_format(report,
			              "Set " SEPARABLE " to ON for %s and for the targets that call it, or "
			              "define the function inline in a header. Separable code can run slower.",
			              target->name),
		};
	return (Finding){ 0 };
}

static Finding examine_caller(FixContext *context, const Missing *symbol)
{
	const char *user = context->cause->target ? context->cause->target : "its target";
	return (Finding){
		report_format(context->report,
		              "`%s` is called from a file that is compiled as a whole program",
		              symbol->parsed->qualified),
		report_format(context->report,
		              "Device code can call into another file only with " SEPARABLE ". Set it for "
		              "%s and for the target that defines the function, or define the function "
		              "inline in a header.",
		              user),
	};
}

static void take(FixContext *context, Missing *symbol, const Definer *definer, Finding finding)
{
	const char *where = definer && definer->source ? facts_place(context, definer->source) : NULL;
	context_account(context, symbol, definer ? definer->target->name : NULL, where);
	context_conclude(context, REASON_NO_DEVICE_CODE, finding.title, finding.advice);
	if (where)
		context_add_evidence(context, "%s defines `%s`", where, definer->source->signature);
}

static void examine_symbol(FixContext *context, Missing *symbol)
{
	const Definer *nearest = NULL;
	Finding reason = { 0 };
	FOR_EACH (const Definer *, definer, symbol->definers) {
		Finding finding = examine(context, symbol, definer);
		if (!finding.title)
			return;
		if (!nearest || facts_in_link(context, definer->target)) {
			nearest = definer;
			reason = finding;
		}
	}
	if (nearest)
		take(context, symbol, nearest, reason);
}

void fix_device_code(FixContext *context)
{
	const char *tool = context->cause->tool;
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol->taken_by || symbol->known)
			continue;
		if (strstr(symbol->name, "__cudaRegisterLinkedBinary"))
			take(context, symbol, NULL,
			     (Finding){
					 "relocatable device code was never device-linked",
					 "A library is compiled with " SEPARABLE ", and what links it does no "
					 "device link. Set CUDA_RESOLVE_DEVICE_SYMBOLS to ON for that library, or "
					 "give the program a CUDA source and " SEPARABLE "." });
		else if (g_strcmp0(tool, "ptxas") == 0 && symbol->definers->len > 0)
			take(context, symbol, symbol->definers->pdata[0], examine_caller(context, symbol));
		else if (g_strcmp0(tool, "nvlink") == 0)
			examine_symbol(context, symbol);
	}
}
