#include "net/ucx/port.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband/"
#define CURE    "; 'winnow doctor' lists what there is"

/* What a port lacks, in the order in which it is tested. */
typedef enum { LACKS_DEVICE, LACKS_NUMBER, LACKS_LINK, LACKS_GID, LACKS_NOTHING } lack_t;

/* Gives an empty text if there is no such attribute. */
static void attribute_read(const char *directory, const char *name, char *text, int size)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", directory, name);

    FILE *file = fopen(path, "re");
    if (file == NULL || fgets(text, size, file) == NULL) {
        *text = '\0';
    }
    if (file != NULL) {
        fclose(file);
    }
}

static bool port_is_active(const char *directory)
{
    char state[32];

    attribute_read(directory, "state", state, sizeof state);
    return strstr(state, "ACTIVE") != NULL;
}

static bool port_has_gid(const char *directory, int index)
{
    char name[32];
    char gid[64];

    snprintf(name, sizeof name, "gids/%d", index);
    attribute_read(directory, name, gid, sizeof gid);
    return gid[strspn(gid, "0:\n")] != '\0';
}

/* @directory is DEVICES/NAME/ports/NUMBER. */
static lack_t port_test(const char *directory, const wn_ib_settings_t *settings, wn_port_t *port)
{
    const char *device = directory + strlen(DEVICES);

    snprintf(port->device, sizeof port->device, "%.*s", (int)strcspn(device, "/"), device);
    port->number = (int)strtol(strrchr(directory, '/') + 1, NULL, 10);
    if (*settings->device != '\0' && strcmp(port->device, settings->device) != 0) {
        return LACKS_DEVICE;
    }
    if (settings->port != WN_IB_AUTO && port->number != settings->port) {
        return LACKS_NUMBER;
    }
    if (!port_is_active(directory)) {
        return LACKS_LINK;
    }
    if (settings->gid_index != WN_IB_AUTO && !port_has_gid(directory, settings->gid_index)) {
        return LACKS_GID;
    }
    return LACKS_NOTHING;
}

static wn_status_t ports_refuse(const wn_ib_settings_t *settings, lack_t lack, wn_cause_t *cause)
{
    const char *owner = *settings->device != '\0' ? settings->device : "this host";

    if (lack == LACKS_DEVICE && *settings->device != '\0') {
        wn_cause_set(cause, "WINNOW_IB_DEVICE: this host has no RDMA device %s" CURE, owner);
    } else if (lack <= LACKS_NUMBER) {
        wn_cause_set(cause, "WINNOW_IB_PORT: %s has no RDMA port %d" CURE, owner, settings->port);
    } else if (lack == LACKS_LINK) {
        wn_cause_set(cause, "the chosen RDMA port of %s is down" CURE, owner);
    } else {
        wn_cause_set(cause, "WINNOW_IB_GID_INDEX: %s has no GID %d" CURE, owner,
                     settings->gid_index);
    }
    return WN_ERR_INVALID;
}

wn_status_t wn_ports_choose(const wn_ib_settings_t *settings, wn_ports_t *ports, wn_cause_t *cause)
{
    lack_t least = LACKS_DEVICE; /* of the port that comes nearest */
    glob_t found = {0};

    ports->count = 0;
    glob(DEVICES "*/ports/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && ports->count < WN_PORTS_MAX; i++) {
        lack_t lack = port_test(found.gl_pathv[i], settings, &ports->port[ports->count]);

        ports->count += lack == LACKS_NOTHING;
        least = WN_MAX(least, lack);
    }
    globfree(&found);
    if (ports->count > 0 || (!wn_ports_are_named(settings) && least < LACKS_GID)) {
        return WN_OK;
    }
    return ports_refuse(settings, least, cause);
}
