#include "net/ucx/fabric.h"

#include "net/route.h"
#include "net/ucx/port.h"

#include <stdlib.h>

static wn_status_t config_set(ucp_config_t *config, const char *key, const char *value,
                              wn_cause_t *cause)
{
    ucs_status_t status = wn_ucx.ucp_config_modify(config, key, value);

    if (status != UCS_OK) {
        return wn_fail(cause, WN_ERR_NETWORK, "UCX %s refuses %s=%s: %s",
                       wn_ucx.ucp_get_version_string(), key, value,
                       wn_ucx.ucs_status_string(status));
    }
    return WN_OK;
}

static wn_status_t config_set_number(ucp_config_t *config, const char *key, int number,
                                     wn_cause_t *cause)
{
    char value[16];

    snprintf(value, sizeof value, "%d", number);
    return number == WN_IB_AUTO ? WN_OK : config_set(config, key, value, cause);
}

/* Before 1.17, a key in a component's own table goes without the component's prefix. The service
 * level is in a table that others include, and so has always had it. */
static const char *gid_index_key(void)
{
    unsigned major;
    unsigned minor;
    unsigned release;

    wn_ucx.ucp_get_version(&major, &minor, &release);
    return major == 1 && minor < 17 ? "GID_INDEX" : "IB_GID_INDEX";
}

/* UCX has one list for tcp's devices and RDMA's, so to restrict either, both must be named. */
static wn_status_t config_set_devices(ucp_config_t *config, const wn_ports_t *ports,
                                      const char *interface, wn_cause_t *cause)
{
    char
        list[WN_INTERFACE_NAMES_MAX + WN_PORTS_MAX * (sizeof ports->port->device + sizeof ",:255")];
    size_t length =
        snprintf(list, sizeof list, "%.*s", WN_INTERFACE_NAMES_MAX, interface ? interface : "");

    for (const wn_port_t *port = ports->port; port < ports->port + ports->count; port++) {
        length += snprintf(list + length, sizeof list - length, "%s%s:%d", length > 0 ? "," : "",
                           port->device, port->number);
    }
    return config_set(config, "NET_DEVICES", list, cause);
}

static wn_status_t choose_devices(ucp_config_t *config, const wn_ib_settings_t *ib,
                                  const char *interface, const wn_ports_t *ports, wn_cause_t *cause)
{
    if (wn_ports_are_named(ib)) {
        return config_set_devices(config, ports, interface, cause);
    }
    if (interface == NULL || getenv("UCX_NET_DEVICES") != NULL ||
        getenv("WINNOW_UCX_NET_DEVICES") != NULL) {
        return WN_OK;
    }

    /* The user asked for none of these ports, so it is no news if UCX cannot use one. */
    wn_status_t status =
        ports->count > 0 ? config_set(config, "WARN_INVALID_CONFIG", "n", cause) : WN_OK;
    return status == WN_OK ? config_set_devices(config, ports, interface, cause) : status;
}

wn_status_t wn_fabric_configure(ucp_config_t *config, const wn_ib_settings_t *ib,
                                const char *interface, wn_cause_t *cause)
{
    wn_ports_t ports;

    wn_status_t status = wn_ports_choose(ib, &ports, cause);
    if (status == WN_OK) {
        status = choose_devices(config, ib, interface, &ports, cause);
    }
    if (status != WN_OK || ports.count == 0) {
        return status; /* UCX would warn of keys that no device took */
    }
    status = config_set_number(config, gid_index_key(), ib->gid_index, cause);
    return status == WN_OK ? config_set_number(config, "IB_SL", ib->service_level, cause) : status;
}

/* The list may come from ucx.conf too, and UCX gives it only in print. */
static void read_transports(const ucp_config_t *config, char list[WN_TRANSPORT_LIST_MAX])
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    const char *found = NULL;

    if (stream != NULL) {
        wn_ucx.ucp_config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
        found = fclose(stream) == 0 && text != NULL ? strstr(text, "\nUCX_TLS=") : NULL;
    }
    found = found != NULL ? strchr(found, '=') + 1 : "all";
    snprintf(list, WN_TRANSPORT_LIST_MAX, "%.*s", (int)strcspn(found, "\n"), found);
    free(text);
}

bool wn_fabric_choose_transports(const ucp_config_t *config, char list[WN_TRANSPORT_LIST_MAX])
{
    char chosen[WN_TRANSPORT_LIST_MAX];
    size_t length = 0;

    read_transports(config, chosen);
    if (strcmp(chosen, "all") == 0 || chosen[0] == '^') {
        bool has_list = chosen[0] == '^';

        snprintf(list, WN_TRANSPORT_LIST_MAX, "^posix%s%.200s", has_list ? "," : "",
                 has_list ? chosen + 1 : "");
        return has_list;
    }
    for (char *rest = chosen, *item;
         length < WN_TRANSPORT_LIST_MAX && (item = strsep(&rest, ",")) != NULL;) {
        bool is_alias =
            strcmp(item, "sm") == 0 || strcmp(item, "shm") == 0 || strcmp(item, "mm") == 0;

        length += snprintf(list + length, WN_TRANSPORT_LIST_MAX - length, "%s%s",
                           length > 0 ? "," : "", is_alias ? "sysv" : item);
    }
    return true;
}
