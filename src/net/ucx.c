#include "net/ucx.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

wn_ucx_t wn_ucx;

typedef struct {
    struct sigaction action[NSIG];
    stack_t stack;
} signals_t;

static void signals_save(signals_t *saved)
{
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, NULL, &saved->action[number]);
    }
    sigaltstack(NULL, &saved->stack);
}

static void signals_restore(const signals_t *saved)
{
    struct sigaction now;
    stack_t stack;

    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved->action[number].sa_handler) {
            sigaction(number, &saved->action[number], NULL);
        }
    }
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp != saved->stack.ss_sp) {
        sigaltstack(&saved->stack, NULL);
    }
}

static bool ucx_open(wn_cause_t *cause)
{
    static const wn_symbol_t functions[] = {
#define WN_UCX_ENTRY(name) {#name, (void **)&wn_ucx.name},
        WN_UCX_FUNCTIONS(WN_UCX_ENTRY)
#undef WN_UCX_ENTRY
    };
    signals_t signals = {0};

    signals_save(&signals);
    bool is_loaded =
        wn_library_load("libucp.so.0", "UCX (libucx0)", functions, WN_COUNT_OF(functions), cause);
    signals_restore(&signals);
    return is_loaded;
}

/* Once filled, the table is left alone, as other threads call through it. A failure is not final.
 */
wn_status_t wn_ucx_load(wn_cause_t *cause)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;

    pthread_mutex_lock(&lock);
    is_loaded = is_loaded || ucx_open(cause);

    wn_status_t status = is_loaded ? WN_OK : WN_ERR_NETWORK;
    pthread_mutex_unlock(&lock);
    return status;
}

wn_status_t wn_ucx_check(ucs_status_t status, const char *what, wn_cause_t *cause)
{
    if (status == UCS_OK) {
        return WN_OK;
    }
    return wn_fail(cause, WN_ERR_NETWORK, "%s: %s", what, wn_ucx.ucs_status_string(status));
}
