#include "base/settings.h"

#include "base/log.h"
#include "base/workers.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

#define PREFIX "WINNOW_"

typedef struct setting setting_t;

struct setting {
    const char *name;
    const char *preset;
    const char *syntax; /* for a choice, also the list that is parsed */
    bool (*parse)(const setting_t *setting, const char *text, void *field);
    size_t offset;
    size_t size;
    const char *help;
    bool must_agree; /* across ranks; only the field's first 8 bytes are compared */
};

static bool parse_flag(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    return wn_parse_flag(text, field);
}

static bool parse_choice(const setting_t *setting, const char *text, void *field)
{
    return wn_parse_choice(text, setting->syntax, field);
}

/* A choice that is kept as its word. */
static bool parse_word(const setting_t *setting, const char *text, void *field)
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

static bool parse_size(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    if (strcasecmp(text, "auto") == 0) {
        *(size_t *)field = WN_SIZE_AUTO;
        return true;
    }
    return wn_parse_size(text, field);
}

static bool parse_threads(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    return wn_parse_number(text, WN_WORKERS_MAX, field);
}

static bool parse_cores(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    if (strcasecmp(text, "auto") == 0) {
        ((wn_cores_t *)field)->count = 0;
        return true;
    }
    return wn_parse_cores(text, field);
}

static bool parse_output(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    wn_output_t *output = field;

    output->path[0] = '\0';
    if (wn_parse_flag(text, &output->enabled)) {
        return true;
    }
    output->enabled = true;
    return (size_t)snprintf(output->path, sizeof output->path, "%s", text) < sizeof output->path;
}

static bool parse_file(const setting_t *setting, const char *text, void *field)
{
    const wn_output_t *output = field;

    return parse_output(setting, text, field) && (!output->enabled || output->path[0] != '\0');
}

static bool parse_seconds(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    return wn_parse_number(text, INT_MAX, field);
}

static bool parse_timeout(const setting_t *setting, const char *text, void *field)
{
    return parse_seconds(setting, text, field) && *(unsigned *)field > 0;
}

static bool parse_amount(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    return wn_parse_size(text, field);
}

static bool parse_text(const setting_t *setting, const char *text, void *field)
{
    return (size_t)snprintf(field, setting->size, "%s", text) < setting->size;
}

static bool parse_endpoints(WN_UNUSED const setting_t *setting, const char *text, void *field)
{
    return *text == '\0' || wn_parse_endpoints(text, field);
}

#define FIELD(name) offsetof(wn_settings_t, name), sizeof((wn_settings_t *)0)->name

static const setting_t table[] = {
    {PREFIX "DISABLE", "0", "0|1", parse_flag, FIELD(disable), "Pass every call to the real MPI.",
     true},
    {PREFIX "MODE", "offload", "offload|observe", parse_choice, FIELD(mode),
     "observe leaves every call to the real MPI, and reports what Winnow would have sent.", true},
    {PREFIX "MIN_BYTES", "auto", "auto|BYTES[K|M|G]", parse_size, FIELD(min_bytes),
     "Pass smaller sums to the real MPI. 0 offloads every eligible call.", true},
    {PREFIX "FALLBACK", "warn", "warn|silent|error", parse_choice, FIELD(fallback),
     "When an eligible call cannot be offloaded: pass it on with or without a warning, or fail it.",
     true},
    {PREFIX "HOROVOD_FP16", "1", "0|1", parse_flag, FIELD(horovod_fp16),
     "Offload Horovod's fp16 sum, which is a user op.", true},
    {PREFIX "CUDA_IPC", "1", "0|1", parse_flag, FIELD(cuda_ipc),
     "Let the ranks of a host add their GPU buffers through CUDA IPC.", false},
    {PREFIX "GPUDIRECT", "auto", "auto|0|1", parse_choice, FIELD(gpudirect),
     "Hand large pieces to UCX in GPU memory, if it supports CUDA. auto: only on RDMA links.",
     false},
    {PREFIX "INIT_TIMEOUT", "30", "SECONDS", parse_seconds, FIELD(init_timeout),
     "How long MPI_Init waits to hear that every rank has Winnow, before it aborts the job. 0, on "
     "all ranks, skips the check.",
     false},
    {PREFIX "KERNELS", "auto", "auto|avx512|avx2|neon|portable", parse_word, FIELD(kernels),
     "The instruction set to scan and add with. All give the same bits.", false},
    {PREFIX "THREADS", "0", "0..64", parse_threads, FIELD(threads),
     "Workers that each rank adds to help it scan large buffers.", false},
    {PREFIX "CORES", "auto", "auto|CORE[-CORE],...", parse_cores, FIELD(cores),
     "Cores for the workers, dealt to a host's ranks in order; -1 leaves one unpinned. Given "
     "alone, it asks for a worker on each.",
     false},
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
    {PREFIX "JOB_NAME", "", "TEXT (at most 63 bytes)", parse_text, FIELD(job_name),
     "What aggregators call the job; by default, the program's name.", false},
    {PREFIX "JOB_WORK", "0", "BYTES[K|M|G]", parse_amount, FIELD(job_work),
     "How much the job will sum in all, as a hint to the srtf policy; 0 if not known.", false},
    {PREFIX "REPORT", "0", "0|1|FILE", parse_output, FIELD(report),
     "At the end, rank 0 prints a summary (1), or writes it to FILE as JSON.", false},
    {PREFIX "TRACE", "0", "0|FILE", parse_file, FIELD(trace),
     "Rank 0 writes a timeline for Perfetto. With %r in the name, every rank writes its own.",
     false},
    {PREFIX "LOG", "warn", "error|warn|info|debug", parse_choice, FIELD(log),
     "How much to say on standard error.", false},
    {PREFIX "HELP", "0", "0|1", parse_flag, FIELD(help), "Rank 0 lists the settings.", false},
};

static const setting_t *const table_end = table + WN_COUNT_OF(table);

/* The value in @entry ("NAME=value") if it names @setting, or else NULL. */
static const char *setting_value(const setting_t *setting, const char *entry)
{
    size_t length = strlen(setting->name);

    return strncmp(entry, setting->name, length) == 0 && entry[length] == '=' ? entry + length + 1
                                                                              : NULL;
}

static const char *setting_text(const setting_t *setting, char *const *environment)
{
    for (; *environment != NULL; environment++) {
        const char *value = setting_value(setting, *environment);

        if (value != NULL && *value != '\0') {
            return value;
        }
    }
    return setting->preset;
}

wn_status_t wn_settings_read(wn_settings_t *settings, char *const *environment)
{
    wn_status_t status = WN_OK;

    memset(settings, 0, sizeof *settings);
    for (const setting_t *setting = table; setting < table_end; setting++) {
        const char *text = setting_text(setting, environment);
        void *field = (char *)settings + setting->offset;

        if (!setting->parse(setting, text, field)) {
            wn_error("%s=%.200s is not valid: expected %s", setting->name, text, setting->syntax);
            setting->parse(setting, setting->preset, field);
            status = WN_ERR_INVALID;
        }
    }
    return status;
}

static bool is_known(const char *entry)
{
    if (strncmp(entry, PREFIX "UCX_", strlen(PREFIX "UCX_")) == 0) {
        return true; /* UCX reads these itself */
    }
    for (const setting_t *setting = table; setting < table_end; setting++) {
        if (setting_value(setting, entry) != NULL) {
            return true;
        }
    }
    return false;
}

static void warn_unknown(const char *name, size_t length)
{
    const setting_t *nearest = NULL;
    size_t least = 4; /* anything further off is no slip of the finger */

    for (const setting_t *setting = table; setting < table_end; setting++) {
        size_t distance = wn_edit_distance(name, length, setting->name);

        if (distance < least) {
            least = distance;
            nearest = setting;
        }
    }
    if (nearest != NULL) {
        wn_warn("%.*s is not a setting: did you mean %s?", (int)length, name, nearest->name);
    } else {
        wn_warn("%.*s is not a setting: " PREFIX "HELP=1 lists them", (int)length, name);
    }
}

unsigned wn_settings_warn_unknown(char *const *environment)
{
    unsigned unknown = 0;

    for (; *environment != NULL; environment++) {
        if (strncasecmp(*environment, PREFIX, strlen(PREFIX)) == 0 && !is_known(*environment)) {
            warn_unknown(*environment, strcspn(*environment, "="));
            unknown++;
        }
    }
    return unknown;
}

size_t wn_settings_list_agreed(const wn_settings_t *settings, wn_agreed_t *list)
{
    size_t count = 0;

    static_assert(WN_COUNT_OF(table) <= WN_SETTINGS_AGREED_MAX, "room for all");
    for (const setting_t *setting = table; setting < table_end; setting++) {
        if (setting->must_agree) {
            list[count] = (wn_agreed_t){.name = setting->name};
            memcpy(&list[count++].value, (const char *)settings + setting->offset,
                   WN_MIN(setting->size, sizeof list->value));
        }
    }
    return count;
}

void wn_settings_print_help(FILE *stream)
{
    for (const setting_t *setting = table; setting < table_end; setting++) {
        fprintf(stream, "%s=%s (default %s%s)\n    %s\n", setting->name, setting->syntax,
                setting->preset, setting->must_agree ? "; the same on all ranks" : "",
                setting->help);
    }
}

void wn_settings_print_values(FILE *stream, char *const *environment)
{
    for (const setting_t *setting = table; setting < table_end; setting++) {
        const char *text = setting_text(setting, environment);

        fprintf(stream, "%-24s %-16s %s\n", setting->name, text,
                text == setting->preset ? "default" : "environment");
    }
}
