#include "net/ucx/net.h"

#include "base/thread.h"
#include "net/mux/channel.h"
#include "net/mux/mux.h"
#include "net/ucx/endpoint.h"
#include "net/ucx/fabric.h"
#include "net/ucx/memlock.h"
#include "net/ucx/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static wn_status_t net_check_memlock(const wn_net_t *net, wn_cause_t *cause)
{
    char transports[4096];

    wn_net_list_transports(net, transports, sizeof transports);
    return wn_memlock_check(transports, cause);
}

/* @preset stands for UCX_TLS, unless it is NULL or the user has chosen the transports. */
static wn_status_t net_open_context(wn_net_t *net, const wn_net_options_t *options,
                                    const char *preset, bool *has_user_chosen, wn_cause_t *cause)
{
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_NAME,
                           .features =
                               UCP_FEATURE_AM | (options->can_sleep ? UCP_FEATURE_WAKEUP : 0),
                           .name = "winnow"};
    char transports[WN_TRANSPORT_LIST_MAX];
    ucp_config_t *config;

    wn_status_t status =
        wn_ucx_check(wn_ucx.ucp_config_read(NULL, NULL, &config), "ucp_config_read", cause);
    if (status != WN_OK) {
        return status;
    }
    *has_user_chosen = wn_fabric_choose_transports(config, transports);
    status = wn_fabric_configure(config, &options->settings->ib, options->device, cause);
    if (status == WN_OK) {
        status = wn_ucx_check(
            wn_ucx.ucp_config_modify(config, "TLS",
                                     preset != NULL && !*has_user_chosen ? preset : transports),
            "ucp_config_modify", cause);
    }
    if (status == WN_OK) {
        status = wn_ucx_check(
            wn_ucx.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &net->context),
            "ucp_init", cause);
    }
    wn_ucx.ucp_config_release(config);
    return status == WN_OK ? net_check_memlock(net, cause) : status;
}

static wn_status_t net_open_worker(wn_net_t *net, wn_cause_t *cause)
{
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = WN_AM_ID,
        .cb = wn_net_on_message,
        .arg = net,
        .flags = UCP_AM_FLAG_WHOLE_MSG};

    wn_status_t status = wn_ucx_check(wn_ucx.ucp_worker_create(net->context, &params, &net->worker),
                                      "ucp_worker_create", cause);
    if (status != WN_OK) {
        return status;
    }
    return wn_ucx_check(wn_ucx.ucp_worker_set_am_recv_handler(net->worker, &handler),
                        "ucp_worker_set_am_recv_handler", cause);
}

/* UCX makes no worker at all if a shared-memory transport finds too little room, as in a container.
 * Unless the user has chosen the transports, the others can do the work. A remote net never uses
 * shared memory, which would cost it 4 MB. */
static wn_status_t net_open_ucx(wn_net_t *net, const wn_net_options_t *options, wn_cause_t *cause)
{
    bool wants_sharing = !options->is_for_aggregators;
    bool has_user_chosen;

    wn_status_t status =
        net_open_context(net, options, wants_sharing ? NULL : "^sm", &has_user_chosen, cause);
    if (status != WN_OK) {
        return status;
    }
    status = net_open_worker(net, cause);
    if (net->worker != NULL || has_user_chosen || !wants_sharing) {
        return status;
    }

    wn_info("%s; trying without shared memory", cause->text);
    wn_ucx.ucp_cleanup(net->context);
    net->context = NULL;
    status = net_open_context(net, options, "^posix,sysv", &has_user_chosen, cause);
    return status == WN_OK ? net_open_worker(net, cause) : status;
}

/* An RDMA device then reads and writes the pool's packets at no further cost. A failure is no
 * error. */
static void net_register_pool(wn_net_t *net)
{
    ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                 UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                   .address = net->super.pool->area,
                                   .length = sizeof *net->super.pool->area};

    if (params.address != NULL &&
        wn_ucx.ucp_mem_map(net->context, &params, &net->pool_memory) != UCS_OK) {
        net->pool_memory = NULL;
    }
}

static wn_status_t net_make_address(wn_net_t *net, wn_cause_t *cause)
{
    ucp_address_t *worker;
    uint64_t process_id;
    size_t size;

    if (getrandom(&process_id, sizeof process_id, 0) != sizeof process_id) {
        return wn_fail(cause, WN_ERR_IO, "getrandom: %s", strerror(errno));
    }

    wn_status_t status = wn_ucx_check(wn_ucx.ucp_worker_get_address(net->worker, &worker, &size),
                                      "ucp_worker_get_address", cause);
    if (status == WN_OK) {
        status = wn_mux_set_address(&net->super, process_id, worker, size, cause);
        wn_ucx.ucp_worker_release_address(net->worker, worker);
    }
    return status;
}

static bool net_knows_cuda(const wn_net_t *net)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};

    return wn_ucx.ucp_context_query(net->context, &attributes) == UCS_OK &&
           (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA));
}

static wn_status_t net_init(wn_net_t *net, const wn_net_options_t *options, wn_cause_t *cause)
{
    wn_status_t status = options->can_sleep ? WN_OK : wn_transport_check_ucx_limits(cause);
    sigset_t own = wn_thread_block_signals(); /* UCX starts threads */
    wn_overlay_t overlay;

    if (status == WN_OK && (status = wn_ucx_load(cause)) == WN_OK &&
        (status = wn_ucx_push_variables(&overlay, cause)) == WN_OK) {
        status = net_open_ucx(net, options, cause);
        wn_overlay_pop(&overlay);
    }
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    if (status == WN_OK && options->can_sleep) {
        status = wn_ucx_check(wn_ucx.ucp_worker_get_efd(net->worker, &net->descriptor),
                              "ucp_worker_get_efd", cause);
    }
    if (status != WN_OK) {
        return status;
    }
    net->super.takes_gpu_memory = net_knows_cuda(net);
    net_register_pool(net);
    status = net_make_address(net, cause);
    if (status == WN_OK && options->can_sleep) {
        net->super.address->kind = WN_ADDRESS_OF_SHARED_NET;
    }
    return status;
}

const char *wn_net_version(wn_cause_t *cause)
{
    return wn_ucx_load(cause) == WN_OK ? wn_ucx.ucp_get_version_string() : NULL;
}

static void transport_close(wn_transport_t *transport)
{
    wn_net_close((wn_net_t *)transport);
}

wn_status_t wn_net_open(const wn_net_options_t *options, wn_net_t **net_p, wn_cause_t *cause)
{
    static const wn_transport_ops_t ops = {.create_channel = wn_mux_create_channel,
                                           .close = transport_close};
    static const wn_mux_driver_t driver = {offsetof(wn_ucx_ep_t, address), wn_ep_connect,
                                           wn_net_post, wn_net_poll, wn_ep_add_streams};
    wn_net_t *net = calloc(1, sizeof *net);

    if (net == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    wn_pool_init(&net->own_pool, NULL);
    wn_mux_init(&net->super, (wn_transport_t){&ops, "UCX"}, &driver,
                options->pool != NULL ? options->pool : &net->own_pool);
    net->super.is_for_aggregators = options->is_for_aggregators;
    net->super.ignores_wireups = options->can_sleep;
    net->users = 1;

    wn_status_t status = net_init(net, options, cause);
    if (status != WN_OK) {
        wn_net_close(net);
        return status;
    }
    wn_debug("opened UCX %s", wn_ucx.ucp_get_version_string());
    *net_p = net;
    return WN_OK;
}

wn_status_t wn_ucx_transport_open(const wn_transport_params_t *params, wn_transport_t **transport_p,
                                  wn_cause_t *cause)
{
    wn_net_options_t options = {
        .settings = params->settings, .device = params->interfaces, .pool = params->pool};
    wn_net_t *net;
    wn_status_t status = wn_net_open(&options, &net, cause);

    if (status == WN_OK) {
        *transport_p = &net->super.super;
    }
    return status;
}

/* UCX names them only in print, each at the end of a line about a resource. */
void wn_net_list_transports(const wn_net_t *net, char *list, size_t size)
{
    char *text = NULL;
    size_t text_size;
    size_t used = 0;
    FILE *stream = open_memstream(&text, &text_size);

    *list = '\0';
    if (stream == NULL) {
        return;
    }
    wn_ucx.ucp_context_print_info(net->context, stream);
    fclose(stream);
    for (char *rest = text, *line; used < size && (line = strsep(&rest, "\n")) != NULL;) {
        if (strstr(line, " resource ") != NULL) {
            used += snprintf(list + used, size - used, "%s", strrchr(line, ' '));
        }
    }
    free(text);
}
