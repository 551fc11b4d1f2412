/* A process's maps and stat files, in which the user chooses the names; and its net/tcp. */
#include "process/process.h"
#include "../fuzz.h"
#include "base/bounds.h"
#include "process/connections.h"
#include "process/maps.h"

void fuzz(struct arena *arena, const struct input *input)
{
    FILE *stream = fmemopen((char *)input->bytes.bytes, input->bytes.size, "r");
    struct process process = {0};
    struct code_files files = {0};

    process_parse_stat(input->text, &process);
    connections_parse(arena, input->text, strings_split(arena, "socket:[7]", " "),
                      (struct connection_query){strings_split(arena, "172.17.0.1", " "), 1000});
    if (!stream)
        return;
    maps_parse(arena, stream, &files);
    (void)fclose(stream);
    assert(files.count <= MAX_MAPPINGS);
    for (size_t i = 0; i < files.count; i++)
        assert(files.items[i].path[0] == '/' && files.items[i].identity);
}
