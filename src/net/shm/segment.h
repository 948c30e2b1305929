/* The memory that the ranks of one host share: one anonymous file, which all map whole, with a
 * region for each rank. It has no name and does not count against /dev/shm, and the kernel frees it
 * when the last rank ends, however that ends.
 *
 * The file starts empty. A rank reserves pages of its own region before it hands them out, so a
 * lack of memory is an error here and never a SIGBUS later. That also puts them on the rank's own
 * NUMA node. */
#ifndef WN_NET_SHM_SEGMENT_H
#define WN_NET_SHM_SEGMENT_H

#include "base/log.h"

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Allocations are aligned to two cache lines, because processors prefetch lines in pairs. */
enum { WN_SHM_ALIGNMENT = 128 };

/* A place in the segment, which means the same to every rank. 0 is never allocated. */
typedef uint64_t wn_shm_offset_t;

/* How other processes find the file, for as long as its creator has it open. */
typedef struct {
    int64_t process;
    int64_t descriptor;
    uint64_t inode;
    int64_t ranks;
} wn_shm_key_t;

typedef struct {
    uint8_t *base; /* NULL unless it is open */
    size_t size;
    wn_shm_key_t key;
    int descriptor;

    /* Within our own region. */
    pthread_mutex_t lock;
    wn_shm_offset_t allocated;
    wn_shm_offset_t reserved;
    wn_shm_offset_t end;
} wn_shm_segment_t;

/* As the rank of a process that only reads and writes other ranks' regions. */
enum { WN_SHM_NO_REGION = -1 };

/* The host's rank 0 creates the segment, and the others attach to it with its key. */
wn_status_t wn_shm_segment_create(wn_shm_segment_t *segment, int ranks, wn_cause_t *cause);
wn_status_t wn_shm_segment_attach(wn_shm_segment_t *segment, int rank, const wn_shm_key_t *key,
                                  wn_cause_t *cause);

/* Other ranks can still read what we have written. All zeros may be closed too. */
void wn_shm_segment_close(wn_shm_segment_t *segment);

/* Returns @size zeroed bytes of our region, for good, or 0. Any thread may call it. */
wn_shm_offset_t wn_shm_segment_allocate(wn_shm_segment_t *segment, size_t size);

static inline void *wn_shm_segment_at(const wn_shm_segment_t *segment, wn_shm_offset_t offset)
{
    return segment->base + offset;
}

#endif
