#include "fix/fixers/linkage_prototype.h"

#include "fix/locate/code_facts.h"

const SourceMatch *prototype_contradicted(const FixContext *context, const Missing *symbol,
                                          const SourceMatch *definition)
{
	const SourceMatch *contradicted = NULL;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DECLARATION || !missing_users_see(context, symbol, match->file))
			continue;
		if (!source_index_prototypes_differ(context->sources, match->entity, definition->entity))
			return NULL;
		contradicted = match;
	}
	return contradicted;
}

bool prototype_take_mismatch(FixContext *context, Missing *symbol, const SourceMatch *definition)
{
	const SourceMatch *declaration = prototype_contradicted(context, symbol, definition);
	if (!declaration)
		return false;

	const char *place = facts_place(context, definition);
	const Target *owner = facts_linked_owner(context, definition->file);
	context_account(context, symbol, owner ? owner->name : definition->file, place);
	context_add_evidence(context, "wanted:  %s  (%s)", declaration->signature,
	                     facts_place(context, declaration));
	context_add_evidence(context, "defined: %s  (%s)", definition->signature, place);
	context_conclude(context, REASON_SIGNATURE_MISMATCH,
	                 report_format(context->report, "`%s` is defined with another signature",
	                               symbol->parsed->leaf),
	                 "One side is C and the other C++, but extern \"C\" alone would link a call "
	                 "with the wrong types. Make the declaration and the definition agree first.");
	return true;
}
