#include "runtime/torch_options.h"

#include <errno.h>
#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "base/quote.h"

/* Long options are listed with "_", and may be typed with "-" in its place. */
struct grammar {
    const char *flags;
    const char *with_value;
    /* An option may be cut short, as long as no other starts so. */
    bool takes_prefixes;
};

/* Of torch/distributed/run.py and launch.py, up to 2.14. */
static const struct grammar torchrun_grammar = {
    "-m --standalone --module --no_python --run_path --virtual_local_rank --use_env",
    "-r -t --nnodes --nproc_per_node --rdzv_backend --rdzv_endpoint --rdzv_id --rdzv_conf "
    "--max_restarts --monitor_interval --start_method --event_log_handler --role --log_dir "
    "--redirects --tee --local_ranks_filter --duplicate_stdout_filters --duplicate_stderr_filters "
    "--node_rank --master_addr --master_port --local_addr --logs_specs --numa_binding "
    "--signals_to_handle --log_line_prefix_template --shutdown_timeout",
    true,
};

/* Of accelerate/commands/launch.py 1.13, less those of the modes that do not call torchrun. A name
 * that ends in "*" stands for all that start so. */
static const struct grammar accelerate_grammar = {
    "-m -q --quiet --multi_gpu --use_fsdp --use_megatron_lm --use_parallelism_config "
    "--same_network --module --no_python --debug --enable_cpu_affinity --dynamo_use_fullgraph "
    "--dynamo_use_dynamic --dynamo_use_regional_compilation --fp8_use_autocast_during_eval",
    "-t --config_file --mixed_precision --num_processes --num_machines --machine_rank "
    "--main_process_ip --main_process_port --rdzv_backend --rdzv_conf --max_restarts "
    "--monitor_interval --num_cpu_threads_per_process --dynamo_backend --dynamo_mode --gpu_ids "
    "--tee --log_dir --role --gradient_accumulation_steps --gradient_clipping --fsdp_* "
    "--megatron_lm_* --fp8_* --parallelism_config_*",
    false,
};

static const struct {
    const char *option;
    const char *variable;
    const char *otherwise;
    const char *accelerate_option;
} settings[TORCH_SETTINGS] = {
    [TORCH_NNODES] = {"--nnodes", "PET_NNODES", "1:1", "--num_machines"},
    [TORCH_BACKEND] = {"--rdzv_backend", "PET_RDZV_BACKEND", "static", "--rdzv_backend"},
    [TORCH_ENDPOINT] = {"--rdzv_endpoint", "PET_RDZV_ENDPOINT", ""},
    [TORCH_ID] = {"--rdzv_id", "PET_RDZV_ID", "none"},
    [TORCH_CONF] = {"--rdzv_conf", "PET_RDZV_CONF", "", "--rdzv_conf"},
    [TORCH_STANDALONE] = {"--standalone", "PET_STANDALONE", "0"},
    [TORCH_RANK] = {"--node_rank", "PET_NODE_RANK", "0", "--machine_rank"},
    [TORCH_ADDRESS] = {"--master_addr", "PET_MASTER_ADDR", "127.0.0.1", "--main_process_ip"},
    [TORCH_PORT] = {"--master_port", "PET_MASTER_PORT", "29500", "--main_process_port"},
    [TORCH_RESTARTS] = {"--max_restarts", "PET_MAX_RESTARTS", "0", "--max_restarts"},
};

/* An option of a command line. A flag's value is "1". */
struct typed_option {
    const char *name;
    const char *value;
    const char *words;
    const struct typed_option *earlier;
};

static const char *with_underscores(struct arena *arena, const char *word, size_t length)
{
    char *name = text_slice(arena, word, length);

    for (size_t i = strlen("--"); i < length; i++)
        if (name[i] == '-')
            name[i] = '_';
    return name;
}

/* The option's name in full, or NULL. `names` are all that the grammar has. */
static const char *complete(const struct grammar *grammar, struct strings names, const char *typed)
{
    const char *found = NULL;
    size_t matches = 0;

    if (strings_has(names, typed))
        return typed;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (text_ends(name, "*") && strncmp(name, typed, strlen(name) - 1) == 0)
            return typed;
        if (grammar->takes_prefixes && text_starts(name, typed)) {
            found = name;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

/* Reads the option at words[*at], and moves to its last word. */
static bool take_option(struct arena *arena, const struct grammar *grammar, struct strings names,
                        struct strings words, size_t *at, struct typed_option *option)
{
    const char *word = words.items[*at];
    const size_t length = word[1] == '-' ? strcspn(word, "=") : strnlen(word, strlen("-r"));
    const char *attached = word[length] ? word + length + (word[length] == '=') : NULL;

    option->name = complete(grammar, names, with_underscores(arena, word, length));
    option->words = quote_word(arena, word);
    if (!option->name)
        return false;
    if (text_among(option->name, grammar->flags)) {
        option->value = "1";
        return !attached;
    }
    option->value = attached;
    if (attached)
        return true;
    if (++*at == words.count || words.items[*at][0] == '-')
        return false;
    option->value = words.items[*at];
    option->words = text_format(arena, "%s %s", option->words, quote_word(arena, option->value));
    return true;
}

/* The first word that is no option is the script, and the rest are its own. */
static bool parse(struct arena *arena, const struct grammar *grammar, struct strings words,
                  const struct typed_option **last)
{
    const struct strings names =
        strings_split(arena, text_format(arena, "%s %s", grammar->flags, grammar->with_value), " ");

    for (size_t at = 0; at < words.count; at++) {
        if (words.items[at][0] != '-')
            return true;
        if (text_is(words.items[at], "--"))
            return at + 1 < words.count;

        struct typed_option *option = arena_alloc(arena, sizeof *option);
        if (!take_option(arena, grammar, names, words, &at, option))
            return false;
        option->earlier = *last;
        *last = option;
    }
    return false;
}

static const struct typed_option *find(const struct typed_option *option, const char *name)
{
    while (option && !text_is(name, option->name))
        option = option->earlier;
    return option;
}

static void prefer_option(const struct typed_option *options, struct torch_value *value)
{
    const struct typed_option *typed = find(options, value->option);

    if (typed)
        *value = (struct torch_value){typed->value, TORCH_OPTION, typed->words, value->option,
                                      value->variable};
}

bool torchrun_options(struct arena *arena, struct strings words, struct strings env,
                      struct torch_value *values)
{
    const struct typed_option *options = NULL;

    if (!parse(arena, &torchrun_grammar, words, &options))
        return false;
    for (size_t i = 0; i < TORCH_SETTINGS; i++) {
        const char *text = env_get(env, settings[i].variable);
        values[i] = (struct torch_value){settings[i].otherwise, .option = settings[i].option,
                                         .variable = settings[i].variable};
        if (text) {
            values[i].text = text;
            values[i].source = TORCH_VARIABLE;
            values[i].given =
                text_format(arena, "%s=%s", settings[i].variable, quote_word(arena, text));
        }
        prefer_option(options, &values[i]);
    }
    return true;
}

static const char *default_config_path(struct arena *arena, struct strings env)
{
    const char *home = env_get(env, "HF_HOME");
    const char *cache = env_get(env, "XDG_CACHE_HOME");

    if (!home && !cache && env_value(env, "HOME"))
        cache = path_from(arena, env_value(env, "HOME"), ".cache");
    if (!home && cache)
        home = path_from(arena, cache, "huggingface");
    return text_starts(home, "/") ? path_from(arena, home, "accelerate/default_config.yaml") : NULL;
}

/* The top-level "key: value" lines, as KEY=VALUE. False for any YAML that is less plain than what
 * `accelerate config` writes. */
static bool parse_config(struct arena *arena, const char *text, struct strings *config)
{
    const struct strings lines = strings_split(arena, text, "\r\n");

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (strchr(" #-", line[0]))
            continue;
        if (length == 0 || line[length] != ':')
            return false;

        const char *key = text_slice(arena, line, length);
        const struct strings words = strings_split(arena, line + length + 1, " \t'\"");
        if (env_get(*config, key) || (words.count > 0 && strchr("*&!|>", words.items[0][0])))
            return false;
        if (words.count > 0 && words.items[0][0] != '#' && !text_among(words.items[0], "null ~"))
            strings_add(arena, config, text_format(arena, "%s=%s", key, words.items[0]));
    }
    return text_is(env_get(*config, "compute_environment"), "LOCAL_MACHINE");
}

static bool calls_torchrun(const struct typed_option *options, struct strings config)
{
    return find(options, "--multi_gpu") || find(options, "--use_fsdp") ||
           find(options, "--use_megatron_lm") ||
           text_among(env_get(config, "distributed_type"), "MULTI_GPU FSDP MEGATRON_LM");
}

bool accelerate_options(struct arena *arena, struct strings words, struct strings env,
                        const char *directory, struct torch_value *values)
{
    const struct typed_option *options = NULL;
    struct strings config = {0};

    /* It overrides only some of torchrun's variables. */
    if (!parse(arena, &accelerate_grammar, words, &options) ||
        env_names_starting(arena, env, "PET_").count > 0)
        return false;

    const struct typed_option *named = find(options, "--config_file");
    const char *path =
        named ? path_from(arena, directory, named->value) : default_config_path(arena, env);
    struct file file;
    if (!path || (file_read(arena, path, MAX_PARAMETER_FILE_BYTES, &file)
                      ? !parse_config(arena, file.bytes, &config)
                      : named || errno != ENOENT))
        return false;
    for (size_t i = 0; i < TORCH_SETTINGS; i++) {
        const char *option = settings[i].accelerate_option;
        const char *text = option ? env_get(config, option + strlen("--")) : NULL;
        values[i] = (struct torch_value){settings[i].otherwise, .option = option};
        if (text)
            values[i] = (struct torch_value){
                text, TORCH_FILE,
                text_format(arena, "%s: %s in %s", option + strlen("--"), text, path), option};
        prefer_option(options, &values[i]);
    }

    struct torch_value *backend = &values[TORCH_BACKEND];
    const bool is_static = text_is(backend->text, "static");
    /* Its own default for the backend hides the file's, which a later release may mend. */
    if (!calls_torchrun(options, config) || (!is_static && backend->source == TORCH_FILE) ||
        number_or(values[TORCH_NNODES].text, 0) < 2 ||
        values[TORCH_ADDRESS].source == TORCH_DEFAULT)
        return false;
    /* With this it gives no endpoint, so only the static backend can work. */
    if (find(options, "--same_network")) {
        backend->option = NULL;
        return is_static;
    }
    if (!is_static)
        values[TORCH_ENDPOINT].text =
            text_format(arena, "%s:%s", values[TORCH_ADDRESS].text, values[TORCH_PORT].text);
    return true;
}
