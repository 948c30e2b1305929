#include "agg/owner/report_file.h"

#include "agg/owner/forecast.h"
#include "agg/owner/report.h"
#include "base/isolate.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file is rewritten after each hundredth of the run so far, within these bounds. */
#define PAUSE_MIN (250 * WN_MILLISECOND)
#define PAUSE_MAX (10 * WN_SECOND)

/* Without a file, the forecast is printed after this long, and whenever the run has doubled. */
#define FIRST_FORECAST (60 * WN_SECOND)

static struct {
    wn_context_t *context;
    int ranks;
    uint64_t started;
    char path[PATH_MAX]; /* empty for standard error */
    pthread_t thread;
    bool has_thread;
    sem_t has_ended;
} reporter;

static wn_report_facts_t gather_facts(bool is_complete)
{
    const wn_settings_t *settings = reporter.context->params.settings;

    return (wn_report_facts_t){.ranks = reporter.ranks,
                               .threshold = settings->threshold,
                               .run_seconds = wn_seconds(wn_now() - reporter.started),
                               .is_observing = settings->mode == WN_MODE_OBSERVE,
                               .is_complete = is_complete,
                               .transport = wn_context_use(reporter.context)};
}

/* The text goes over the old one in a single write, padded to its length, so the file is whole at
 * whatever moment we are killed. A pipe or a terminal has no length. */
static bool write_json(const wn_report_facts_t *facts)
{
    char *text = wn_json_text(wn_report_to_json(facts), WN_JSON_INDENTED);
    int file = text != NULL ? open(reporter.path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    struct stat old = {0};
    char *padded = NULL;
    int size =
        file >= 0 && fstat(file, &old) == 0
            ? asprintf(&padded, "%s\n%*s", text,
                       (int)WN_MIN(WN_MAX(old.st_size - (off_t)strlen(text) - 1, 0), BUFSIZ), "")
            : -1;
    bool is_written = size >= 0 && write(file, padded, size) == size &&
                      (!S_ISREG(old.st_mode) || ftruncate(file, (off_t)strlen(text) + 1) == 0);

    free(size >= 0 ? padded : NULL);
    free(text);
    return (file < 0 || close(file) == 0) && is_written;
}

static void write_so_far(WN_UNUSED void *unused)
{
    wn_report_facts_t facts = gather_facts(false);

    if (reporter.path[0] != '\0') {
        write_json(&facts);
    } else {
        wn_forecast_print(stderr, facts.run_seconds);
    }
}

/* Returns false if the job has ended meanwhile. */
static bool pause_until_due(void)
{
    uint64_t now = wn_now();
    uint64_t run = now - reporter.started;
    uint64_t due = now + (reporter.path[0] != '\0' ? WN_MIN(WN_MAX(run / 100, PAUSE_MIN), PAUSE_MAX)
                                                   : WN_MAX(run, FIRST_FORECAST));
    struct timespec deadline = wn_timespec(due);

    return sem_clockwait(&reporter.has_ended, CLOCK_MONOTONIC, &deadline) != 0;
}

static void *keep_up_to_date(void *unused)
{
    while (pause_until_due()) {
        wn_isolate(write_so_far, NULL);
    }
    return unused;
}

/* A relative path is anchored, because the program may change directory. */
static wn_status_t prepare_file(const char *path, bool *is_regular)
{
    struct stat kind;
    wn_cause_t cause;

    if (!wn_json_load(&cause)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", path, cause.text);
        return WN_ERR_IO;
    }

    FILE *stream = fopen(path, "ae");
    if (stream == NULL) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", path, strerror(errno));
        return WN_ERR_IO;
    }
    *is_regular = fstat(fileno(stream), &kind) == 0 && S_ISREG(kind.st_mode);
    fclose(stream);
    if (path[0] == '/' || realpath(path, reporter.path) == NULL) {
        snprintf(reporter.path, sizeof reporter.path, "%s", path);
    }
    return WN_OK;
}

wn_status_t wn_report_open(wn_context_t *context, int ranks)
{
    const wn_settings_t *settings = context->params.settings;
    const char *path = settings->report.path;
    bool is_regular = false;

    reporter.context = context;
    reporter.ranks = ranks;
    reporter.started = wn_now();
    if (path[0] != '\0' && prepare_file(path, &is_regular) != WN_OK) {
        return WN_ERR_IO;
    }
    if (is_regular) {
        write_so_far(NULL);
    }
    if (is_regular || (path[0] == '\0' && settings->mode == WN_MODE_OBSERVE)) {
        sem_init(&reporter.has_ended, 0, 0);
        reporter.has_thread = wn_thread_start(&reporter.thread, keep_up_to_date, NULL) == 0;
    }
    return WN_OK;
}

void wn_report_close(void)
{
    if (reporter.has_thread) {
        sem_post(&reporter.has_ended);
        pthread_join(reporter.thread, NULL);
    }

    wn_report_facts_t facts = gather_facts(true);
    if (reporter.path[0] == '\0') {
        wn_report_print(stderr, &facts);
    } else if (!write_json(&facts)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", reporter.path, strerror(errno));
        wn_report_print(stderr, &facts);
    } else if (facts.is_observing) {
        wn_forecast_print(stderr, facts.run_seconds);
    }
}

void wn_report_acknowledge(void)
{
    const char *path = secure_getenv(WN_RECEIPT_VARIABLE);
    int file = path != NULL ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

    if (file >= 0) {
        dprintf(file, "loaded\n");
        close(file);
    }
}
