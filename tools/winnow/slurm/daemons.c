#include "tools/winnow/slurm/daemons.h"

#include "agg/control/client.h"
#include "base/log.h"
#include "base/settings.h"
#include "tools/winnow/install.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_BYTES = 32 };

wn_status_t wn_daemons_init(wn_daemons_t *daemons, unsigned count, const char *token_directory)
{
    *daemons = (wn_daemons_t){0};

    char *directory = wn_path_absolute(token_directory);
    int length = snprintf(daemons->token_file, PATH_MAX, "%s/.winnow-token-XXXXXX", directory);
    free(directory);
    if (length >= PATH_MAX) {
        wn_error("the token's directory has too long a path: choose another with --token-dir");
        return WN_ERR_INVALID;
    }
    return wn_allocation_init(&daemons->allocation, count);
}

/* mkstemp() makes a new file, of mode 600. */
static wn_status_t token_make(wn_daemons_t *daemons)
{
    uint8_t secret[TOKEN_BYTES];
    int file = mkstemp(daemons->token_file);
    bool is_good = file >= 0 && getrandom(secret, sizeof secret, 0) == sizeof secret;

    daemons->has_token = file >= 0;
    for (size_t i = 0; is_good && i < sizeof secret; i++) {
        is_good = dprintf(file, "%02x", secret[i]) == 2;
    }
    explicit_bzero(secret, sizeof secret);
    if (file < 0 || close(file) != 0 || !is_good) {
        wn_error("cannot write %s: %s; give --token-dir a directory that all nodes share",
                 daemons->token_file, strerror(errno));
        return WN_ERR_IO;
    }
    return WN_OK;
}

static void steps_init(wn_daemons_t *daemons)
{
    const wn_allocation_t *allocation = &daemons->allocation;
    char *daemon = wn_install_sibling("winnow-aggd");

    daemons->count = allocation->spare.count;
    for (size_t i = 0; i < daemons->count; i++) {
        wn_step_init(&daemons->step[i], allocation->spare.items[i], allocation->addresses.items[i],
                     daemon, daemons->token_file);
    }
    free(daemon);
}

static void export_settings(const wn_daemons_t *daemons)
{
    wn_strvec_t endpoints = {0};

    for (size_t i = 0; i < daemons->count; i++) {
        const char *address = daemons->allocation.addresses.items[i];
        char port[sizeof "4294967295"] = "PORT";

        if (daemons->step[i].port != 0) {
            snprintf(port, sizeof port, "%u", daemons->step[i].port);
        }
        wn_strvec_add(&endpoints, strchr(address, ':') != NULL ? "[%s]:%s" : "%s:%s", address,
                      port);
    }

    char *list = wn_strvec_join(endpoints.items, endpoints.count);
    setenv("WINNOW_AGGREGATORS", list, 1);
    setenv("WINNOW_TOKEN_FILE", daemons->token_file, 1);
    free(list);
    wn_strvec_cleanup(&endpoints);
}

typedef struct {
    const wn_daemons_t *daemons;
    wn_status_t status;
} check_t;

static void check_answer(void *context, size_t index, const wn_daemon_stats_t *stats,
                         const wn_cause_t *cause)
{
    check_t *check = context;

    if (stats == NULL) {
        wn_error("winnow-aggd runs on %s, but does not answer: %s",
                 check->daemons->step[index].node, cause->text);
        check->status = WN_ERR_IO;
    }
}

static wn_status_t check_reachable(const wn_daemons_t *daemons)
{
    wn_settings_t settings;
    check_t check = {.daemons = daemons, .status = wn_settings_read(&settings, environ)};

    if (check.status == WN_OK) {
        wn_stats_query(&settings, check_answer, &check);
    }
    return check.status;
}

wn_status_t wn_daemons_start(wn_daemons_t *daemons)
{
    wn_status_t status = token_make(daemons);

    steps_init(daemons);
    for (size_t i = 0; i < daemons->count && status == WN_OK; i++) {
        status = wn_step_start(&daemons->step[i]);
    }
    for (size_t i = 0; i < daemons->count && status == WN_OK; i++) {
        status = wn_step_await(&daemons->step[i]);
    }
    if (status != WN_OK) {
        return status;
    }
    export_settings(daemons);
    return check_reachable(daemons);
}

void wn_daemons_print_dry_run(wn_daemons_t *daemons)
{
    steps_init(daemons);
    for (size_t i = 0; i < daemons->count; i++) {
        wn_strvec_print(&daemons->step[i].argv, stdout);
        printf("&\n");
    }
    export_settings(daemons);
}

void wn_daemons_cleanup(wn_daemons_t *daemons)
{
    /* The token is removed first, because Slurm may soon kill this process. */
    if (daemons->has_token) {
        unlink(daemons->token_file);
    }
    for (size_t i = 0; i < daemons->count; i++) {
        wn_step_cleanup(&daemons->step[i]);
    }
    wn_allocation_cleanup(&daemons->allocation);
}
