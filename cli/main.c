#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "command.h"

static const struct subcommand *const subcommands[] = {
    &check_command,  &diagnose_command, &node_command,   &explain_command,
    &config_command, &summary_command,  &gather_command, &choose_pmi_command,
};

struct run {
    int argc;
    char **argv;
    int status;
};

static void print_help(void)
{
    puts("Usage: hpccheck COMMAND [OPTION...]\n"
         "Checks MPI launches under Slurm, as the hpccheck plugin does for every "
         "srun.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        printf("  %-11s %s\n", subcommands[i]->name, subcommands[i]->summary);
    puts("\nOptions:\n"
         "  --json      print JSON (for every command but choose-pmi)\n"
         "  --help      show this help, or after a command its own\n"
         "  --version   show the version\n\n"
         "Exit status: 0 fine, 78 would be refused, 64 bad usage. See hpccheck(1).");
}

/* Returns false if there is nothing more to do; *status then says how it went. */
static bool parse_options(struct invocation *invocation, int argc, char **argv, int *status)
{
    const struct subcommand *subcommand = invocation->subcommand;

    if (!subcommand->long_options) {
        invocation->operands = (struct strings){(const char **)argv + 1, (size_t)argc - 1};
        return true;
    }
    opterr = 0;
    for (;;) {
        const int letter =
            getopt_long(argc, argv, subcommand->short_options, subcommand->long_options, NULL);
        if (letter == -1)
            break;
        if (letter == '?' || letter == ':') {
            *status = command_fail(invocation, EX_USAGE, "%s",
                                   command_option_error(invocation->arena, letter, argv));
            return false;
        }
        if (letter == OPTION_HELP) {
            command_print_help(subcommand);
            return false;
        }
        invocation->options[letter] = optarg ? optarg : "";
    }
    invocation->json |= invocation->options[OPTION_JSON] != NULL;
    invocation->config = invocation->options[OPTION_CONFIG];
    invocation->sysroot = invocation->options[OPTION_SYSROOT];
    invocation->operands = (struct strings){(const char **)argv + optind, (size_t)(argc - optind)};
    return true;
}

static void dispatch(struct arena *arena, void *context)
{
    struct run *run = context;
    struct invocation invocation = {.arena = arena,
                                    .json = run->argc > 1 && text_is(run->argv[1], "--json")};
    const int first = invocation.json ? 2 : 1;
    const char *name = first < run->argc ? run->argv[first] : NULL;

    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (text_is(name, subcommands[i]->name))
            invocation.subcommand = subcommands[i];
    if (text_among(name, "--help -h help"))
        print_help();
    else if (text_among(name, "--version -V"))
        printf("hpccheck %s, built for Slurm %02d.%02d\n", PACKAGE_VERSION, SLURM_RELEASE / 100,
               SLURM_RELEASE % 100);
    else if (!name)
        run->status = command_fail(&invocation, EX_USAGE, "no command given");
    else if (!invocation.subcommand)
        run->status = command_fail(&invocation, EX_USAGE, "unknown command %s", name);
    else if (parse_options(&invocation, run->argc - first, run->argv + first, &run->status))
        run->status = invocation.subcommand->run(&invocation);
}

int main(int argc, char **argv)
{
    struct run run = {argc, argv, EX_OK};

    if (!arena_run(dispatch, &run)) {
        (void)fputs("hpccheck: out of memory\n", stderr);
        return EX_OSERR;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "hpccheck: cannot write the output: %s\n", strerror(errno));
        return EX_IOERR;
    }
    return run.status;
}
