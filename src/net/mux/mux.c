#include "net/mux/mux.h"

#include <stdlib.h>

void wn_mux_init(wn_mux_t *mux, wn_transport_t transport, const wn_mux_driver_t *driver,
                 wn_pool_t *pool)
{
    *mux = (wn_mux_t){
        .super = transport, .driver = driver, .pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER};
    wn_freelist_init(&mux->free_sends, sizeof(wn_send_t));
    wn_freelist_init(&mux->free_arrivals, sizeof(wn_arrival_t));
}

wn_status_t wn_mux_set_address(wn_mux_t *mux, uint64_t process_id, const void *address, size_t size,
                               wn_cause_t *cause)
{
    wn_pool_address_t pool = wn_pool_address(mux->pool);
    size_t pool_size = pool.area != 0 ? sizeof pool : 0;

    mux->address = malloc(sizeof *mux->address + size + pool_size);
    if (mux->address == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    *mux->address = (wn_mux_address_t){process_id, 0, size, pool_size};
    memcpy(mempcpy(mux->address + 1, address, size), &pool, pool_size);
    return WN_OK;
}

void wn_mux_cleanup(wn_mux_t *mux)
{
    for (wn_ep_t *ep; (ep = mux->eps) != NULL; free(ep)) {
        mux->eps = ep->next;
        wn_lender_close(&ep->lender);
    }
    wn_freelist_cleanup(&mux->free_sends);
    wn_freelist_cleanup(&mux->free_arrivals);
    free((void *)mux->channels);
    free(mux->address);
}
