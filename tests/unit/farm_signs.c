/* Signs of a task farm, on real files. The MPI library is a stand-in with MPICH's marks. */
#include "inspect/farm_signs.h"

#include "base/bounds.h"
#include "fixtures.h"
#include "unit.h"

static void make_files(void)
{
    fixtures_make(
        "CODE='const char MPII_Version_string[] = \"4.0.2\", marks[] = \"MPICH Version\"; "
        "int MPI_Init(void) { return 0; }' lib libmpich.so.12\n"
        "CODE='int MPI_Init(void); int f(void) { return MPI_Init(); }' "
        "exe app libmpich.so.12 RPATH=.\n"
        "exe serial; cp app other; cp app case0; cp app case1; ln -s app alias\n"
        "mkdir sub; echo 'n = $SLURM_PROCID' | tee deck >sub/inner; echo 'n = 1' >plain\n"
        "printf 'SLURM_PROCID\\0' >binary; mkfifo fifo\n"
        "printf '#!/bin/sh\\nCUDA_VISIBLE_DEVICES=$SLURM_LOCALID \"$@\"' >gpu\n"
        "printf '#!/bin/sh\\nCASE_FROM=SLURM_PROCID \"$@\"' >names\n"
        "printf '#!/bin/sh\\n. ./env\\n export HFI_UNIT=$((1 - SLURM_LOCALID))\\n./app' >hidden\n"
        "printf '#!/bin/sh\\n. ./env\\nHFI_UNIT=0 ./app $SLURM_LOCALID' >hidden-farm\n"
        "chmod +x gpu names hidden hidden-farm");
}

/* `line` is srun's command line. The task's own command starts at its first "./" or "/". */
static const char *sign_of(const char *line, const char *multi_prog)
{
    const struct strings words = words_of(line);
    struct step step = {.tasks = 4, .env = words_of("PATH=/usr/bin:/bin")};
    struct multiprog file;

    for (size_t i = 1; i < words.count && !(step.argv.count > 0 && text_is(words.items[i], ":"));
         i++)
        if (step.argv.count > 0 || text_starts(words.items[i], "./") || words.items[i][0] == '/')
            strings_add(test_arena, &step.argv, words.items[i]);
    if (multi_prog) {
        step.argv = strings_of(test_arena, (const char *[]){"file", multi_prog}, 2);
        ck_assert(multiprog_parse(test_arena, multi_prog, &file));
    }
    step.line = srunline_of(test_arena, words);
    return farm_sign_find(test_arena, &step, multi_prog ? &file : NULL);
}

static const struct {
    const char *line;
    const char *multi_prog;
    /* NULL for no sign. */
    const char *sign;
} commands[] = {
    {"srun --multi-prog file", "0-3 ./app in.%t", "the ranks of ./app get different arguments"},
    {"srun --multi-prog file", "0,2 ./app %o\n* ./other", "different arguments"},
    {"srun --multi-prog file", "0 ./app a\n* ./alias b", "different arguments"},
    {"srun --multi-prog file", "* /usr/bin/env CASE=%t ./app", "different arguments"},
    {"srun --multi-prog file", "0 ./app\n* /usr/bin/env -C sub ../app", "different arguments"},
    {"srun --multi-prog file", "0-1 ./case%t", "a program of its own"},
    {"srun --multi-prog file", "0 ./app\n* ./serial", "./serial never starts MPI"},
    {"srun --multi-prog file", "0 ./app\n* ./other deck", "deck names SLURM_PROCID"},
    {"srun -n1 ./app a : -n1 ./app b", NULL, "different arguments"},
    {"srun -n1 ./app : -n1 ./other $SLURM_PROCID", NULL, "the command line names SLURM_PROCID"},
    {"srun ./app --rank-from=SLURM_LOCALID", NULL, "the command line names SLURM_LOCALID"},
    {"srun ./app -in deck", NULL, "deck names SLURM_PROCID"},
    {"srun ./app --input=deck", NULL, "deck names"},
    {"srun ./app -ideck", NULL, "deck names"},
    {"srun ./app @deck", NULL, "deck names"},
    {"srun /usr/bin/env -C sub ../app inner", NULL, "sub/inner names"},
    {"srun -i deck ./app", NULL, "deck names"},
    {"srun --input=in.%3t ./app", NULL, "--input gives the ranks different files"},
    {"srun --multi-prog file", "0 ./app a\n1-3 ./app a", NULL},
    {"srun --multi-prog file", "0 ./app a\n* ./other b", NULL},
    {"srun --multi-prog file", "0-3 ./app a\n4 ./app b", NULL},
    {"srun --multi-prog file", "0 ./other %t\n* ./app", NULL},
    {"srun --multi-prog file", "* /usr/bin/nice -n %t ./app a", NULL},
    {"srun -n1 : -n1 ./app a", NULL, NULL},
    {"srun ./serial", NULL, NULL},
    {"srun ./gpu ./app plain", NULL, NULL},
    {"srun ./gpu ./app deck", NULL, "deck names SLURM_PROCID"},
    {"srun ./hidden", NULL, NULL},
    {"srun ./hidden-farm", NULL, "./hidden-farm names SLURM_LOCALID"},
    {"srun ./names ./app", NULL, "./names names SLURM_PROCID"},
    {"srun --multi-prog file", "0 ./gpu ./app a\n* ./gpu ./app b", "different arguments"},
    {"srun -n1 ./app a : -n1 ./other b", NULL, NULL},
    {"srun --input=in.%j.%%t -o out.%t ./app -i in.%t", NULL, NULL},
    {"srun ./app plain binary fifo sub /dev/zero /proc/self/environ missing", NULL, NULL},
};

TEST_ROWS(a_sign_is_found_only_where_the_ranks_may_differ, commands)
{
    make_files();

    const char *sign = sign_of(row->line, row->multi_prog);
    if (row->sign)
        assert_has(sign, row->sign);
    else
        assert_text(sign, NULL);
}

TEST(only_so_many_and_so_large_files_are_read)
{
    make_files();
    shell("for size in %d %d; do printf '%%*s' $size SLURM_PROCID >big$size; done; "
          "for i in $(seq %d); do cp plain p$i; done",
          MAX_SCRIPT_BYTES, MAX_SCRIPT_BYTES + 1, MAX_NAMED_FILES);
    assert_has(sign_of(text_format(test_arena, "srun ./app big%d", MAX_SCRIPT_BYTES), NULL), "big");
    assert_text(sign_of(text_format(test_arena, "srun ./app big%d", MAX_SCRIPT_BYTES + 1), NULL),
                NULL);

    struct text line = {.arena = test_arena};
    for (int i = 1; i < MAX_NAMED_FILES; i++)
        text_addf(&line, " p%d", i);
    assert_has(sign_of(text_format(test_arena, "srun ./app%s deck", line.data), NULL), "deck");
    assert_text(sign_of(text_format(test_arena, "srun ./app%s plain deck", line.data), NULL), NULL);
}
