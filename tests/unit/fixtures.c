#include "fixtures.h"

#include "base/file.h"

static const char commands[] =
    "PATH=$PATH:/usr/sbin:/sbin\n"
    "exe() {\n"
    "    local out=$1 word flags=(); shift\n"
    "    for word; do case $word in\n"
    "        RPATH=*) flags+=(-Wl,--disable-new-dtags \"-Wl,-rpath,${word#*=}\") ;;\n"
    "        RUNPATH=*) flags+=(-Wl,--enable-new-dtags \"-Wl,-rpath,${word#*=}\") ;;\n"
    "        *) flags+=(\"$word\") ;;\n"
    "    esac; done\n"
    "    mkdir -p \"$(dirname \"$out\")\"\n"
    "    echo \"$CODE int main(void) { return 0; }\" |\n"
    "        cc -fPIC -o \"$out.new\" -xc - -xnone -Wl,--no-as-needed \"${flags[@]}\"\n"
    "    mv \"$out.new\" \"$out\"\n"
    "}\n"
    "lib() { exe \"$1\" -shared -nostdlib \"-Wl,-soname,${1##*/}\" \"${@:2}\"; }\n"
    "poke() { printf \"$3\" | dd of=\"$1\" bs=1 seek=\"$2\" conv=notrunc; }\n";

struct text fixtures_make(const char *script)
{
    return shell("%s%s", commands, script);
}

const char *fixtures_load(const char *variables, struct loader **loader)
{
    *loader = loader_new(test_arena, words_of(variables), NULL);
    return loader_run(*loader, "./app");
}

char *fixtures_read(const char *path, size_t *size)
{
    struct file file;

    ck_assert_msg(file_map(test_arena, path, &file), "cannot read %s", path);
    *size = file.size;
    return memcpy(arena_alloc(test_arena, file.size), file.bytes, file.size);
}
