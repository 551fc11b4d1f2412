/* PyTorch's launcher, torchrun, under any of its names. Several launchers meet at a *store*, which
 * one of them hosts at the *endpoint*, and only then does each start its workers. */
#ifndef HPCCHECK_TORCH_H
#define HPCCHECK_TORCH_H

#include "base/text.h"

enum {
    TORCH_C10D_PORT = 29400
};

/* The settings that bear on that rendezvous. */
enum torch_setting {
    TORCH_NNODES,
    TORCH_BACKEND,
    TORCH_ENDPOINT,
    TORCH_ID,
    TORCH_CONF,
    TORCH_STANDALONE,
    TORCH_RANK,
    TORCH_ADDRESS,
    TORCH_PORT,
    TORCH_RESTARTS,
    TORCH_SETTINGS,
};

enum torch_source {
    TORCH_DEFAULT,
    /* accelerate's configuration, of which each node may have its own. */
    TORCH_FILE,
    TORCH_VARIABLE,
    TORCH_OPTION,
};

struct torch_value {
    const char *text;
    enum torch_source source;
    /* What gave it, for a message: "--nnodes 2" or "PET_NNODES=2". NULL for a default. */
    const char *given;
    /* The option that would set it; NULL if this launcher has none. */
    const char *option;
    /* The variable that would; likewise. */
    const char *variable;
};

struct torch {
    /* "torchrun" or "accelerate launch". NULL if the program is neither, if its options are not all
     * understood, or if the rendezvous is of another kind, such as etcd. */
    const char *launcher;
    /* The word of the command that its options follow. */
    const char *last_word;
    struct torch_value values[TORCH_SETTINGS];

    /* How many launchers make a group. */
    uint32_t fewest;
    uint32_t most;
    /* Each launcher is told its rank, and rank 0 hosts the store. Otherwise the backend is c10d. */
    bool is_static;
    uint32_t rank;
    bool is_standalone;
    /* The group may change while it runs, so a launcher may wait as a spare. */
    bool is_elastic;
    /* --rdzv-conf says who hosts the store. */
    bool has_chosen_host;
    /* The endpoint, and the setting that gives its host. Port 0 stands for any free one. */
    const char *host;
    uint16_t port;
    enum torch_setting host_setting;
    bool is_loopback;
};

#endif
