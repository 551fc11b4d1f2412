#include "runtime/nccl.h"

#include "program/files.h"
#include "program/libraries.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"

static void describe(struct arena *arena, struct program *program)
{
    (void)arena;
    program->libraries->nccl = closure_exporter(program->files->closure, "ncclCommInitRank");
}

bool nccl_uses_adapters(const struct program *program)
{
    return program->libraries->nccl && !text_is(program_variable(program, "NCCL_IB_DISABLE"), "1");
}

/* "^" inverts the list. Its items are prefixes, unless "=" asks for whole names. ":N" picks a port.
 */
bool nccl_selects(struct arena *arena, const char *list, const char *name, const char *port)
{
    const bool inverted = list[0] == '^';
    const bool exact = list[inverted] == '=';
    const struct strings items = strings_split(arena, list + inverted + exact, ",");
    bool listed = items.count == 0;

    for (size_t i = 0; i < items.count; i++) {
        const struct strings parts = strings_fields(arena, items.items[i], ":");
        listed |= (exact ? text_is(name, parts.items[0]) : text_starts(name, parts.items[0])) &&
                  (!port || parts.count < 2 || !*parts.items[1] || text_is(parts.items[1], port));
    }
    return listed != inverted;
}

static void choose_transport(struct transport_choice *choice)
{
    if (nccl_uses_adapters(choice->program))
        transport_use_unmeasured_verbs(choice, USE_MAYBE, "NCCL");
}

static const char *label(struct arena *arena, const struct program *program)
{
    (void)arena;
    return program->libraries->nccl ? "NCCL" : NULL;
}

static unsigned abilities(const struct program *program)
{
    return program->libraries->nccl ? FINDS_PEERS_WITHOUT_PMI | USES_DEV_SHM | USES_FABRIC : 0;
}

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "fabric-absent",
     {"Bootstrap : no socket interface found"},
     "NCCL_SOCKET_IFNAME matches no interface of this node that is up and has an address",
     "unset NCCL_SOCKET_IFNAME, or set it to an interface that `srun ip -brief address` shows"},
    {TEXT_CAUSE,
     "memlock-hard",
     {"Call to ibv_reg_mr_iova2 failed", "Call to ibv_create_cq failed",
      "Call to ibv_create_qp failed"},
     "NCCL could not pin memory for the adapter, most often for a low memlock limit",
     RAISE_MEMLOCK,
     "the strings of NCCL 2.32, and public reports",
     .with = "Cannot allocate memory"},
    {TEXT_CAUSE,
     "gpu-choice",
     {"Duplicate GPU detected", "Multiple Ranks are using the same GPU"},
     "two of NCCL's ranks took the same GPU",
     "start no more ranks on a node than it has GPUs, and have each take the device of its local "
     "rank",
     "NCCL's source, and the strings of NCCL 2.32"},
    /* CUDA's own words, which NCCL, PyTorch and JAX pass on. */
    {TEXT_CAUSE,
     "gpu-choice",
     {"invalid device ordinal"},
     "a rank asked for a GPU that its task cannot see",
     "start no more ranks on a node than `srun nvidia-smi -L` shows a task, and ask for GPUs with "
     "--gpus-per-node",
     "the strings of NCCL 2.32, and public reports"},
    {0},
};

const struct runtime nccl_runtime = {
    .name = "NCCL",
    .failures = failures,
    .variable_prefixes = "NCCL_",
    .describe = describe,
    .choose_transport = choose_transport,
    .label = label,
    .abilities = abilities,
};
