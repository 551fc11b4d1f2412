#include "command/shell_test.h"

#include <fnmatch.h>
#include <string.h>

#include "base/number.h"
#include "command/shell_arithmetic.h"

static const char comparisons[] = "-eq -ne -lt -le -gt -ge";

static enum tri unless(bool negated, enum tri answer)
{
    return negated && answer != TRI_UNKNOWN ? tri_from(answer == TRI_NO) : answer;
}

static enum tri has_text(const char *value)
{
    return *value && value[strspn(value, SOME_TEXT)] == '\0' ? TRI_UNKNOWN
                                                             : tri_from(*value != '\0');
}

static enum tri equals(const char *left, const char *right)
{
    if (*left == '\0' || *right == '\0')
        return unless(true, has_text(*left ? left : right));
    return shell_is_known(left) && shell_is_known(right) ? tri_from(text_is(left, right))
                                                         : TRI_UNKNOWN;
}

/* Files are not looked at: they may differ by the time that the task runs. */
static enum tri test_one(const char *how, const char *value)
{
    return text_among(how, "-n -z") ? unless(text_is(how, "-z"), has_text(value)) : TRI_UNKNOWN;
}

static enum tri compare(const char *left_text, const char *how, const char *right_text)
{
    uint64_t left = 0;
    uint64_t right = 0;

    if (!shell_number(left_text, &left) || !shell_number(right_text, &right) || left == UNLIMITED ||
        right == UNLIMITED)
        return TRI_UNKNOWN;
    return tri_from(text_among(how, left < right   ? "-ne -lt -le"
                                    : left > right ? "-ne -gt -ge"
                                                   : "-eq -le -ge"));
}

/* A test that is malformed only fails. But bash's -v evaluates an index, which can do anything. */
enum tri shell_test(struct shell *shell, struct shell_fields fields)
{
    const char *const *word = fields.words.items + 1;
    size_t count = fields.words.count - 1;

    if (strings_has(fields.words, "-v"))
        shell_object(shell, "has a test that is not understood");
    if (fields.vague ||
        (text_is(fields.words.items[0], "[") && (count == 0 || !text_is(word[--count], "]"))))
        return TRI_UNKNOWN;
    if (count == 1)
        return has_text(word[0]);
    if (count == 2)
        return test_one(word[0], word[1]);
    /* Dash can take the first of three for an operator. */
    if (count != 3 || strspn(word[0], "-!()") > 0 || strspn(word[2], "-!()") > 0)
        return TRI_UNKNOWN;
    if (text_among(word[1], shell->is_bash ? "= == !=" : "= !="))
        return unless(text_is(word[1], "!="), equals(word[0], word[2]));
    return text_among(word[1], comparisons) ? compare(word[0], word[1], word[2]) : TRI_UNKNOWN;
}

enum tri shell_test_words(struct shell *shell, const struct shell_word *words)
{
    const struct shell_word *last = words->next->next;

    if (!last)
        return test_one(shell_word_plain(words), shell_expand_word(shell, words->next));

    const char *how = shell_word_plain(words->next);
    const char *left = shell_expand_word(shell, words);
    if (!text_among(how, comparisons))
        return unless(text_is(how, "!="), shell_matches(shell, left, last));

    /* Here each side is an arithmetic expression. */
    left = shell_compute(shell, *left ? left : "0");
    const char *right = shell_expand_word(shell, last);
    return compare(left, how, shell_compute(shell, *right ? right : "0"));
}

/* With other characters, what a pattern matches can depend on the shell or the locale. */
static bool is_portable(const char *subject, const char *pattern)
{
    const char *bracket = strchr(pattern, '[');

    for (const char *at = subject; *at; at++)
        if (*at < ' ' || *at > '~')
            return false;
    for (; bracket; bracket = strchr(bracket + 1, '[')) {
        const size_t length = strspn(bracket + 1, "0123456789-");
        if (length == 0 || bracket[length + 1] != ']' ||
            (memchr(bracket, '-', length + 1) &&
             (length != 3 || bracket[2] != '-' || bracket[1] == '-' || bracket[1] > bracket[3])))
            return false;
    }
    return true;
}

enum tri shell_matches(struct shell *shell, const char *subject, const struct shell_word *pattern)
{
    const char *plain = shell_word_plain(pattern);
    const char *text = shell_expand_word(shell, pattern);

    if (text_is(plain, "*"))
        return TRI_YES;
    if (!strpbrk(text, "*?[(\\") && !strstr(text, SOME_TEXT))
        return equals(subject, text);
    if (!plain || !shell_spend(shell, strlen(subject) * strlen(plain)) ||
        !is_portable(subject, plain))
        return TRI_UNKNOWN;
    return tri_from(fnmatch(plain, subject, 0) == 0);
}
