#include "runtime/marks.h"

#include <string.h>

#include "base/bounds.h"

/* Every spelling is at least GRAM + STRIDE - 1 bytes long. */
static const struct spelling {
    enum mark mark;
    const char *string;
} spellings[] = {
    /* Any file that holds this table holds every mark. */
    {MARK_OURSELVES, "hpccheck's own table of marks"},
    /* In error messages: an MPI library has it, its launchers and tools do not. */
    {MARK_MPI_CORE, "MPI_COMM_WORLD"},
    {MARK_OPEN_MPI, "ompi_mpi_init"},
    /* MPI_Get_library_version()'s text; and the prefix of every control variable. */
    {MARK_MPICH, "MPICH Version"},
    {MARK_MPICH, "MPIR_CVAR_"},
    {MARK_MVAPICH2, "MVAPICH2 Version"},
    {MARK_MVAPICH, "MVAPICH Version"},
    {MARK_INTEL, "I_MPI_PMI_LIBRARY"},
    {MARK_CRAY, "CRAY MPICH"},
    /* A client that talks to the launcher over an inherited socket. */
    {MARK_BUILT_IN_PMI, "PMI_FD"},
    /* MPICH 4.3.2 and 5, when PMIx's variables are set. */
    {MARK_REJECTS_PMIX, "launcher not compatible"},
    /* The PMIx library itself, or one of Slurm's clients, linked in. */
    {MARK_HOLDS_PMIX, "PMIX_SERVER_URI"},
    {MARK_HOLDS_SLURM_PMI, "pmix_s1.c"},
    {MARK_HOLDS_SLURM_PMI, "pmix_s2.c"},
    /* Intel MPI looks it up in the library that it is told to load. */
    {MARK_LOADS_PMIX, "PMIx_Init"},
    {MARK_READS_PMI_VERSION, "MPIR_CVAR_PMI_VERSION"},
    {MARK_READS_PARAM_PMI_VERSION, "MPIR_PARAM_PMI_VERSION"},
    {MARK_READS_MVP_PMI_VERSION, "MVP_PMI_VERSION"},
    {MARK_READS_MV2_AFFINITY, "MV2_ENABLE_AFFINITY"},
    {MARK_READS_MVP_AFFINITY, "MVP_ENABLE_AFFINITY"},
    /* MVAPICH2's verbs channel, which may load libibverbs by hand. */
    {MARK_MV2_VERBS, "MV2_IBA_HCA"},
    /* The device string; its first network module is the default. */
    {MARK_NETMOD_UCX, "ch4:ucx"},
    {MARK_NETMOD_OFI, "ch4:ofi"},
    {MARK_INTEL_VERSION, "Intel(R) MPI Library 20"},
    {MARK_INTEL_VERSION, "Intel(R) MPI Library 5."},
    {MARK_INTEL_VERSION, "Intel(R) MPI Library 4."},
    /* Intel MPI 2021 has the first and none of the next three. */
    {MARK_INTEL_OFI, "I_MPI_OFI_LIBRARY_INTERNAL"},
    {MARK_DAPL, "libdat"},
    {MARK_DAPL, "DAPL startup"},
    {MARK_DAPL, "dapl fabric"},
    /* hydra_pmi_proxy of MPICH 5, whose ranks abort on PMIx's variables. Those of 4.3.2 do not. */
    {MARK_HYDRA_PMIX, "error PMIP_barrier_find"},
    /* libopen-pal's sysconfdir, where a distribution has moved it out of the prefix. */
    {MARK_SYSTEM_PARAMETERS, "/etc/openmpi"},
    /* GASNet's ident strings, in .data. */
    {MARK_GASNET_CONDUIT, "$GASNetConduitName: "},
    {MARK_GASNET_MPI_SPAWNER, "$GASNetMPISpawner: 1 $"},
    {MARK_GASNET_PMI_SPAWNER, "$GASNetPMISpawner: 1 $"},
    {MARK_GASNET_SSH_SPAWNER, "$GASNetSSHSpawner: 1 $"},
    {MARK_GASNET_UDP_SPAWN_COMMAND, "$GASNetCSpawnCommand: "},
    {MARK_GASNET_OFI_PROVIDERS, "$GASNetOfiProvidersSupported: "},
    /* Among the arguments of its configure script, which it keeps in another ident string. */
    {MARK_GASNET_SMP_DEFAULTS_TO_SPAWNER, "smp-spawner=mpi"},
    {MARK_GASNET_SMP_DEFAULTS_TO_SPAWNER, "smp-spawner=pmi"},
    {MARK_GASNET_SMP_DEFAULTS_TO_SPAWNER, "smp-spawner=ssh"},
    /* Among its constants. No ident string gives the release. */
    {MARK_GASNET_READS_CONDUIT_VARIABLE, "GASNET_IBV_SPAWNER"},
    {MARK_GASNET_READS_CONDUIT_VARIABLE, "GASNET_OFI_SPAWNER"},
    {MARK_GASNET_READS_CONDUIT_VARIABLE, "GASNET_SMP_SPAWNER"},
    {MARK_GASNET_READS_CONDUIT_VARIABLE, "GASNET_UCX_SPAWNER"},
};

/* memmem() for each spelling would read megabytes dozens of times. Instead, look at GRAM bytes
 * every STRIDE bytes: any occurrence covers one such place with one of its last STRIDE grams.
 * The last, because spellings share their beginnings with many other strings. */
enum {
    GRAM = 4,
    STRIDE = 3,
    SLOT_BITS = 11,
    MAX_WORD_BYTES = 64,
};

struct gram {
    uint32_t value;
    uint8_t spelling;
    uint8_t offset;
    /* The next gram in the same slot, counted from one. */
    uint8_t next;
};

struct sieve {
    uint8_t slots[1 << SLOT_BITS];
    /* Eight times finer than the slots, so that most places cost one test. */
    uint8_t filter[8 << SLOT_BITS];
    struct gram grams[COUNT_OF(spellings) * STRIDE];
};

_Static_assert(COUNT_OF(spellings) * STRIDE < UINT8_MAX, "grams are numbered in a byte");

static uint32_t gram_at(const char *at)
{
    uint32_t value = 0;

    memcpy(&value, at, GRAM);
    return value;
}

static uint32_t filter_index(uint32_t gram)
{
    return gram * 2654435761U >> (32 - SLOT_BITS - 3);
}

static void build_sieve(struct sieve *sieve)
{
    uint8_t count = 0;

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (size_t back = 0; back < STRIDE; back++) {
            const size_t offset = strlen(spellings[i].string) - GRAM - back;
            const uint32_t value = gram_at(spellings[i].string + offset);
            uint8_t *slot = &sieve->slots[filter_index(value) / 8];
            sieve->grams[count++] = (struct gram){value, (uint8_t)i, (uint8_t)offset, *slot};
            *slot = count;
            sieve->filter[filter_index(value)] = 1;
        }
    }
}

static void confirm(const struct sieve *sieve, struct span bytes, size_t at, struct marks *marks)
{
    const uint32_t value = gram_at(bytes.bytes + at);

    for (uint8_t i = sieve->slots[filter_index(value) / 8]; i > 0; i = sieve->grams[i - 1].next) {
        const struct gram *gram = &sieve->grams[i - 1];
        const struct spelling *spelling = &spellings[gram->spelling];
        if (gram->value != value || at < gram->offset || marks_have(marks, spelling->mark))
            continue;
        const struct span rest = {bytes.bytes + at - gram->offset, bytes.size - at + gram->offset};
        const size_t length = strlen(spelling->string);
        if (length <= rest.size && memcmp(rest.bytes, spelling->string, length) == 0)
            marks->found[spelling->mark] = rest;
    }
}

void marks_scan(struct span bytes, struct marks *marks)
{
    struct sieve sieve;

    if (bytes.size < GRAM || bytes.size > MAX_SECTION_BYTES)
        return;
    memset(&sieve, 0, sizeof sieve);
    build_sieve(&sieve);
    for (size_t at = 0; at <= bytes.size - GRAM; at += STRIDE)
        if (__builtin_expect(sieve.filter[filter_index(gram_at(bytes.bytes + at))], 0))
            confirm(&sieve, bytes, at, marks);
    if (marks_have(marks, MARK_OURSELVES))
        *marks = (struct marks){.found[MARK_OURSELVES] = marks->found[MARK_OURSELVES]};
}

struct marks marks_of(const struct object *object)
{
    struct marks marks = {0};

    marks_scan(object_section(object, ".rodata"), &marks);
    return marks;
}

const char *marks_word(struct arena *arena, const struct marks *marks, enum mark mark, size_t skip)
{
    const struct span rest = marks->found[mark];
    size_t end = skip;

    while (end < rest.size && end - skip < MAX_WORD_BYTES && rest.bytes[end] > ' ')
        end++;
    return end > skip ? text_slice(arena, rest.bytes + skip, end - skip) : NULL;
}
