#include "agg/client/remote.h"

#include <string.h>

static wn_status_t remote_write_card(wn_remote_t *remote, wn_cause_t *cause)
{
    size_t size;
    const void *address = wn_net_address(remote->net, &size);
    wn_card_t card = {.address_size = size};

    if (sizeof card + size > sizeof remote->card) {
        return wn_fail(cause, WN_ERR_NETWORK,
                       "UCX's address takes %zu bytes: name fewer devices in UCX_NET_DEVICES",
                       size);
    }

    wn_status_t status = wn_channel_create(remote->net, 0, &remote->channel, &card.channel_id);
    if (status != WN_OK) {
        return wn_fail(cause, status, "making a channel: %s", wn_status_string(status));
    }
    memcpy(mempcpy(remote->card, &card, sizeof card), address, size);
    remote->card_size = sizeof card + size;
    return WN_OK;
}

wn_status_t wn_remote_open(wn_remote_t *remote, wn_net_options_t options, wn_cause_t *cause)
{
    memset(remote, 0, sizeof *remote);
    options.is_remote = true;

    wn_status_t status = wn_net_open(&options, &remote->net, cause);
    if (status == WN_OK && (status = remote_write_card(remote, cause)) != WN_OK) {
        wn_remote_close(remote);
    }
    return status;
}

void wn_remote_close(wn_remote_t *remote)
{
    if (remote->net != NULL) {
        wn_channel_destroy(remote->channel);
        wn_net_close(remote->net);
        remote->channel = NULL;
        remote->net = NULL;
    }
}

wn_status_t wn_remote_connect(wn_remote_t *remote, int rank, const void *card, size_t size,
                              wn_cause_t *cause)
{
    wn_card_t head;
    const void *address = wn_card_read(&head, card, size);

    if (address == NULL || !wn_net_is_address(address, head.address_size)) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a network address is malformed");
    }
    return wn_channel_connect(remote->channel,
                              &(wn_contact_t){rank, head.channel_id, address, false}, cause);
}
