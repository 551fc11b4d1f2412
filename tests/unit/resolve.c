#include "command/command.h"
#include "fixtures.h"
#include "program/identify.h"

static const struct {
    const char *command;
    const char *slug;
} reasons[] = {
    {"./app", NULL},
    {"env A=1 ./app", NULL},
    {"./sources ./app", "script"},
    {"bash", "script"},
    {"./perl", "interpreter"},
    {"./python3 -c pass", "interpreter"},
    {"./apptainer exec image app", "container"},
    {"./mpirun ./app", "launcher"},
    {"env --strange ./app", "wrapper"},
    {"./absent", "not_found"},
    {"", "not_found"},
    {"./torn", "unreadable"},
    {"env env env env env env env env env env env env env env env env env ./app", "limit"},
};

TEST(each_reason_for_unknown_has_a_slug)
{
    fixtures_make("exe app; for name in python3 apptainer mpirun; do ln app $name; done\n"
                  "printf '#!/bin/sh\\n. ./setup\\n\"$@\"\\n' >sources\n"
                  "echo '#!/usr/bin/perl' >perl; head -c 40 app >torn; chmod +x sources perl torn");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        const struct program *program =
            program_identify(test_arena, &(struct command_line){words_of(reasons[i].command),
                                                                words_of("PATH=/usr/bin:/bin")});
        assert_text(unknown_slug(program->command->unknown_kind), reasons[i].slug);
        ck_assert(!program->unknown == !reasons[i].slug);
    }
}
