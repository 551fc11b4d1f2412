/* A log record whose strings are any bytes. The text is the user's, and the rest all the others. */
#include "output/record.h"
#include "../fuzz.h"
#include "base/quote.h"
#include "command/command.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "slurm/step.h"
#include "summary/summary.h"

void fuzz(struct arena *arena, const struct input *input)
{
    const char *other = text_slice(arena, input->rest.bytes, input->rest.size);
    const struct settings settings = {.logs = true, .errors = {&other, 1}};
    const struct step step = {.user = input->text,
                              .account = other,
                              .partition = other,
                              .node_name = other,
                              .mpi = other};
    struct program *program = program_new(arena);
    struct inspection inspection = {
        .step = &step,
        .policy = {&settings, .job_options.text = input->text, .mode = MODE_ENFORCE},
        .programs = &(struct step_program){program},
        .program_count = 1,
        .findings.arena = arena,
    };

    program->command->name = other;
    *program->mpi = (struct mpi){&mpich_runtime, other};
    finding_add(&inspection.findings, ACTION_REFUSE, "%s", other);

    const char *record = record_make(arena, &inspection, RECORD_STEP, 1);
    struct reader *reader = reader_new(arena, 0);
    /* One printable line that syslog takes whole, and that reads back as one record. */
    assert(text_is(record, quote_visible(arena, record)) && strlen(record) < 8000);
    reader_add_line(reader, record, strlen(record));
    assert(reader->counts.records == 1 && reader->counts.unreadable == 0);
    assert(summary_make(reader)->by[BY_FINDING].count == 1);
}
