#include "output/report.h"

#include "base/number.h"
#include "base/quote.h"
#include "command/command.h"
#include "node/node.h"
#include "output/message.h"
#include "program/mpi.h"
#include "program/program.h"
#include "slurm/step.h"

enum {
    MAX_LINE_BYTES = 2048
};

void report_line(struct text *text, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *value = text_vformat(text->arena, format, arguments);
    va_end(arguments);
    text_addf(text, "  %-9s %s\n", text_format(text->arena, "%s:", label),
              quote_brief(text->arena, value, MAX_LINE_BYTES));
}

static void report_adapter(struct text *text, const struct adapter *adapter)
{
    struct text line = {.arena = text->arena};

    text_addf(&line, "%s (%s)", adapter->name,
              adapter->driver ? adapter->driver : "unknown driver");
    for (size_t i = 0; i < adapter->port_count; i++) {
        const struct port *port = &adapter->ports[i];
        text_addf(&line, ", port %s %s", port->number, port->state ? port->state : "unreadable");
        if (port->link_layer)
            text_addf(&line, " on %s",
                      adapter_is_omnipath(adapter) ? "Omni-Path" : port->link_layer);
    }
    if (adapter->mtt.bytes > 0)
        text_addf(&line, ", MTT maps %s", size_text(text->arena, adapter->mtt.bytes));
    if (adapter->contexts > 0)
        text_addf(&line, ", %" PRIu32 " of %" PRIu32 " contexts free", adapter->free_contexts,
                  adapter->contexts);
    report_line(text, "adapter", "%s", text_string(&line));
}

void report_node(struct text *text, const struct node *node, const struct memlock *memlock)
{
    struct arena *arena = text->arena;

    for (size_t i = 0; i < node->adapter_count; i++)
        report_adapter(text, &node->adapters[i]);
    if (node->adapter_count == 0)
        report_line(text, "adapter", "%s", node->adapters_complete ? "none" : "unknown");
    if (memlock->known)
        report_line(text, "memlock", "soft %s, hard %s", size_text(arena, memlock->soft),
                    size_text(arena, memlock->hard));
    else
        report_line(text, "memlock", "unknown");
    if (node->shm.size > 0)
        report_line(text, "/dev/shm", "%s of %s used", size_text(arena, node->shm.used),
                    size_text(arena, node->shm.size));
}

static void report_program(struct text *text, const struct program *program)
{
    struct arena *arena = text->arena;
    const struct mpi *mpi = program->mpi;
    const char *runtime = program_runtime(arena, program);

    report_line(text, "program", "%s%s",
                program->command->path ? program->command->path : program_name(program),
                program->command->wrappers.count > 0
                    ? text_format(arena, ", behind %s",
                                  strings_join(arena, program->command->wrappers, ", "))
                    : "");
    if (program->unknown) {
        report_line(text, "runtime", "unknown: %s", program->unknown);
        return;
    }
    report_line(text, "runtime", "%s", runtime ? runtime : "none");
    if (!mpi->runtime)
        return;
    report_line(text, "MPI", "%s%s%s", mpi->path,
                mpi->client.fits ? text_format(arena, ", which %s", mpi->client.description) : "",
                mpi->initialised ? "" : "; the program never initialises it");
    if (mpi->doubt)
        report_line(text, "note", "%s", mpi->doubt);
}

const char *report_status(const struct inspection *inspection, enum check_id id)
{
    enum action strongest = ACTION_OFF;
    bool found = false;
    bool checked = checks[id]->any_program;

    if (policy_drops(&inspection->policy, id) || inspection->policy.job_options.skipped[id])
        return "skipped";
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        found |= finding->id == id;
        if (finding->id == id && finding->action > strongest)
            strongest = finding->action;
    }
    if (found)
        return strongest == ACTION_OFF ? "found" : message_verb(strongest);
    for (size_t i = 0; i < inspection->program_count; i++)
        checked |= !inspection->programs[i].program->unknown;
    return checked && checks[id]->run ? "passed" : "not checked";
}

void report_inspection(struct text *text, const struct inspection *inspection)
{
    const struct step *step = inspection->step;

    report_line(text, "step",
                "%" PRIu32 " task%s on %" PRIu32 " node%s, %" PRIu32 " here; --mpi=%s; mode %s",
                step->tasks, text_plural(step->tasks), step->nodes, text_plural(step->nodes),
                step->local_tasks, step->mpi, mode_names[inspection->policy.mode]);
    for (size_t i = 0; i < inspection->program_count; i++)
        report_program(text, inspection->programs[i].program);
    if (inspection->unwatched)
        report_line(text, "watcher", "none, so a hidden program stays unknown: %s",
                    inspection->unwatched);
    report_node(text, inspection->node, &step->memlock);
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        if (checks[id]->run)
            text_addf(text, "  %-22s %s\n", checks[id]->id, report_status(inspection, id));
}

void report_probes(struct text *text, const struct probe_results *results)
{
    for (size_t i = 0; i < results->verbs.count; i++)
        report_line(text, "verbs", "%s", results->verbs.items[i]);
    for (size_t i = 0; i < results->psm2.count; i++)
        report_line(text, "psm2", "%s", results->psm2.items[i]);
}
