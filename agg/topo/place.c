#include "agg/topo/place.h"

#include "base/log.h"
#include "base/workers.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void wn_place_init(wn_place_t *place)
{
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

    memset(place, 0, sizeof *place);
    gethostname(place->host, sizeof place->host - 1);
    if (file < 0 || read(file, place->machine, sizeof place->machine - 1) <= 0) {
        memcpy(place->machine, place->host, sizeof place->machine - 1);
    }
    if (file >= 0) {
        close(file);
    }
    if (sched_getaffinity(0, sizeof place->cores, &place->cores) != 0) {
        memset(&place->cores, 0xff, sizeof place->cores);
    }
}

static int compare_hosts(const void *a, const void *b, void *places)
{
    const wn_place_t *place = places;

    return memcmp(&place[*(const int *)a], &place[*(const int *)b], offsetof(wn_place_t, cores));
}

wn_status_t wn_places_number_hosts(const wn_place_t *places, int ranks, int *host_of, int *hosts)
{
    int *order = malloc(ranks * sizeof *order);

    if (order == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    for (int rank = 0; rank < ranks; rank++) {
        order[rank] = rank;
    }
    qsort_r(order, ranks, sizeof *order, compare_hosts, (void *)places);

    *hosts = 0;
    for (int i = 0; i < ranks; i++) {
        *hosts += i == 0 || compare_hosts(&order[i - 1], &order[i], (void *)places) != 0;
        host_of[order[i]] = *hosts - 1;
    }
    free(order);
    return WN_OK;
}

bool wn_places_are_crowded(const wn_place_t *places, int ranks, int rank)
{
    cpu_set_t cores;
    int neighbours = 0;

    CPU_ZERO(&cores);
    for (const wn_place_t *place = places; place < places + ranks; place++) {
        if (memcmp(place->machine, places[rank].machine, sizeof place->machine) == 0) {
            CPU_OR(&cores, &cores, &place->cores);
            neighbours++;
        }
    }
    return neighbours > CPU_COUNT(&cores);
}

/* The cores that this rank may run on, highest first: the scheduler favours the lowest. */
static void list_own_cores(wn_cores_t *list)
{
    cpu_set_t own;

    list->count = 0;
    if (sched_getaffinity(0, sizeof own, &own) != 0) {
        return;
    }
    for (int core = WN_MIN(CPU_SETSIZE, WN_CORES_MAX) - 1; core >= 0; core--) {
        if (CPU_ISSET(core, &own)) {
            list->core[list->count++] = core;
        }
    }
}

unsigned wn_place_workers(const wn_settings_t *settings, int local_rank, int local_ranks,
                          int *cores)
{
    wn_cores_t list = settings->cores;
    unsigned count = settings->threads;

    if (count == 0 && list.count > 0) {
        count = WN_MIN(WN_MAX(list.count / local_ranks, 1), WN_WORKERS_MAX);
    } else if (count > 0 && list.count == 0) {
        list_own_cores(&list);
        if (list.count <= count && local_rank == 0) {
            wn_warn("WINNOW_THREADS=%u, but this rank is bound to %u core(s), which its workers "
                    "must share with it: name others in WINNOW_CORES, or bind ranks to more",
                    count, list.count);
        }
    }
    for (unsigned i = 0; i < count; i++) {
        cores[i] = list.count > 0 ? list.core[(local_rank * count + i) % list.count] : WN_UNPINNED;
    }
    return count;
}
