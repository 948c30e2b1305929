#include "net/shm/segment.h"

#include "base/rlimit.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A region costs only address space until it is used. With many ranks, even that is scarce. */
#define SEGMENT_BYTES     (1024 * WN_MIB)
#define REGION_BYTES_MIN  (16 * WN_MIB)
#define REGION_BYTES_MAX  (64 * WN_MIB)
#define LONE_REGION_BYTES (32 * WN_MIB) /* it holds only packets and the staging area */

/* We keep one, but the MPI has yet to open its connections. */
enum { DESCRIPTORS = 8 };

/* Pages are reserved in steps of this size. */
#define RESERVE_BYTES (64 * WN_KIB)

static size_t region_bytes(size_t ranks)
{
    if (ranks == 1) {
        return LONE_REGION_BYTES;
    }
    return WN_MIN(WN_MAX(SEGMENT_BYTES / WN_MIB / ranks * WN_MIB, REGION_BYTES_MIN),
                  REGION_BYTES_MAX);
}

static wn_status_t fail_with_errno(wn_cause_t *cause, const char *what)
{
    return wn_fail(cause, WN_ERR_IO, "%s: %s", what, strerror(errno));
}

/* Growing a file past the limit raises SIGXFSZ, which would end the program. */
static wn_status_t check_file_size_limit(size_t size, wn_cause_t *cause)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "the segment of %zu MiB is over ulimit -f",
                       size / WN_MIB);
    }
    return WN_OK;
}

/* Takes over @descriptor, whatever the result. */
static wn_status_t segment_map(wn_shm_segment_t *segment, int descriptor, int rank,
                               const wn_shm_key_t *key, wn_cause_t *cause)
{
    size_t region = region_bytes(key->ranks);
    size_t size = key->ranks * region;
    wn_status_t status = check_file_size_limit(size, cause);
    void *base = MAP_FAILED;

    if (status == WN_OK) {
        status = wn_rlimit_check_memory(size, "the shared segment", cause);
    }
    if (status == WN_OK && rank != WN_SHM_NO_REGION) {
        status = wn_rlimit_check_descriptors(DESCRIPTORS, "the shared segment", cause);
    }
    if (status == WN_OK && rank == 0 && ftruncate(descriptor, (off_t)size) != 0) {
        status = fail_with_errno(cause, "ftruncate");
    }
    if (status == WN_OK && (base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                                        0)) == MAP_FAILED) {
        status = fail_with_errno(cause, "mmap");
    }
    if (status != WN_OK) {
        close(descriptor);
        return status;
    }
    madvise(base, size, MADV_DONTDUMP); /* a core dump would allocate every page */
    *segment = (wn_shm_segment_t){.base = base,
                                  .size = size,
                                  .key = *key,
                                  .descriptor = -1,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    if (rank == WN_SHM_NO_REGION) {
        close(descriptor);
        return WN_OK;
    }
    segment->descriptor = descriptor;
    segment->reserved = rank * region;
    segment->allocated = segment->reserved + WN_SHM_ALIGNMENT;
    segment->end = segment->reserved + region;
    return WN_OK;
}

wn_status_t wn_shm_segment_create(wn_shm_segment_t *segment, int ranks, wn_cause_t *cause)
{
    int descriptor = memfd_create("winnow", MFD_CLOEXEC);
    struct stat file = {0};

    if (descriptor < 0) {
        return fail_with_errno(cause, "memfd_create");
    }
    fstat(descriptor, &file);
    return segment_map(segment, descriptor, 0,
                       &(wn_shm_key_t){getpid(), descriptor, file.st_ino, ranks}, cause);
}

wn_status_t wn_shm_segment_attach(wn_shm_segment_t *segment, int rank, const wn_shm_key_t *key,
                                  wn_cause_t *cause)
{
    struct stat file;
    char path[64];

    /* In another PID namespace the path can name an unrelated file, which must not be opened. */
    snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, key->process, key->descriptor);
    if (stat(path, &file) != 0) {
        return fail_with_errno(cause, path);
    }
    if (file.st_ino != key->inode ||
        (size_t)file.st_size != key->ranks * region_bytes(key->ranks)) {
        return wn_fail(cause, WN_ERR_IO, "%s is not the segment: the ranks' PID namespaces differ",
                       path);
    }

    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    return descriptor >= 0 ? segment_map(segment, descriptor, rank, key, cause)
                           : fail_with_errno(cause, path);
}

void wn_shm_segment_close(wn_shm_segment_t *segment)
{
    if (segment->base != NULL) {
        munmap(segment->base, segment->size);
        if (segment->descriptor >= 0) {
            close(segment->descriptor);
        }
        segment->base = NULL;
    }
}

static wn_shm_offset_t region_allocate(wn_shm_segment_t *segment, size_t size)
{
    wn_shm_offset_t start = segment->allocated;
    wn_shm_offset_t end = start + wn_round_up(size, WN_SHM_ALIGNMENT);

    if (end > segment->end) {
        return 0;
    }
    while (end > segment->reserved) {
        if (fallocate(segment->descriptor, 0, (off_t)segment->reserved, RESERVE_BYTES) == 0) {
            segment->reserved += RESERVE_BYTES;
        } else if (errno != EINTR) {
            return 0;
        }
    }
    segment->allocated = end;
    return start;
}

wn_shm_offset_t wn_shm_segment_allocate(wn_shm_segment_t *segment, size_t size)
{
    pthread_mutex_lock(&segment->lock);
    wn_shm_offset_t offset = region_allocate(segment, size);
    pthread_mutex_unlock(&segment->lock);
    return offset;
}
