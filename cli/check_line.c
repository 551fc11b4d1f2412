#include "check_line.h"

#include "base/file.h"
#include "policy/job_options.h"

static const char *const heeded[GIVEN_COUNT] = {
    [GIVEN_TASKS] = "--ntasks",
    [GIVEN_NODES] = "--nodes",
    [GIVEN_TASKS_PER_NODE] = "--ntasks-per-node --tasks-per-node",
    [GIVEN_CPUS] = "--cpus-per-task",
    [GIVEN_CPU_BIND] = "--cpu-bind --cpu_bind",
    [GIVEN_DISTRIBUTION] = "--distribution",
    [GIVEN_NODELIST] = "--nodelist",
    [GIVEN_NODEFILE] = "--nodefile",
    [GIVEN_MEMORY_PER_CPU] = "--mem-per-cpu",
    [GIVEN_PARTITION] = "--partition",
    [GIVEN_LAYOUT] = "--layout",
    [GIVEN_MPI] = "--mpi",
    [GIVEN_MEMORY] = "--mem",
    [GIVEN_ACCOUNT] = "--account",
    [GIVEN_CHDIR] = "--chdir",
    [GIVEN_MULTI_PROG] = "--multi-prog",
    [GIVEN_PROPAGATE] = "--propagate",
    [GIVEN_TASK_PROLOG] = "--task-prolog",
    [GIVEN_SYSROOT] = "--sysroot",
    [GIVEN_CONFIG] = "--config",
    [GIVEN_JSON] = "--json",
    [GIVEN_HELP] = "--help",
};

/* srun takes a bare --hpccheck for a report, and we also take its value as the next word. */
static struct strings srun_words(struct arena *arena, struct strings typed)
{
    struct strings words = {0};
    struct job_options unused;

    strings_add(arena, &words, "srun");
    for (size_t i = 0; i < typed.count; i++) {
        const bool has_value = text_is(typed.items[i], "--hpccheck") && i + 1 < typed.count &&
                               !job_options_parse(arena, typed.items[i + 1], &unused);
        strings_add(arena, &words,
                    has_value ? text_format(arena, "--hpccheck=%s", typed.items[++i])
                              : typed.items[i]);
    }
    return words;
}

/* Where the command is srun itself, its options go on from ours. */
static struct srunline read_line(struct arena *arena, struct strings words)
{
    const struct srunline line = srunline_of(arena, words);
    const struct strings command = line.commands[0];
    struct strings joined = {0};

    if (command.count == 0 || !text_is(path_base(command.items[0]), "srun"))
        return line;
    for (const char **word = words.items; word < words.items + words.count; word++)
        if (word != command.items && !(word + 1 == command.items && text_is(*word, "--")))
            strings_add(arena, &joined, *word);
    return srunline_of(arena, joined);
}

/* Returns NULL, or what is wrong with it. */
static const char *take_option(struct arena *arena, struct srun_option option,
                               struct check_line *line)
{
    enum check_option given = 0;

    if (!option.name)
        return text_format(arena, "unknown option %s%s", option.spelling,
                           option.spelling[1] == '-'
                               ? "; spell it in full, or leave it out if a Slurm plugin adds it"
                               : "");
    while (given < GIVEN_COUNT && !text_among(option.name, heeded[given]))
        given++;
    for (size_t i = option.component;
         given < GIVEN_COUNT &&
         i < (given < GIVEN_FIRST_CARRIED ? option.component + 1 : line->count);
         i++)
        line->components[i].given[given] = option.value;
    /* Those few are read from the line, as on a node. */
    if (given == GIVEN_COUNT && !text_among(option.name, "--export --input --hpccheck") &&
        !srunline_names_container(&(struct srunline){.options = &option, .option_count = 1}) &&
        !strings_has(line->passed_over, option.spelling))
        strings_add(arena, &line->passed_over, option.spelling);
    return option.value ? NULL : text_format(arena, "%s needs a value", option.spelling);
}

const char *check_line_parse(struct arena *arena, struct strings words, struct check_line *line)
{
    const struct srunline srun = read_line(arena, srun_words(arena, words));
    const char *error = NULL;

    *line = (struct check_line){srun, arena_array(arena, srun.components, sizeof *line->components),
                                srun.components};
    for (size_t i = 0; i < srun.components; i++)
        line->components[i].command = srun.commands[i];
    for (size_t i = 0; i < srun.option_count; i++) {
        const char *flaw = take_option(arena, srun.options[i], line);
        error = error ? error : flaw;
    }
    return error;
}

bool component_gives_size(const struct component *component)
{
    const char *const *given = component->given;

    return given[GIVEN_TASKS] || given[GIVEN_NODES] || given[GIVEN_TASKS_PER_NODE] ||
           given[GIVEN_NODELIST] || given[GIVEN_NODEFILE] || given[GIVEN_LAYOUT];
}
