/* The inspector's request. The input follows the version, which a mutation would only spoil. */
#include "wire/request.h"

#include <signal.h>

#include "../fuzz.h"
#include "policy/mode.h"
#include "watch/conclusion.h"
#include "wire/version.h"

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

/* Random bytes are seldom valid, so the input is also laid over valid ones. It is read as triples
 * of a two-byte position and a new value. */
static struct span damaged(struct arena *arena, struct text valid, const struct input *input)
{
    const unsigned char *changes = (const unsigned char *)input->bytes.bytes;

    for (size_t i = 0; i + 3 <= input->bytes.size; i += 3)
        valid.data[(changes[i] * 256U + changes[i + 1]) % valid.length] = (char)changes[i + 2];
    return joined(arena, (struct span){valid.data, valid.length}, fuzz_span(""));
}

static void decode_damaged(struct arena *arena, const struct input *input)
{
    const struct strings list = strings_split(arena, "SLURMD_NODENAME=n1 warn_nodes=n[1-4]", " ");
    const struct inspector_request request = {
        .settings = *settings_load(arena, list, "line", 0), .argv = list, .env = list};
    const struct text valid = request_encode(arena, &request);

    assert(decodes(arena, (struct span){valid.data, valid.length}));
    decodes(arena, damaged(arena, valid, input));
}

/* The watcher's notes pass through memory that the user can write. */
static void conclude_damaged(struct arena *arena, const struct input *input)
{
    const struct suspicion open = {{.title = "a", .found = "b", .result = {{"c", "d", "e"}}}};
    const struct policy policy = {.settings = settings_load(arena, (struct strings){0}, "line", 0)};
    struct notes notes = {.open.arena = arena};

    suspicions_add(&notes.open, &open);

    const struct span bytes = damaged(arena, notes_encode(arena, &notes), input);
    if (notes_decode(arena, bytes.bytes, bytes.size, &notes))
        conclusion_of(arena, &(struct step){0}, &policy, notes, SIGSEGV);
}

void fuzz(struct arena *arena, const struct input *input)
{
    decodes(arena,
            joined(arena, (struct span){protocol_version, sizeof protocol_version}, input->bytes));
    decode_damaged(arena, input);
    conclude_damaged(arena, input);
}
