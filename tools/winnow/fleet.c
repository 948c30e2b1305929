#include "tools/winnow/fleet.h"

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

wn_status_t wn_fleet_init(wn_fleet_t *fleet, unsigned count, const char *token_directory)
{
    *fleet = (wn_fleet_t){0};

    char *directory = wn_path_absolute(token_directory);
    int length = snprintf(fleet->token_file, PATH_MAX, "%s/.winnow-token-XXXXXX", directory);
    free(directory);
    if (length >= PATH_MAX) {
        wn_error("the token's directory has too long a path: choose another with --token-dir");
        return WN_ERR_INVALID;
    }
    return wn_allocation_init(&fleet->allocation, count);
}

/* mkstemp() makes a new file, of mode 600. */
static wn_status_t token_make(wn_fleet_t *fleet)
{
    uint8_t secret[TOKEN_BYTES];
    int file = mkstemp(fleet->token_file);
    bool is_good = file >= 0 && getrandom(secret, sizeof secret, 0) == sizeof secret;

    fleet->has_token = file >= 0;
    for (size_t i = 0; is_good && i < sizeof secret; i++) {
        is_good = dprintf(file, "%02x", secret[i]) == 2;
    }
    explicit_bzero(secret, sizeof secret);
    if (file < 0 || close(file) != 0 || !is_good) {
        wn_error("cannot write %s: %s; give --token-dir a directory that all nodes share",
                 fleet->token_file, strerror(errno));
        return WN_ERR_IO;
    }
    return WN_OK;
}

static void steps_init(wn_fleet_t *fleet)
{
    const wn_allocation_t *allocation = &fleet->allocation;
    char *daemon = wn_install_sibling("winnow-aggd");

    fleet->count = allocation->spare.count;
    for (size_t i = 0; i < fleet->count; i++) {
        wn_step_init(&fleet->step[i], allocation->spare.items[i], allocation->addresses.items[i],
                     daemon, fleet->token_file);
    }
    free(daemon);
}

static void export_settings(const wn_fleet_t *fleet)
{
    wn_strvec_t endpoints = {0};

    for (size_t i = 0; i < fleet->count; i++) {
        const char *address = fleet->allocation.addresses.items[i];
        char port[sizeof "4294967295"] = "PORT";

        if (fleet->step[i].port != 0) {
            snprintf(port, sizeof port, "%u", fleet->step[i].port);
        }
        wn_strvec_add(&endpoints, strchr(address, ':') != NULL ? "[%s]:%s" : "%s:%s", address,
                      port);
    }

    char *list = wn_strvec_join(endpoints.items, endpoints.count);
    setenv("WINNOW_AGGREGATORS", list, 1);
    setenv("WINNOW_TOKEN_FILE", fleet->token_file, 1);
    free(list);
    wn_strvec_cleanup(&endpoints);
}

typedef struct {
    const wn_fleet_t *fleet;
    wn_status_t status;
} roll_call_t;

static void hear_answer(void *context, size_t index, const wn_daemon_stats_t *stats,
                        const wn_cause_t *cause)
{
    roll_call_t *call = context;

    if (stats == NULL) {
        wn_error("winnow-aggd runs on %s, but does not answer: %s", call->fleet->step[index].node,
                 cause->text);
        call->status = WN_ERR_IO;
    }
}

static wn_status_t call_roll(const wn_fleet_t *fleet)
{
    wn_settings_t settings;
    roll_call_t call = {.fleet = fleet, .status = wn_settings_read(&settings, environ)};

    if (call.status == WN_OK) {
        wn_stats_query(&settings, hear_answer, &call);
    }
    return call.status;
}

wn_status_t wn_fleet_start(wn_fleet_t *fleet)
{
    wn_status_t status = token_make(fleet);

    steps_init(fleet);
    for (size_t i = 0; i < fleet->count && status == WN_OK; i++) {
        status = wn_step_start(&fleet->step[i]);
    }
    for (size_t i = 0; i < fleet->count && status == WN_OK; i++) {
        status = wn_step_await(&fleet->step[i]);
    }
    if (status != WN_OK) {
        return status;
    }
    export_settings(fleet);
    return call_roll(fleet);
}

void wn_fleet_rehearse(wn_fleet_t *fleet)
{
    steps_init(fleet);
    for (size_t i = 0; i < fleet->count; i++) {
        wn_strvec_print(&fleet->step[i].argv, stdout);
        printf("&\n");
    }
    export_settings(fleet);
}

void wn_fleet_cleanup(wn_fleet_t *fleet)
{
    /* First, as Slurm's SIGKILL may be on its way. */
    if (fleet->has_token) {
        unlink(fleet->token_file);
    }
    for (size_t i = 0; i < fleet->count; i++) {
        wn_step_cleanup(&fleet->step[i]);
    }
    wn_allocation_cleanup(&fleet->allocation);
}
