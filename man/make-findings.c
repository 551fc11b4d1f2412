/* Writes the template of hpccheck-findings(7) from the table of checks, so they cannot differ. */
#include <stdio.h>
#include <stdlib.h>

#include "checks/check.h"
#include "output/notices.h"

static const char head[] =
    ".TH HPCCHECK\\-FINDINGS 7 @date@ \"hpccheck @version@\"\n"
    ".SH NAME\n"
    "hpccheck\\-findings \\- what hpccheck looks for in a job step, and what it does\n"
    ".SH DESCRIPTION\n"
    "Each message of\n"
    ".BR spank_hpccheck (8)\n"
    "names one of these findings in square brackets.\n"
    "An ID never changes once released.\n"
    ".PP\n"
    "The actions below are those of the default mode, enforce.\n"
    "A site can change them; see\n"
    ".BR hpccheck.conf (5).\n"
    "What is likely rather than proven is only warned of, and what is unknown goes ahead.\n"
    ".PP\n"
    "\\fB\\-\\-hpccheck=skip=\\fIID\\fR leaves one finding out of a launch, and\n"
    "\\fBhpccheck explain \\fIID\\fR prints its entry.\n"
    ".SH FINDINGS\n";

static const char before_notices[] =
    ".SH OTHER MESSAGES\n"
    "These IDs are about hpccheck itself.\n"
    "They are not findings, so a job cannot skip them and a site cannot give them an action.\n";

static const char tail[] = ".SH SEE ALSO\n"
                           ".BR hpccheck (1),\n"
                           ".BR hpccheck.conf (5),\n"
                           ".BR spank_hpccheck (8)\n";

/* One line of text, which roff must take literally. */
static void put_line(const char *text)
{
    if (*text == '.' || *text == '\'')
        (void)fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\\')
            (void)fputs("\\e", stdout);
        else if (*text == '-')
            (void)fputs("\\-", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_field(const char *label, const char *text)
{
    printf(".TP 10\n.B %s\n", label);
    put_line(text);
}

static void put_entry(const struct check *check)
{
    (void)fputs(".SS ", stdout);
    put_line(check->id);
    put_line(check->summary);
    put_field("When", check->when);
    put_field("Action", check->action);
    put_field("Cure", check->cure);
    put_field("Evidence", check->evidence);
}

int main(void)
{
    (void)fputs(head, stdout);
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        put_entry(checks[id]);
    (void)fputs(before_notices, stdout);
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        put_entry(&notices[i]);
    (void)fputs(tail, stdout);
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
