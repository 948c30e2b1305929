/* winnow-aggd, the dedicated aggregator. It links neither MPI nor CUDA. */
#include "agg/daemon/server.h"
#include "agg/daemon/threads.h"
#include "agg/daemon/wakeup.h"
#include "tools/aggd/options.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile sig_atomic_t must_stop;
static volatile sig_atomic_t stop_wakeup = -1;

static void on_signal(int number)
{
    int saved = errno;

    if (must_stop) {
        _exit(WN_EXIT_SIGNAL_BASE + number);
    }
    must_stop = 1;
    wn_wakeup_signal(stop_wakeup);
    errno = saved;
}

static void take_signals(int wakeup)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    stop_wakeup = wakeup;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGTERM);
    sigaddset(&action.sa_mask, SIGINT);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    signal(SIGPIPE, SIG_IGN);
}

/* Over tcp, a lane has a socket or two for each rank. */
static void raise_file_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static wn_status_t serve(const wn_daemon_options_t *options, wn_listener_t *listener,
                         const wn_token_t *token, wn_cause_t *cause)
{
    wn_net_options_t net_options = {
        .settings = &options->settings,
        .device = listener->device[0] != '\0' ? listener->device : NULL,
    };
    wn_job_table_t table;
    wn_daemon_threads_t threads;

    if (wn_job_table_init(&table, options, cause) != WN_OK) {
        return WN_ERR_IO;
    }
    take_signals(table.server_wakeup);

    wn_status_t status = wn_daemon_threads_start(&threads, &table, &net_options, cause);
    if (status == WN_OK) {
        printf("winnow-aggd: listening on %s\n", listener->name);
        fflush(stdout);
        wn_server_run(&table, listener, token, &must_stop);
    } else {
        wn_job_table_drain(&table);
    }
    wn_daemon_threads_join(&threads);
    wn_job_table_cleanup(&table);
    return status;
}

int main(int argc, char **argv)
{
    wn_daemon_options_t options;
    wn_listener_t listener;
    wn_token_t token;
    wn_cause_t cause;
    int status = wn_daemon_options_parse(&options, argc, argv);

    if (status != WN_CLI_PROCEED) {
        return status;
    }
    raise_file_limit();
    if (wn_auth_load(&cause) != WN_OK ||
        wn_token_read(options.token_file, &token, &cause) != WN_OK ||
        wn_listener_open(&listener, &options.listen, &cause) != WN_OK ||
        serve(&options, &listener, &token, &cause) != WN_OK) {
        wn_error("%s", cause.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
