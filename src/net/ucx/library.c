#include "net/ucx/library.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The wheel's copy of UCX has a prefix on the names of its libraries and symbols, so that it and
 * another UCX in the process never call each other. It must not load that one's modules either. */
#ifdef UCX_NAME_PREFIX
#define OWN_MODULES_ONLY "UCX_MODULE_DIR=/nonexistent",
#else
#define UCX_NAME_PREFIX ""
#define OWN_MODULES_ONLY
#endif

wn_ucx_t wn_ucx;

/* UCX's constructors patch munmap() and its relatives without calling an earlier patch, so the
 * MPI's registration cache would no longer hear of freed memory. They also take over signals. These
 * variables are the only way to stop them. Without its memory events, UCX caches no registration.
 */
static char *const load_settings[] = {
    OWN_MODULES_ONLY "UCX_MEM_EVENTS=no", "UCX_HANDLE_ERRORS=none", "UCX_DEBUG_SIGNO=0",
    "UCX_LOG_FILE=stderr", /* last, as it gives way to the user's; the default is standard output */
};

static bool ucx_open_library(wn_cause_t *cause)
{
    static const wn_symbol_t functions[] = {
#define WN_UCX_ENTRY(name) {UCX_NAME_PREFIX #name, (void **)&wn_ucx.name},
        WN_UCX_FUNCTIONS(WN_UCX_ENTRY)
#undef WN_UCX_ENTRY
    };

    return wn_library_load("lib" UCX_NAME_PREFIX "ucp.so.0", "UCX (libucx0)", functions,
                           WN_COUNT_OF(functions), cause);
}

/* A UCX that the MPI has already loaded runs no constructor again, and so keeps its settings. */
static bool ucx_open(wn_cause_t *cause)
{
    size_t count = WN_COUNT_OF(load_settings) - (getenv("UCX_LOG_FILE") != NULL);
    wn_overlay_t overlay;

    if (wn_overlay_push(&overlay, load_settings, count) != WN_OK) {
        return wn_fail(cause, false, "out of memory");
    }

    bool is_loaded = ucx_open_library(cause);
    wn_overlay_pop(&overlay);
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

wn_status_t wn_ucx_push_variables(wn_overlay_t *overlay, wn_cause_t *cause)
{
    enum { VARIABLES_MAX = 256 };
    char *variables[VARIABLES_MAX];
    size_t count = 0;

    for (char **entry = environ; entry != NULL && *entry != NULL && count < VARIABLES_MAX;
         entry++) {
        if (strncmp(*entry, "WINNOW_UCX_", strlen("WINNOW_UCX_")) == 0) {
            variables[count++] = *entry + strlen("WINNOW_");
        }
    }
    return wn_explain(cause, wn_overlay_push(overlay, variables, count), "opening UCX");
}

wn_status_t wn_ucx_check(ucs_status_t status, const char *what, wn_cause_t *cause)
{
    if (status == UCS_OK) {
        return WN_OK;
    }
    return wn_fail(cause, WN_ERR_NETWORK, "%s: %s", what, wn_ucx.ucs_status_string(status));
}
