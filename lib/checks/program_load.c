#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/quote.h"
#include "checks/unstartable_script.h"
#include "program/files.h"
#include "program/load_failure.h"
#include "program/program.h"
#include "rules/cure.h"
#include "rules/load.h"
#include "rules/printed.h"
#include "rules/site.h"
#include "slurm/hostlist.h"
#include "slurm/step.h"

static const char *describe_search(const struct facts *facts, struct findings *out)
{
    const struct load_fault *fault = &facts->program->files->failure->fault;
    const char *path = program_variable(facts->program, "LD_LIBRARY_PATH");

    if (fault->kind == FAULT_NO_INTERPRETER)
        return say(out, "%s exists, but was built for a system with another loader",
                   fault->needer->path);
    if (fault->kind == FAULT_NO_ISA_LEVEL)
        return say(out, "%s was built for a newer processor", fault->needer->path);
    if (fault->kind == FAULT_NO_LIBRARY && fault->path)
        return say(out, "%s %s", fault->path, fault->flaw);
    return path ? say(out, "the task has LD_LIBRARY_PATH=%s", path)
                : "the task has no LD_LIBRARY_PATH";
}

static const char *describe(const struct facts *facts, struct findings *out)
{
    const struct load_failure *failure = facts->program->files->failure;
    const char *search = describe_search(facts, out);

    if (!failure->difference)
        return search;
    if (failure->cure == PATH_CURE_REMOVAL)
        return say(out, "it loads without %s on the path; %s", failure->difference, search);
    if (failure->cure == PATH_CURE_SRUNS)
        return say(out, "srun's LD_LIBRARY_PATH leads to %s; %s", failure->difference, search);
    return say(out, "it loads with %s; %s", failure->difference, search);
}

/* The typed --export, with the library path in it. */
static const char *export_with(const struct facts *facts, struct findings *out, const char *path)
{
    const struct strings items = strings_split(out->arena, facts->step->export.value, ",");
    struct text value = {.arena = out->arena};

    for (size_t i = 0; i < items.count; i++)
        if (!text_is_folded(items.items[i], "NONE") &&
            !text_is(items.items[i], "LD_LIBRARY_PATH") &&
            !text_starts(items.items[i], "LD_LIBRARY_PATH="))
            text_addf(&value, "%s,", items.items[i]);
    text_add(&value, "LD_LIBRARY_PATH");
    if (!text_is(path, facts->step->srun_library_path))
        text_addf(&value, "=%s", path);

    return cure_srun_option(out, &facts->step->line, "--export", value.data);
}

static const char *set_library_path(const struct facts *facts, struct findings *out,
                                    const char *path)
{
    const struct step_export *export = &facts->step->export;
    const char *assignment = say(out, "LD_LIBRARY_PATH=%s", quote_word(out->arena, path));

    if (command_overrides(facts->program->command, "LD_LIBRARY_PATH"))
        return say(out, "where the command sets the library path, use %s", assignment);
    if (export->value && (export->is_limited || strstr(export->value, "LD_LIBRARY_PATH=")))
        return export_with(facts, out, path);
    return *path ? say(out, "export %s", assignment) : "unset LD_LIBRARY_PATH";
}

/* Two ways to mend a fault for which no library path is known. */
struct advice {
    const char *first;
    const char *second;
};

static struct advice advise(const struct facts *facts, struct findings *out)
{
    const struct load_fault *fault = &facts->program->files->failure->fault;
    const char *needer = fault->needer->path;

    if (fault->kind == FAULT_NO_ISA_LEVEL)
        return (struct advice){"choose newer nodes with --constraint",
                               say(out, "build %s for this one", needer)};
    if (fault->kind == FAULT_NO_INTERPRETER || text_starts(fault->version, "GLIBC_"))
        return (struct advice){say(out, "build %s on this kind of node", needer),
                               "run it in a container"};
    if (fault->kind == FAULT_BAD_LIBRARY)
        return (struct advice){say(out, "install %s again", quote_word(out->arena, fault->path)),
                               "remove it"};
    if (fault->kind == FAULT_NO_LIBRARY && strchr(fault->name, '/'))
        return (struct advice){"put the library at that path on every node",
                               say(out, "link %s again", needer)};
    if (fault->kind == FAULT_NO_LIBRARY)
        return (struct advice){say(out, "load the module that has %s", fault->name),
                               "add a directory that has it on every node to LD_LIBRARY_PATH"};
    return (struct advice){say(out, "load the modules that %s was built with", needer),
                           "build it again with those that are loaded"};
}

static void add_cause_and_cure(const struct facts *facts, struct findings *out,
                               struct finding *finding)
{
    const struct load_failure *failure = facts->program->files->failure;

    finding->found = describe(facts, out);
    if (failure->cure == PATH_CURE_NONE) {
        const struct advice advice = advise(facts, out);
        if (failure->fault.kind == FAULT_NO_LIBRARY)
            finding->missing_library = out->missing_library = failure->fault.name;
        if (finding->missing_library && finding->speaks != SPEAKS_ON_EVIDENCE &&
            !site_may_change_command(facts, out))
            out->wants |= WANT_MODULE;
        finding_cure(out, finding,
                     facts->module ? cure_module_load(out->arena, facts->module) : advice.first);
        finding_cure(out, finding, advice.second);
    } else {
        finding_cure(out, finding, set_library_path(facts, out, failure->library_path));
    }
}

static void check_program_load(const struct facts *facts, struct findings *out)
{
    check_unstartable_script(facts, out);
    if (facts->program->files->failure && !load_fails_by_inherited_export(facts))
        add_cause_and_cure(facts, out, load_finding_add(facts, out));
}

/* The word after that text, up to a colon; or NULL. */
static const char *word_after(const struct findings *out, const char *line, const char *text)
{
    const char *at = strstr(line, text);

    return at ? text_slice(out->arena, at + strlen(text), strcspn(at + strlen(text), ":")) : NULL;
}

/* In "PROGRAM: LIBRARY: version `X' not found", or NULL. */
static const char *library_that_is_too_old(const struct findings *out, const char *line)
{
    const char *end = strstr(line, ": version `");
    const char *before = end ? text_slice(out->arena, line, (size_t)(end - line)) : "";

    return strrchr(before, ' ') ? strrchr(before, ' ') + 1 : NULL;
}

/* The program loads on this node. */
static void name_other_nodes(const struct facts *facts, const struct findings *out,
                             struct finding *finding, const char *library)
{
    const char *list = env_value(facts->step->env, "SLURM_JOB_NODELIST");
    const struct strings nodes = list ? hostlist_expand(out->arena, list) : (struct strings){0};

    if (nodes.count < 2)
        return;
    finding->title =
        say(out, "%s is on %s, but was not found on %s", library, facts_node_name(facts),
            nodes.count > 2 ? say(out, "another of %s", list)
                            : nodes.items[text_is(nodes.items[0], facts->step->node_name)]);
    finding_cure(out, finding, say(out, "put %s on a file system that every node has", library));
}

/* A script may have changed the library path since the job began, so a cure only adds to it. */
static void explain_loaders_line(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);
    const char *missing = line && strstr(line->words, "No such file")
                              ? word_after(out, line->words, "shared libraries: ")
                              : NULL;
    const char *old = line ? library_that_is_too_old(out, line->words) : NULL;
    const struct load_failure *failure = facts->program->files->failure;

    if (!missing && (!old || strstr(line->words, "`GLIBC_")))
        return;

    const char *name = missing ? missing : path_base(old);
    struct finding *finding = printed_finding_add(line, out);
    finding->title =
        missing ? say(out, "%s was not found on the node that ran the program", missing)
                : say(out, "%s is older than the one that the program was built with", old);
    if (missing && facts->step->is_batch && !facts->program->unknown && !failure)
        name_other_nodes(facts, out, finding, missing);
    if (failure && failure->cure == PATH_CURE_ADDITION && failure->difference &&
        text_is(failure->fault.name, name)) {
        finding_cure(out, finding,
                     say(out, "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
                         quote_word(out->arena, path_directory(out->arena, failure->difference))));
        return;
    }
    if (old && !text_starts(old, "/lib") && !text_starts(old, "/usr/lib"))
        finding_cure(out, finding,
                     say(out, "take %s out of LD_LIBRARY_PATH", path_directory(out->arena, old)));
    out->missing_library = missing;
    out->wants |= missing && printed_is_live(facts) ? WANT_MODULE : 0;
    finding_cure(out, finding,
                 facts->module
                     ? cure_module_load(out->arena, facts->module)
                     : say(out, "load the module that has %s%s", missing ? "" : "a newer ", name));
}

const struct check program_load_check = {
    .id = "program-load",
    .run = check_program_load,
    .after_output = explain_loaders_line,
    .any_program = true,
    .summary = "The program cannot be loaded on this node.",
    .when = "A shared library that the program needs is missing, is unreadable, is for another "
            "architecture, or is not a library at all. Or a library lacks a symbol "
            "version such as GLIBC_2.38. Or the dynamic loader that the program names does not "
            "exist, or a file is marked as needing a newer processor.\n"
            "This finding also appears if the command is a script that is not executable, does not "
            "start with #!, or has Windows line ends.",
    .action = "It refuses the step if no task could do its work, as when the tasks form one MPI "
              "job. It only warns if the step's other tasks may work without those on this node.\n"
              "A task prolog, a later SPANK plugin or a wrapper in the command may still supply "
              "the library. If there is one, hpccheck warns only after the task has failed. A "
              "faulty script is also explained only after its task has failed.",
    .cure = "If the environment or the program's own directories show a library path with which "
            "the program loads, the message gives it. If a module on MODULEPATH plainly has a "
            "missing library, it names that. Otherwise load the modules that the program "
            "was built with, or build it for these nodes. For a script, the message gives the "
            "commands that repair it.",
    .evidence =
        "This was tested against glibc's loader, with a generated program for each way to fail.",
};
