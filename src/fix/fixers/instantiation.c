/* A template whose body its users do not see exists only for the types that some file instantiates.
 * Where a file has such a list, the missing type joins it:
 *
 *     template int Blend<int>(int, int);
 *     template double Blend<double>(double, double);    <- for the symbol Blend<double>
 */
#include "fix/code/include_place.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/mentions.h"
#include "symbols/source_declarator.h"
#include "symbols/source_instance.h"
#include "symbols/source_match.h"
#include "symbols/source_signature.h"
#include "symbols/source_types.h"

#define C_STRING "(?<!signed )\\bchar( const)? ?[*[]"
#define COMPARES "[=!]=| [<>]=? |\\b(min|max|sort|find|count|\\w*map|\\w*set) ?[(<]"
#define OWNS_MEMORY \
	"\\b(w?string|string_view|vector|deque|list|\\w*map|\\w*set|\\w+_ptr|function)\\b"
#define HANDLES_BYTES \
	"\\b(mem(cpy|move|cmp|set)|f(read|write)|realloc)\\s*\\(|reinterpret_cast<[^>]*(char|byte|" \
	"int8_t)"

typedef struct {
	FixContext *context;
	const Missing *symbol;
	const SourceMatch *template; /* its definition */
	const Instance *instance;    /* NULL if it cannot be written */
	GPtrArray *arguments;        /* of char *: "double" */
	const char *listed_name;     /* what an instantiation names: the function, or its class */
} Wanted;

/* The last instantiation in a file's list. */
typedef struct {
	const char *file;
	const Outline *outline;
	const Entity *entity; /* NULL where a macro writes it */
	const char *start, *end;
} Sibling;

/* Where siblings are named by their width, so is the new type. */
static const char *const fixed_widths[][2] = {
	{ "signed char", "int8_t" }, { "unsigned char", "uint8_t" },
	{ "short", "int16_t" },      { "unsigned short", "uint16_t" },
	{ "int", "int32_t" },        { "unsigned int", "uint32_t" },
	{ "long", "int64_t" },       { "unsigned long", "uint64_t" },
};

/* Standard types whose headers bear their names. */
static const char standard_types[] = " array complex deque list map optional set string string_view"
									 " tuple unordered_map unordered_set variant vector ";

static void append_like_macro(GString *text, const Wanted *wanted, const Sibling *sibling)
{
	g_autofree char *list = strings_join(wanted->arguments, ", ");
	int name_length = (int)strcspn(sibling->start, "(");
	g_string_append_printf(text, "%.*s(%s)%s", name_length, sibling->start, list,
	                       sibling->end[-1] == ';' ? ";" : "");
}

static bool is_sibling(const Wanted *wanted, const Outline *outline, const Entity *entity)
{
	const SymbolName *name = wanted->symbol->parsed;
	if (!entity->instantiation)
		return false;
	if (entity->kind == ENTITY_FUNCTION)
		return match_leaf(entity, name->leaf) && match_scope(outline, entity, name->scope) >= 0;

	/* The class's instantiation leaves out its member templates. */
	return entity->kind == ENTITY_CLASS && wanted->template->entity->arguments &&
	       g_str_equal(entity->leaf, wanted->listed_name);
}

/* Whether the macro takes just the template's arguments, and instantiates it with them. */
static bool instantiates(const Wanted *wanted, const Macro *macro)
{
	const char *end = strchr(macro->body, '\0');
	guint count = 1;
	for (const char *at = macro->body; *at && *at != ')'; at++)
		count += *at == ',';

	return *macro->body == '(' && count == 1 && wanted->arguments->len == 1 &&
	       !strchr(wanted->arguments->pdata[0], ',') &&
	       g_regex_match_simple("(?<!extern )\\btemplate\\b(?! ?<)", macro->body, G_REGEX_RAW, 0) &&
	       (tokens_have_word(macro->body, end, wanted->listed_name) ||
	        tokens_have_word(macro->body, end, wanted->symbol->parsed->leaf));
}

/* Takes the last call of such a macro that stands in no #if. Where an #if has the wanted one, a
 * second would break the configuration that compiles it. */
static void find_macro_call(const Wanted *wanted, Sibling *sibling)
{
	const SourceUnit *unit = source_units_get(wanted->context->units, sibling->file);
	Lexer lexer;
	lexer_start(&lexer, sibling->outline->text, g_bytes_get_size(sibling->outline->file));
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		if (!token_looks_like_macro(&token))
			continue;

		g_autofree char *name = token_text(&token);
		const GPtrArray *macros = g_hash_table_lookup(unit->macros, name);
		size_t length = strcspn(token.start, ")\n");
		if (!macros || token.start[length] != ')' || !instantiates(wanted, macros->pdata[0]))
			continue;

		g_autofree char *call =
			g_strdup_printf("%s(%s)", name, (char *)wanted->arguments->pdata[0]);
		if (g_str_has_prefix(token.start, call)) {
			sibling->start = NULL;
			return;
		}
		if (!lexer.condition_count) {
			sibling->start = token.start;
			sibling->end = token.start + length + 1 + (token.start[length + 1] == ';');
		}
	}
}

/* `defined` asks for instantiations, and its opposite for `extern template` lines. */
static bool find_sibling_in(const Wanted *wanted, const char *file, bool defined, Sibling *sibling)
{
	*sibling = (Sibling){ file, .outline = source_index_outline(wanted->context->sources, file) };
	if (!sibling->outline)
		return false;

	FOR_EACH (const Entity *, entity, sibling->outline->entities) {
		if (entity->defined != defined || (defined && entity->conditional) ||
		    !is_sibling(wanted, sibling->outline, entity))
			continue;

		sibling->entity = entity;
		sibling->start = entity->start;
		sibling->end = entity->end;
	}
	if (!sibling->start && defined)
		find_macro_call(wanted, sibling);
	return sibling->start;
}

/* In the template's own file, or else in the one linked source that includes that and has a list.
 */
static bool find_sibling(const Wanted *wanted, Sibling *sibling)
{
	const FixContext *context = wanted->context;
	const char *home = wanted->template->file;
	if (facts_linked_owner(context, home) && find_sibling_in(wanted, home, true, sibling))
		return true;

	guint lists = 0;
	g_autoptr(GPtrArray) files = mentions_find_files(context, wanted->listed_name);
	FOR_EACH (const char *, file, files) {
		Sibling found;
		if (!source_is_header(file) && facts_linked_owner(context, file) &&
		    unit_has_file(source_units_get(context->units, file), home) &&
		    find_sibling_in(wanted, file, true, &found)) {
			*sibling = found;
			lists++;
		}
	}
	return lists == 1;
}

static void respell_arguments(Wanted *wanted, const Sibling *sibling)
{
	g_autofree char *line = g_strndup(sibling->start, sibling->end - sibling->start);
	bool by_width = g_regex_match_simple("\\bu?int\\d+_t\\b", line, G_REGEX_RAW, 0);
	const char *std = strstr(line, "std::int") || strstr(line, "std::uint") ? "std::" : "";

	for (guint at = 0; at < wanted->arguments->len; at++) {
		g_autofree char *printed = wanted->arguments->pdata[at];
		GString *text = g_string_new(printed);
		if (sibling->entity && *sibling->entity->scope &&
		    g_str_has_prefix(printed, sibling->entity->scope))
			g_string_erase(text, 0, (gssize)strlen(sibling->entity->scope));

		/* Which builtin type has 64 bits depends on the platform, and this is Linux's choice. */
		bool knows_widths = g_strcmp0(wanted->context->view->project->system, "Linux") == 0;
		for (size_t row = 0; by_width && knows_widths && row < G_N_ELEMENTS(fixed_widths); row++)
			if (g_str_equal(printed, fixed_widths[row][0]))
				g_string_printf(text, "%s%s", std, fixed_widths[row][1]);
		wanted->arguments->pdata[at] = g_string_free(text, false);
	}
}

/* Adds the standard headers that `file` lacks to `headers`. False if it lacks another type. */
static bool knows_arguments(const Wanted *wanted, const char *file, GPtrArray *headers)
{
	g_autofree char *list = strings_join(wanted->arguments, ", ");
	g_autoptr(GArray) tokens = tokens_between(list, strchr(list, '\0'));
	for (guint at = 0; at < tokens->len; at++) {
		const Token *token = &g_array_index(tokens, Token, at);
		g_autofree char *word = token_text(token);
		if (token->kind != TOKEN_WORD || token_is_builtin_type(token) ||
		    token_is_specifier(token) || token_among(token, " std true false ") ||
		    g_str_has_suffix(word, "_t") || mentions_in_unit(wanted->context, file, word))
			continue;

		if (at < 2 || !token_is(token - 2, "std") || !token_among(token, standard_types))
			return false;
		g_ptr_array_add(headers, g_strdup_printf("<%s>", word));
	}
	return true;
}

static void insert_after(CodeEdit *edit, const Wanted *wanted, const Sibling *sibling)
{
	const char *line = sibling->start;
	while (line > sibling->outline->text && line[-1] != '\n')
		line--;

	g_autoptr(GString) text = g_string_new_len(line, (gssize)strspn(line, " \t"));
	if (sibling->entity)
		instance_append_like(text, wanted->instance, sibling->entity);
	else
		append_like_macro(text, wanted, sibling);
	g_string_append_c(text, '\n');
	code_edit_insert(edit, sibling->file, sibling->outline,
	                 code_next_line(sibling->outline, sibling->end), text->str);
}

/* A header's `extern template` lines may carry the export macro, so their list grows too. */
static void extend_extern_list(CodeEdit *edit, const Wanted *wanted)
{
	FOR_EACH (const SourceMatch *, match, wanted->symbol->matches) {
		Sibling last;
		if (match->kind != MATCH_DECLARATION || !find_sibling_in(wanted, match->file, false, &last))
			continue;

		FOR_EACH (const Entity *, entity, last.outline->entities)
			if (is_sibling(wanted, last.outline, entity) &&
			    signature_compare(entity, wanted->symbol->parsed, NULL) == LIKENESS_SAME)
				return;

		g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
		if (knows_arguments(wanted, last.file, headers) && !headers->len)
			insert_after(edit, wanted, &last);
		return;
	}
}

/* A new array of the templates that may make the symbol. Empty if some text provides the very
 * instance, or promises a specialisation, whose body nobody else can write. */
static GPtrArray *find_templates(const FixContext *context, const Missing *symbol)
{
	g_autoptr(GPtrArray) templates = g_ptr_array_new();
	FOR_EACH (SourceMatch *, match, symbol->matches) {
		const Entity *entity = match->entity;
		bool is_defined = match->kind == MATCH_DEFINITION;
		if (entity->is_template) {
			if (is_defined && !match->local)
				g_ptr_array_add(templates, match);
			continue;
		}

		/* An alias among its arguments may be any type, but the linker has had that one. */
		if (is_defined && !match->exact && !entity->conditional &&
		    facts_linked_owner(context, match->file))
			continue;
		if (is_defined || (match->kind == MATCH_DECLARATION && !entity->instantiation))
			return g_ptr_array_new();
	}
	return g_steal_pointer(&templates);
}

/* NULL if the overloads cannot be told apart. */
static const SourceMatch *choose_template(const Missing *symbol, const GPtrArray *templates,
                                          GPtrArray *arguments)
{
	if (templates->len == 1)
		return templates->pdata[0];

	g_autoptr(GPtrArray) fitting = g_ptr_array_new();
	FOR_EACH (SourceMatch *, template, templates) {
		g_autoptr(Instance) instance = instance_new(template->entity, arguments);
		if (instance && instance_fits(instance, symbol->parsed))
			g_ptr_array_add(fitting, template);
	}
	return fitting->len == 1 ? fitting->pdata[0] : NULL;
}

/* Whether the new arguments have something of `pattern`, and no instantiation in the list has. */
static bool is_first_of_its_sort(const Wanted *wanted, const Sibling *last, const char *pattern)
{
	g_autofree char *arguments = strings_join(wanted->arguments, ", ");
	if (!g_regex_match_simple(pattern, arguments, G_REGEX_RAW, 0))
		return false;

	g_autoptr(GString) listed = g_string_new("");
	if (!last->entity)
		g_string_append_len(listed, last->start, last->end - last->start);
	FOR_EACH (const Entity *, entity, last->outline->entities) {
		if (!is_sibling(wanted, last->outline, entity))
			continue;

		const char *from = entity->arguments ? entity->arguments : entity->name;
		const char *to = entity->arguments && entity->parameters ? entity->parameters : entity->end;
		g_string_append_len(listed, from, to - from);
	}
	return !g_regex_match_simple(pattern, listed->str, G_REGEX_RAW, 0);
}

/* A list may be all the types that the body is right for, though it compiles for others. */
static const char *why_type_is_left_out(const Wanted *wanted, const Sibling *last)
{

	/* The instantiation of a class brings all its members. */
	const Entity *template = wanted->template->entity;
	g_autofree char *body = template->arguments
	                            ? g_strdup(wanted->template->outline->text)
	                            : g_strndup(template->name, template->end - template->name);
	if (g_regex_match_simple(COMPARES, body, G_REGEX_RAW, 0) &&
	    is_first_of_its_sort(wanted, last, C_STRING))
		return "the body would compare the addresses of texts, and not the texts";
	if (g_regex_match_simple(HANDLES_BYTES, body, G_REGEX_RAW, 0) &&
	    is_first_of_its_sort(wanted, last, OWNS_MEMORY))
		return "the body handles a value's bytes, and this type keeps its contents elsewhere";
	return NULL;
}

/* Returns the file with the list, if the instantiation could be added to `edit`. */
static const char *instantiate(Wanted *wanted, CodeEdit *edit)
{
	const Entity *template = wanted->template->entity;
	Sibling sibling;
	if (!wanted->arguments || !wanted->instance ||
	    tokens_have_word(template->name, template->end, "static_assert") ||
	    !find_sibling(wanted, &sibling))
		return NULL;

	const char *why = why_type_is_left_out(wanted, &sibling);
	if (why) {
		context_add_evidence(wanted->context, "the list in %s may lack this type on purpose: %s",
		                     sibling.file, why);
		return NULL;
	}

	respell_arguments(wanted, &sibling);
	g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
	if (!knows_arguments(wanted, sibling.file, headers))
		return NULL;

	insert_after(edit, wanted, &sibling);
	extend_extern_list(edit, wanted);
	FOR_EACH (const char *, header, headers)
		include_add(edit, sibling.file, sibling.outline, header);
	return sibling.file;
}

static void explain(FixContext *context, Missing *symbol, const Wanted *wanted, const char *name)
{
	const SourceMatch *template = wanted->template;
	const Target *owner = facts_linked_owner(context, template->file);
	context_account(context, symbol, owner ? owner->name : NULL, facts_place(context, template));

	const char *other_cure = "move the template's body into its header";
	if (source_is_header(template->file))
		other_cure = "include that file where the template is used";

	g_autofree char *title = g_strdup_printf("nothing instantiates `%s`", name);
	g_autofree char *advice = g_strdup_printf(
		"The template is defined at %s, and the compiler makes no code from it for other files. "
		"Instantiate it explicitly for these arguments, or %s.",
		facts_place(context, template), other_cure);
	context_conclude(context, REASON_NOT_INSTANTIATED, title, advice);
}

void fix_instantiation(FixContext *context)
{
	g_autoptr(CodeEdit) edit = code_edit_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_autoptr(GPtrArray) symbols = context_unaccounted(context);
	FOR_EACH (Missing *, symbol, symbols) {
		const SymbolName *parsed = symbol->parsed;
		if (!parsed->arguments || !parsed->parameters)
			continue;

		g_autoptr(GPtrArray) arguments = template_arguments_read(parsed->arguments);
		g_autoptr(GPtrArray) templates = find_templates(context, symbol);
		const SourceMatch *first = templates->len ? templates->pdata[0] : NULL;
		if (!first)
			continue;

		const SourceMatch *chosen = choose_template(symbol, templates, arguments);
		g_autoptr(Instance) instance = chosen ? instance_new(chosen->entity, arguments) : NULL;
		Wanted wanted = { context, symbol, chosen ? chosen : first, instance,
			              .arguments = arguments };

		bool of_class = wanted.template->entity->arguments != NULL;
		g_autofree char *class = match_last_part(parsed->scope);
		g_autofree char *list = arguments ? strings_join(arguments, ", ") : g_strdup("...");
		wanted.listed_name = of_class ? class : parsed->leaf;
		const char *name = report_format(context->report, "%s<%s>",
		                                 of_class ? parsed->scope : parsed->qualified, list);
		explain(context, symbol, &wanted, name);

		const char *file = instantiate(&wanted, edit);
		if (file) {
			strings_add_once(names, name);
			strings_add_once(files, file);
		}
	}

	g_autofree char *places = strings_enumerate(files, 3);
	g_autofree char *summary =
		g_strdup_printf("instantiate %s in %s", facts_list(context, names), places);
	code_edit_propose(edit, context, summary);
}
