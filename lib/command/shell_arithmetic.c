#include "command/shell_arithmetic.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

/* A remainder of an unknown number is tried with each of its values, if they are so few. */
enum {
    MAX_REMAINDERS = 16
};

struct calculation {
    struct shell *shell;
    const char *at;
    unsigned depth;
    bool failed;
};

bool shell_number(const char *value, uint64_t *number)
{
    *number = number_or(value, UNLIMITED);
    return text_is(value, SOME_NUMBER) ||
           (*number <= INT32_MAX && (value[0] != '0' || value[1] == '\0'));
}

static uint64_t fail(struct calculation *sum)
{
    sum->failed = true;
    sum->at = "";
    return 0;
}

/* Moves past one of the operators, and returns it; or '\0'. */
static char take_operator(struct calculation *sum, const char *operators)
{
    sum->at += strspn(sum->at, " ");
    if (*sum->at == '\0' || !strchr(operators, *sum->at))
        return '\0';
    return *sum->at++;
}

/* Only what cannot make it negative or overflow is done to an unknown number. */
static uint64_t apply_to_unknown(struct calculation *sum, uint64_t left, char sign, uint64_t right)
{
    if (sign == '+' && left != right)
        return UNLIMITED;
    if (right == UNLIMITED || sign == '-' || sign == '*')
        return fail(sum);
    if (sign == '%' && right <= MAX_REMAINDERS)
        return shell_choose(sum->shell, (uint32_t)right);
    return UNLIMITED;
}

static uint64_t apply(struct calculation *sum, uint64_t left, char sign, uint64_t right)
{
    const bool divides = sign != '+' && sign != '-' && sign != '*';

    if (divides && right == 0)
        return fail(sum);
    if (left == UNLIMITED || right == UNLIMITED)
        return apply_to_unknown(sum, left, sign, right);

    const uint64_t result = sign == '+'   ? left + right
                            : sign == '-' ? left - right
                            : sign == '*' ? left * right
                            : sign == '/' ? left / right
                                          : left % right;
    return result <= INT32_MAX ? result : fail(sum);
}

/* Bash would take any other value for an expression of its own, which can even run a command. */
static uint64_t read_variable(struct calculation *sum, const char *name)
{
    const struct shell_variable *variable = shell_read(sum->shell, name);
    uint64_t number = 0;

    if (variable->is_array || (!variable->value && sum->shell->run.rejects_unset))
        return fail(sum);
    if (!variable->value || *variable->value == '\0')
        return 0;
    return shell_number(variable->value, &number) ? number : fail(sum);
}

static uint64_t read_atom(struct calculation *sum)
{
    const size_t length = strcspn(sum->at, " +-*/%()");
    const char *atom = text_slice(sum->shell->arena, sum->at, length);
    uint64_t number = 0;

    sum->at += length;
    if (!shell_spend(sum->shell, length))
        return fail(sum);
    if (length > 0 && shell_name_length(atom) == length)
        return read_variable(sum, atom);
    return shell_number(atom, &number) ? number : fail(sum);
}

/* NOLINTBEGIN(misc-no-recursion): brackets nest, no deeper than MAX_SHELL_DEPTH. */
static uint64_t read_sum(struct calculation *sum);

static uint64_t read_factor(struct calculation *sum)
{
    if (!take_operator(sum, "("))
        return read_atom(sum);
    if (sum->depth == MAX_SHELL_DEPTH)
        return fail(sum);
    sum->depth++;
    const uint64_t value = read_sum(sum);
    sum->depth--;
    return take_operator(sum, ")") ? value : fail(sum);
}

static uint64_t read_product(struct calculation *sum)
{
    uint64_t value = read_factor(sum);

    for (char sign = 0; (sign = take_operator(sum, "*/%"));)
        value = apply(sum, value, sign, read_factor(sum));
    return value;
}

static uint64_t read_sum(struct calculation *sum)
{
    uint64_t value = read_product(sum);

    for (char sign = 0; (sign = take_operator(sum, "+-"));)
        value = apply(sum, value, sign, read_product(sum));
    return value;
}
/* NOLINTEND(misc-no-recursion) */

const char *shell_compute(struct shell *shell, const char *expression)
{
    struct calculation sum = {shell, expression};
    const uint64_t value = read_sum(&sum);

    if (sum.failed || *sum.at)
        shell_object(shell, "has arithmetic that may fail");
    return value == UNLIMITED ? SOME_NUMBER : text_format(shell->arena, "%" PRIu64, value);
}
