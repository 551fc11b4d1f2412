/* The inspector's request. The input follows the version, which a mutation would only spoil. */
#include "inspect/request.h"
#include "../fuzz.h"
#include "inspect/version.h"
#include "policy/mode.h"

static bool decodes(struct arena *arena, struct span bytes)
{
    struct inspector_request request;

    if (!request_decode(arena, bytes.bytes, bytes.size, &request))
        return false;

    /* A request has one encoding, and all that it holds can be used. */
    const struct text again = request_encode(arena, &request);
    assert(again.length == bytes.size && memcmp(again.data, bytes.bytes, bytes.size) == 0);

    const struct step_identity step = step_identity_complete(request.step, request.env);
    policy_select(arena, &request.settings, &(struct job_options){0}, &step, request.argv);
    return true;
}

/* In an allocation of exactly its size, so that a read past the end is seen. */
static struct span joined(struct arena *arena, struct span first, struct span second)
{
    char *bytes = arena_alloc(arena, first.size + second.size);

    memcpy(bytes, first.bytes, first.size);
    memcpy(bytes + first.size, second.bytes, second.size);
    return (struct span){bytes, first.size + second.size};
}

/* Random bytes are seldom a request, so the input is also laid over a valid one. It is read as
 * triples of a two-byte position and a new value. */
static void decode_damaged(struct arena *arena, const struct input *input)
{
    const struct strings list = strings_split(arena, "SLURMD_NODENAME=n1 warn_nodes=n[1-4]", " ");
    const struct inspector_request request = {
        .settings = *settings_load(arena, list, "line", 0), .argv = list, .env = list};
    const struct text valid = request_encode(arena, &request);
    const unsigned char *changes = (const unsigned char *)input->bytes.bytes;

    assert(decodes(arena, (struct span){valid.data, valid.length}));
    for (size_t i = 0; i + 3 <= input->bytes.size; i += 3)
        valid.data[(changes[i] * 256U + changes[i + 1]) % valid.length] = (char)changes[i + 2];
    decodes(arena, joined(arena, (struct span){valid.data, valid.length}, fuzz_span("")));
}

void fuzz(struct arena *arena, const struct input *input)
{
    decodes(arena,
            joined(arena, (struct span){protocol_version, sizeof protocol_version}, input->bytes));
    decode_damaged(arena, input);
}
