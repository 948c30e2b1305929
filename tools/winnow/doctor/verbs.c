/* Lists the RDMA devices, ports and GIDs, as libibverbs and so UCX see them. */
#include "base/library.h"
#include "tools/winnow/doctor/doctor.h"

/* A host with no use for RDMA need not have libibverbs. */
static void say_none(wn_doctor_t *doctor, const char *cure, const char *why)
{
    wn_doctor_say(doctor, WN_FINDING_NOTE, cure, "no devices to list: %s", why);
}

#ifdef HAVE_VERBS

#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <net/if.h>
#include <string.h>

/* The last two are what the header's inline functions call. */
#define VERBS_FUNCTIONS(X)  \
    X(ibv_close_device)     \
    X(ibv_free_device_list) \
    X(ibv_get_device_list)  \
    X(ibv_open_device)      \
    X(ibv_port_state_str)   \
    X(ibv_query_device)     \
    X(ibv_query_port)       \
    X(_ibv_query_gid_ex)

static struct {
    VERBS_FUNCTIONS(WN_LIBRARY_FIELD)
} verbs;

static bool verbs_load(wn_cause_t *cause)
{
    static const wn_symbol_t functions[] = {
#define VERBS_ENTRY(name) {#name, (void **)&verbs.name},
        VERBS_FUNCTIONS(VERBS_ENTRY)
#undef VERBS_ENTRY
    };

    return wn_library_load("libibverbs.so.1", "libibverbs", functions, WN_COUNT_OF(functions),
                           cause);
}

static void list_gid(wn_doctor_t *doctor, struct ibv_context *context, int port, int index)
{
    static const char *const types[] = {[IBV_GID_TYPE_IB] = "InfiniBand",
                                        [IBV_GID_TYPE_ROCE_V1] = "RoCE v1",
                                        [IBV_GID_TYPE_ROCE_V2] = "RoCE v2"};
    struct ibv_gid_entry entry;
    char address[INET6_ADDRSTRLEN];
    char interface[IF_NAMESIZE];

    if (verbs._ibv_query_gid_ex(context, port, index, &entry, 0, sizeof entry) != 0 ||
        entry.gid.global.interface_id == 0) {
        return; /* most of the table is empty */
    }

    bool has_interface = if_indextoname(entry.ndev_ifindex, interface) != NULL;
    wn_doctor_say(doctor, WN_FINDING_OK, NULL, "  GID %d: %s, %s%s%s", index,
                  inet_ntop(AF_INET6, entry.gid.raw, address, sizeof address),
                  entry.gid_type < WN_COUNT_OF(types) ? types[entry.gid_type] : "of unknown type",
                  has_interface ? " on " : "", has_interface ? interface : "");
}

static void list_port(wn_doctor_t *doctor, struct ibv_context *context, int port)
{
    const char *device = context->device->name;
    struct ibv_port_attr attributes = {0};

    int error = (verbs.ibv_query_port)(context, port, (void *)&attributes);
    if (error != 0 || attributes.state != IBV_PORT_ACTIVE) {
        wn_doctor_say(doctor, WN_FINDING_NOTE,
                      "to use it, check the cable, and 'ip link' or the subnet manager",
                      "%s port %d: %s", device, port,
                      error != 0 ? strerror(error) : verbs.ibv_port_state_str(attributes.state));
        return;
    }
    wn_doctor_say(doctor, WN_FINDING_OK, NULL, "%s port %d: active, %s, MTU %d", device, port,
                  attributes.link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand",
                  128 << attributes.active_mtu);
    for (int index = 0; index < attributes.gid_tbl_len; index++) {
        list_gid(doctor, context, port, index);
    }
}

static void list_device(wn_doctor_t *doctor, struct ibv_device *device)
{
    struct ibv_context *context = verbs.ibv_open_device(device);
    struct ibv_device_attr attributes = {0};

    if (context == NULL || verbs.ibv_query_device(context, &attributes) != 0) {
        bool is_chosen = strcmp(device->name, doctor->settings.ib.device) == 0;

        wn_doctor_say(doctor, is_chosen ? WN_FINDING_FAULT : WN_FINDING_NOTE,
                      "give this user, or this container, access to /dev/infiniband",
                      "%s does not open: %s", device->name, strerror(errno));
    }
    for (int port = 1; port <= attributes.phys_port_cnt; port++) {
        list_port(doctor, context, port);
    }
    if (context != NULL) {
        verbs.ibv_close_device(context);
    }
}

void wn_doctor_list_rdma(wn_doctor_t *doctor)
{
    wn_cause_t cause;
    int count = 0;

    if (!verbs_load(&cause)) {
        say_none(doctor, "for RDMA, install libibverbs1 and ibverbs-providers", cause.text);
        return;
    }

    struct ibv_device **devices = verbs.ibv_get_device_list(&count);
    for (int i = 0; i < count; i++) {
        list_device(doctor, devices[i]);
    }
    if (count == 0) {
        say_none(doctor, "if there is an adapter, load ib_uverbs and install ibverbs-providers",
                 "libibverbs finds none, so hosts will talk over tcp");
    }
    if (devices != NULL) {
        verbs.ibv_free_device_list(devices);
    }
}

#else

void wn_doctor_list_rdma(wn_doctor_t *doctor)
{
    say_none(doctor, "install libibverbs-dev and build again", "built without libibverbs");
}

#endif
