#include "agg/daemon/threads.h"

#include "agg/daemon/progress_thread.h"
#include "agg/daemon/setup_thread.h"
#include "base/thread.h"
#include "base/workers.h"

#include <string.h>

static void *setup_thread_main(void *argument)
{
    wn_daemon_thread_t *self = argument;

    pthread_setname_np(pthread_self(), "winnow-setup");
    wn_setup_thread_run(self->table, self->net_options);
    return NULL;
}

static void pin_self(const wn_cores_t *cores, unsigned index)
{
    if (index >= cores->count || cores->core[index] == WN_UNPINNED) {
        return;
    }
    if (wn_thread_pin(pthread_self(), cores->core[index]) != 0) {
        wn_warn("a thread runs unpinned, as core %d cannot be had: check WINNOW_AGGREGATOR_CORES",
                cores->core[index]);
    }
}

static void *progress_thread_main(void *argument)
{
    wn_daemon_thread_t *self = argument;

    pin_self(&self->table->options->settings.aggregator_cores, self->index);
    pthread_setname_np(pthread_self(), "winnow-progress");
    wn_progress_thread_run(self->table, self->index);
    return NULL;
}

static int threads_add(wn_daemon_threads_t *threads, void *(*run)(void *), wn_daemon_thread_t self)
{
    wn_daemon_thread_t *place = &threads->thread[threads->count];

    *place = self;

    int error = wn_thread_start(&place->thread, run, place);
    threads->count += error == 0;
    return error;
}

wn_status_t wn_daemon_threads_start(wn_daemon_threads_t *threads, wn_job_table_t *table,
                                    const wn_net_options_t *net_options, wn_cause_t *cause)
{
    threads->count = 0;

    int error = threads_add(threads, setup_thread_main,
                            (wn_daemon_thread_t){.table = table, .net_options = net_options});
    for (unsigned i = 0; i < table->options->threads && error == 0; i++) {
        error = threads_add(threads, progress_thread_main,
                            (wn_daemon_thread_t){.table = table, .index = i});
    }
    if (error != 0) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "cannot start a thread: %s", strerror(error));
    }
    return WN_OK;
}

void wn_daemon_threads_join(wn_daemon_threads_t *threads)
{
    while (threads->count > 0) {
        pthread_join(threads->thread[--threads->count].thread, NULL);
    }
}
