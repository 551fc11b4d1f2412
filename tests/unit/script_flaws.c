/* What stops a script, against what the kernel and the real interpreters do with it. */
#include "command/script_flaws.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

/* The exit status of a task that is started as slurmstepd starts it. */
static int status_as_task(const char *path)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execl(path, path, (char *)NULL);
        _exit(errno);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

static const struct {
    const char *text;
    mode_t mode;
} scripts[] = {
    {"#!/bin/sh\ntrue\n", 0755},
    {"#! /bin/sh -e\ntrue", 0755},
    {"#!/bin/sh", 0755},
    {"#!/usr/bin/env sh\n# pasted\r\n", 0755},
    {"#!/usr/bin/env -S sh -e\r\n#\r\n", 0755},
    {"#!/usr/bin/perl -w\r\nexit 0;\r\n", 0755},
    {"#!/bin/sh\ntrue\n", 0644},
    {"true\n", 0755},
    {"true\r\n", 0644},
    {"\n", 0755},
    {"\n#!/bin/sh\n", 0755},
    {" #!/bin/sh\n", 0755},
    {"\xEF\xBB\xBF#!/bin/sh\r\n", 0755},
    {"#!/bin/sh\r\n", 0755},
    {"#!\r\n", 0755},
    {"#!/bin/sh \r\n", 0755},
    {"#!/bin/bash -l\r\n", 0755},
    {"#!/usr/bin/env sh\r\n", 0755},
};

TEST_ROWS(a_script_has_flaws_just_if_it_does_not_start, scripts)
{
    put_file("job.sh", row->text);
    ck_assert_int_eq(chmod("job.sh", row->mode), 0);

    const struct script_flaws *flaws = script_flaws_find(test_arena, "job.sh");
    const int status = status_as_task("./job.sh");
    ck_assert_int_eq(flaws != NULL, status != 0);
    if (flaws && flaws->status != 0)
        ck_assert_int_eq(flaws->status, status);
}

TEST(what_is_no_script_has_no_flaws)
{
    put_file("input.txt", "steps 100\n");
    put_file("empty.sh", "");
    put_bytes("binary.sh", "\177ELF\2\1\1\0", 8);
    ck_assert_int_eq(mkfifo("pipe.sh", 0644), 0);

    const struct strings names = words_of("input.txt empty.sh binary.sh pipe.sh absent.sh .");
    for (size_t i = 0; i < names.count; i++)
        ck_assert_ptr_null(script_flaws_find(test_arena, names.items[i]));
}
