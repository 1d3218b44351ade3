/* math(EXPR <name> <expression> [OUTPUT_FORMAT HEXADECIMAL]), on 64 bits that wrap round. */
#include "cmake/eval/commands/commands.h"

#include <inttypes.h>

#define MAX_NESTING 200

typedef struct {
	const char *at;
	unsigned nesting;
	bool failed;
} Formula;

/* From the loosest to the tightest; '<' and '>' are written twice. */
static const char *const levels[] = { "|", "^", "&", "<>", "+-", "*/%" };

static uint64_t read_level(Formula *formula, size_t level);

static char peek(Formula *formula)
{
	formula->at += strspn(formula->at, " \t\r\n");
	if (formula->failed)
		return '\0';
	return *formula->at;
}

/* operand ::= ('+' | '-' | '~') operand | '(' expression ')' | number */
static uint64_t read_operand(Formula *formula)
{
	char first = peek(formula);
	if (g_ascii_isdigit(first)) {
		bool hexadecimal = g_ascii_tolower(formula->at[1]) == 'x';
		return g_ascii_strtoull(formula->at, (char **)&formula->at, hexadecimal ? 16 : 10);
	}
	if (!first || !strchr("+-~(", first) || formula->nesting == MAX_NESTING) {
		formula->failed = true;
		return 0;
	}

	formula->at++;
	formula->nesting++;
	uint64_t value;
	if (first == '(') {
		value = read_level(formula, 0);
		if (peek(formula) == ')')
			formula->at++;
		else
			formula->failed = true;
	} else {
		value = read_operand(formula);
	}
	formula->nesting--;

	if (first == '-')
		return -value;
	if (first == '~')
		return ~value;
	return value;
}

static uint64_t divide(Formula *formula, char sign, int64_t left, int64_t right)
{
	if (right == 0) {
		formula->failed = true;
		return 0;
	}

	/* The least number divided by -1 would trap. */
	if (right == -1)
		return sign == '/' ? -(uint64_t)left : 0;
	return sign == '/' ? left / right : left % right;
}

static uint64_t combine(Formula *formula, char sign, uint64_t left, uint64_t right)
{
	switch (sign) {
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '&':
		return left & right;
	case '<':
		return left << (right & 63);
	case '>':
		return (int64_t)left >> (right & 63);
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	default:
		return divide(formula, sign, (int64_t)left, (int64_t)right);
	}
}

/* level ::= next_level (sign next_level)* */
static uint64_t read_level(Formula *formula, size_t level)
{
	if (level == G_N_ELEMENTS(levels))
		return read_operand(formula);

	uint64_t value = read_level(formula, level + 1);
	for (char sign = peek(formula); sign && strchr(levels[level], sign); sign = peek(formula)) {
		formula->at++;
		if (strchr("<>", sign) && *formula->at == sign)
			formula->at++;
		value = combine(formula, sign, value, read_level(formula, level + 1));
	}
	return value;
}

static void run_math(Evaluator *ev, const Words *args)
{
	Formula formula = { .at = word(args, 2) };
	uint64_t value = read_level(&formula, 0);
	if (peek(&formula) || formula.failed)
		set_variable(ev, word(args, 1), "ERROR");
	else if (word_is(args, 4, "HEXADECIMAL"))
		take_variable(ev, word(args, 1), g_strdup_printf("0x%" PRIx64, value));
	else
		set_number(ev, word(args, 1), (int64_t)value);
}

const Builtin math_commands[] = { { "math", run_math }, { 0 } };
