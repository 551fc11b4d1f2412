/* A machine's attributes: "|" separates the values of the files below, then the job's variables. */
#include "../fuzz.h"
#include "command/command.h"
#include "node/node.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/gasnet.h"

#define ADAPTER "/sys/class/infiniband/hfi1_0/"

static const char *const files[] = {
    ADAPTER "device/uevent",
    ADAPTER "ports/1/state",
    ADAPTER "ports/1/link_layer",
    ADAPTER "ports/1/lid",
    ADAPTER "nctxts",
    ADAPTER "nfreectxts",
    "/sys/module/mlx4_core/parameters/log_num_mtt",
    "/sys/module/mlx4_core/parameters/log_mtts_per_seg",
    "/sys/module/ib_mthca/parameters/num_mtt",
    "/sys/module/ib_mthca/parameters/log_mtts_per_seg",
    "/sys/class/net/ib0/operstate",
    "/proc/meminfo",
    "/" NODE_RECORD,
};

void fuzz(struct arena *arena, const struct input *input)
{
    const struct strings values = strings_fields(arena, input->text, "|");
    struct program *program = program_new(arena);

    *program->command =
        (struct command){.name = "app", .env = strings_from(values, COUNT_OF(files))};
    *program->mpi = (struct mpi){&mpich_runtime, "MPICH", .initialised = true, .links_ofi = true};
    *program->libraries = (struct libraries){.psm2_user = "app", .nccl = true};
    program->gasnet->conduit = "IBV";
    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_put(files[i], fuzz_span(i < values.count ? values.items[i] : ""));

    struct node *node = node_new(arena, "/.");
    node_read_adapters(arena, node, false);
    node_read_shm(node);
    node_read_ram(arena, node);
    node_read_network(arena, node);
    assert(node->adapter_count == 1 && node->shm.used <= node->shm.size);
    fuzz_checks(arena, program, node);
}
