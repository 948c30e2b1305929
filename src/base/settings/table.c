#include "base/settings/table.h"

#include "base/util.h"
#include "base/workers.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define PREFIX WN_SETTING_PREFIX

static bool parse_flag(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_flag(text, field);
}

static bool parse_choice(const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_choice(text, setting->syntax, field);
}

/* Parses a choice, and stores its name instead of its position. */
static bool parse_word(const wn_setting_t *setting, const char *text, void *field)
{
    int position;

    if (!wn_parse_choice(text, setting->syntax, &position)) {
        return false;
    }

    const char *word = setting->syntax;
    while (position-- > 0) {
        word += strcspn(word, "|") + 1;
    }
    snprintf(field, strlen(text) + 1, "%s", word);
    return true;
}

static bool parse_size(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    if (strcasecmp(text, "auto") == 0) {
        *(size_t *)field = WN_SIZE_AUTO;
        return true;
    }
    return wn_parse_size(text, field);
}

static bool parse_collectives(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    static const unsigned aliases[] = {(1U << WN_SUM_KINDS) - 1, 1U << WN_SUM_REDUCE_SCATTER};
    unsigned kinds = 0;
    char list[256];
    int position;

    if ((size_t)snprintf(list, sizeof list, "%s", text) >= sizeof list) {
        return false;
    }
    for (char *rest, *name = strtok_r(list, ", ", &rest); name != NULL;
         name = strtok_r(NULL, ", ", &rest)) {
        if (!wn_parse_choice(name, WN_SUM_NAMES "|all|reduce_scatter_block", &position)) {
            return false;
        }
        kinds |= position < WN_SUM_KINDS ? 1U << position : aliases[position - WN_SUM_KINDS];
    }
    *(unsigned *)field = kinds;
    return kinds != 0;
}

static bool parse_threads(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_number(text, WN_WORKERS_MAX, field);
}

static bool parse_cores(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    if (strcasecmp(text, "auto") == 0) {
        ((wn_cores_t *)field)->count = 0;
        return true;
    }
    return wn_parse_cores(text, field);
}

static bool parse_output(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    wn_output_t *output = field;

    output->path[0] = '\0';
    if (wn_parse_flag(text, &output->enabled)) {
        return true;
    }
    output->enabled = true;
    return (size_t)snprintf(output->path, sizeof output->path, "%s", text) < sizeof output->path;
}

static bool parse_file(const wn_setting_t *setting, const char *text, void *field)
{
    const wn_output_t *output = field;

    return parse_output(setting, text, field) && (!output->enabled || output->path[0] != '\0');
}

static bool parse_seconds(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_number(text, INT_MAX, field);
}

static bool parse_timeout(const wn_setting_t *setting, const char *text, void *field)
{
    return parse_seconds(setting, text, field) && *(unsigned *)field > 0;
}

static bool parse_amount(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_size(text, field);
}

static bool parse_window(const wn_setting_t *setting, const char *text, void *field)
{
    return parse_amount(setting, text, field) && *(size_t *)field >= 8 * WN_KIB;
}

static bool parse_text(const wn_setting_t *setting, const char *text, void *field)
{
    return (size_t)snprintf(field, setting->size, "%s", text) < setting->size;
}

static bool parse_endpoints(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return *text == '\0' || wn_parse_endpoints(text, field);
}

static bool parse_real(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return wn_parse_real(text, field);
}

static bool parse_device(const wn_setting_t *setting, const char *text, void *field)
{
    return strpbrk(text, ":,/ \t") == NULL &&
           parse_text(setting, strcasecmp(text, "auto") == 0 ? "" : text, field);
}

static bool parse_auto_range(const char *text, unsigned least, unsigned most, int *field)
{
    unsigned number;

    if (strcasecmp(text, "auto") == 0) {
        *field = WN_IB_AUTO;
        return true;
    }
    if (!wn_parse_number(text, most, &number) || number < least) {
        return false;
    }
    *field = (int)number;
    return true;
}

static bool parse_ib_port(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return parse_auto_range(text, 1, UINT8_MAX, field);
}

static bool parse_gid_index(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return parse_auto_range(text, 0, UINT8_MAX, field);
}

static bool parse_level(WN_UNUSED const wn_setting_t *setting, const char *text, void *field)
{
    return parse_auto_range(text, 0, 15, field);
}

#define FIELD(name) offsetof(wn_settings_t, name), sizeof((wn_settings_t *)0)->name

const wn_setting_t wn_setting_table[] = {
    {PREFIX "CONFIG", "", "FILE", parse_text, FIELD(config),
     "An INI file of these settings, or an omnireduce.cfg. The environment wins over it.", false},
    {PREFIX "DISABLE", "0", "0|1", parse_flag, FIELD(disable), "Pass every call to the real MPI.",
     true},
    {PREFIX "MODE", "offload", "offload|observe", parse_choice, FIELD(mode),
     "observe leaves every call to the real MPI, and reports what Winnow would gain.", true},
    {PREFIX "COLLECTIVES", "allreduce", "all, or a list of " WN_SUM_NAMES, parse_collectives,
     FIELD(collectives),
     "The sums that are offloaded, between commas. Any other goes to the real MPI untouched.",
     true},
    {PREFIX "MIN_BYTES", "auto", "auto|BYTES[K|M|G]", parse_size, FIELD(min_bytes),
     "Pass smaller sums to the real MPI. auto: a measured size for each collective, "
     "which is 0 for an allreduce on one host.",
     true},
    {PREFIX "FALLBACK", "warn", "warn|silent|error", parse_choice, FIELD(fallback),
     "When an eligible call cannot be offloaded: pass it on with or without a warning, or fail it.",
     true},
    {PREFIX "LOSSLESS", "auto", "0|auto|1", parse_choice, FIELD(lossless),
     "Code the exponents of floats between hosts. auto: while the link is the bottleneck.", false},
    {PREFIX "THRESHOLD", "0", "NUMBER (0 or more)", parse_real, FIELD(threshold),
     "LOSSY unless 0: drop each 64-byte block of floats in which no magnitude is above this.",
     true},
    {PREFIX "HOROVOD_FP16", "1", "0|1", parse_flag, FIELD(horovod_fp16),
     "Offload Horovod's fp16 sum, which is a user op.", true},
    {PREFIX "SHM", "1", "0|1", parse_flag, FIELD(shm),
     "Sum through Winnow's own shared memory, at every size, where a communicator lies on one "
     "host.",
     true},
    {PREFIX "TRANSPORT", "auto", "auto|ucx|mpi", parse_choice, FIELD(transport),
     "What carries sums between hosts. auto: UCX, unless it is missing, cannot connect or is "
     "slower than the MPI.",
     true},
    {PREFIX "STREAMS", "auto", "auto|1|2|3|4", parse_choice, FIELD(streams),
     "The tcp connections that UCX sends over to each peer. auto: 4 between two ranks if the link "
     "is long or limits each connection, and else 1.",
     false},
    {PREFIX "CUDA_IPC", "1", "0|1", parse_flag, FIELD(cuda_ipc),
     "Let the ranks of a host add their GPU buffers through CUDA IPC.", false},
    {PREFIX "GPUDIRECT", "auto", "auto|0|1", parse_choice, FIELD(gpudirect),
     "Hand large chunks to UCX in GPU memory, if it supports CUDA. auto: only on RDMA links.",
     false},
    {PREFIX "GPU_SUMS", "auto", "auto|winnow|nccl|hybrid", parse_choice, FIELD(gpu_sums),
     "Who sums CUDA tensors in PyTorch. hybrid: Winnow if they are large and sparse, and else "
     "NCCL. "
     "auto: hybrid on one host or with RDMA, and else Winnow.",
     true},
    {PREFIX "STALL_WARNING", "60", "SECONDS", parse_seconds, FIELD(stall_warning),
     "Say whom a sum waits for, once it has made no progress for so long. 0 never does.", false},
    {PREFIX "TIMEOUT", "0", "SECONDS", parse_seconds, FIELD(timeout),
     "Fail a sum that has made no progress for so long. 0 waits for ever.", false},
    {PREFIX "INIT_TIMEOUT", "30", "SECONDS", parse_seconds, FIELD(init_timeout),
     "How long MPI_Init waits to hear that every rank has Winnow, before it aborts the job. 0, on "
     "all ranks, skips the check.",
     false},
    {PREFIX "KERNELS", "auto", "auto|avx512|avx2|neon|portable", parse_word, FIELD(kernels),
     "The instruction set to scan and add with. All give the same bits.", false},
    {PREFIX "THREADS", "0", "0..64", parse_threads, FIELD(threads),
     "Workers that each rank adds to help it scan large buffers.", false},
    {PREFIX "CORES", "auto", "auto|CORE[-CORE],...", parse_cores, FIELD(cores),
     "Cores for the workers, given to a host's ranks in order; -1 leaves one unpinned. Given "
     "alone, it asks for a worker on each.",
     false},
    {PREFIX "PLAN", "", "FILE", parse_text, FIELD(plan),
     "A plan from 'winnow plan', which fits the tree to the cluster.", false},
    {PREFIX "AGGREGATORS", "", "ADDR:PORT,... (at most 16)", parse_endpoints, FIELD(aggregators),
     "The winnow-aggd daemons to share the adding with.", true},
    {PREFIX "TOKEN_FILE", "", "FILE", parse_text, FIELD(token_file),
     "Holds the secret that the aggregators ask for.", false},
    {PREFIX "AGGREGATOR_TIMEOUT", "5", "SECONDS (1 or more)", parse_timeout,
     FIELD(aggregator_timeout),
     "How long an aggregator may be silent before the ranks go on without it.", false},
    {PREFIX "AGGREGATOR_CORES", "auto", "auto|CORE[-CORE],...", parse_cores,
     FIELD(aggregator_cores), "Cores for winnow-aggd's threads, in order; -1 leaves one unpinned.",
     false},
    {PREFIX "AGGREGATOR_WINDOW", "64K", "BYTES[K|M] (8K or more)", parse_window,
     FIELD(aggregator_window),
     "What a rank keeps under way to each aggregator. Fast links need more; too much overflows a "
     "switch.",
     false},
    {PREFIX "JOB_NAME", "", "TEXT (at most 63 bytes)", parse_text, FIELD(job_name),
     "What aggregators call the job; by default, the program's name.", false},
    {PREFIX "JOB_WORK", "0", "BYTES[K|M|G]", parse_amount, FIELD(job_work),
     "How much the job will sum in all, as a hint to the srtf policy; 0 if not known.", false},
    {PREFIX "IB_DEVICE", "auto", "auto|NAME (one, without a port)", parse_device, FIELD(ib.device),
     "The RDMA device to use, such as mlx5_0. 'winnow doctor' lists them.", false},
    {PREFIX "IB_PORT", "auto", "auto|1..255", parse_ib_port, FIELD(ib.port),
     "The port of the RDMA device.", false},
    {PREFIX "IB_GID_INDEX", "auto", "auto|0..255", parse_gid_index, FIELD(ib.gid_index),
     "Which of the port's addresses (GIDs) to use.", false},
    {PREFIX "IB_SL", "auto", "auto|0..15", parse_level, FIELD(ib.service_level),
     "The service level of RDMA traffic.", false},
    {PREFIX "REPORT", "0", "0|1|FILE", parse_output, FIELD(report),
     "At the end, rank 0 prints a summary (1), or writes it to FILE as JSON.", false},
    {PREFIX "TRACE", "0", "0|FILE", parse_file, FIELD(trace),
     "Rank 0 writes a timeline for Perfetto. With %r in the name, every rank writes its own.",
     false},
    {PREFIX "LOG", "warn", "error|warn|info|debug", parse_choice, FIELD(log),
     "How much to say on standard error.", false},
    {PREFIX "HELP", "0", "0|1", parse_flag, FIELD(help), "Rank 0 lists the settings.", false},
};

const size_t wn_setting_count = WN_COUNT_OF(wn_setting_table);

static_assert(WN_COUNT_OF(wn_setting_table) <= WN_SETTINGS_MAX, "room for all");

const char *wn_setting_bare(const char *name)
{
    return strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX) : name;
}

const wn_setting_t *wn_setting_find(const char *name)
{
    for (size_t i = 0; i < wn_setting_count; i++) {
        if (strcasecmp(wn_setting_bare(name), wn_setting_bare(wn_setting_table[i].name)) == 0) {
            return &wn_setting_table[i];
        }
    }
    return NULL;
}

const wn_setting_t *wn_setting_guess(const char *name, size_t length)
{
    const char *bare = wn_setting_bare(name);
    const wn_setting_t *nearest = NULL;
    size_t least = WN_TYPO_DISTANCE_MAX + 1;

    for (size_t i = 0; i < wn_setting_count; i++) {
        size_t distance = wn_edit_distance(bare, length - (bare - name),
                                           wn_setting_bare(wn_setting_table[i].name));

        if (distance < least) {
            least = distance;
            nearest = &wn_setting_table[i];
        }
    }
    return nearest;
}

const char *wn_setting_value(const wn_setting_t *setting, const char *variable)
{
    size_t length = strlen(setting->name);

    return strncmp(variable, setting->name, length) == 0 && variable[length] == '='
               ? variable + length + 1
               : NULL;
}
