#include "mpi_tests/support/fence.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mpi_tests/support/harness.h"

enum { FILLER = 0xa5 };

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void protect(unsigned char *start, size_t size, int access)
{
    if (mprotect(start, size, access) != 0) {
        test_abort("mprotect failed");
    }
}

static bool holds_only(const unsigned char *start, const unsigned char *end, unsigned char value)
{
    while (start < end && *start == value) {
        start++;
    }
    return start == end;
}

fence_t fence_create(size_t size, size_t slack)
{
    fence_t fence = {.size = size, .pages_size = wn_round_up(size + slack, page_size())};
    unsigned char *mapping = mmap(NULL, fence.pages_size + 2 * page_size(), PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping == MAP_FAILED) {
        test_abort("mmap failed");
    }
    fence.pages = mapping + page_size();
    fence.data = fence.pages + fence.pages_size - slack - size;
    protect(fence.pages, fence.pages_size, PROT_READ | PROT_WRITE);
    memset(fence.pages, FILLER, fence.pages_size);
    return fence;
}

void fence_destroy(fence_t *fence)
{
    munmap(fence->pages - page_size(), fence->pages_size + 2 * page_size());
}

void fence_freeze(fence_t *fence)
{
    protect(fence->pages, fence->pages_size, PROT_READ);
}

size_t fence_freeze_zeros(fence_t *fence)
{
    size_t frozen = 0;

    for (size_t offset = 0; offset < fence->pages_size; offset += page_size()) {
        unsigned char *page = fence->pages + offset;

        if (holds_only(page, page + page_size(), 0)) {
            protect(page, page_size(), PROT_READ);
            frozen++;
        }
    }
    return frozen;
}

bool fence_is_intact(const fence_t *fence)
{
    return holds_only(fence->pages, fence->data, FILLER) &&
           holds_only(fence->data + fence->size, fence->pages + fence->pages_size, FILLER);
}
