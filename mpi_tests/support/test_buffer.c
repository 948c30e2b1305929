#include "mpi_tests/support/test_buffer.h"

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

test_buffer_t test_buffer_create(size_t size, size_t slack)
{
    test_buffer_t buffer = {.size = size, .pages_size = wn_round_up(size + slack, page_size())};
    unsigned char *mapping = mmap(NULL, buffer.pages_size + 2 * page_size(), PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping == MAP_FAILED) {
        test_abort("mmap failed");
    }
    buffer.pages = mapping + page_size();
    buffer.data = buffer.pages + buffer.pages_size - slack - size;
    protect(buffer.pages, buffer.pages_size, PROT_READ | PROT_WRITE);
    memset(buffer.pages, FILLER, buffer.pages_size);
    return buffer;
}

void test_buffer_destroy(test_buffer_t *buffer)
{
    munmap(buffer->pages - page_size(), buffer->pages_size + 2 * page_size());
}

void test_buffer_freeze(test_buffer_t *buffer)
{
    protect(buffer->pages, buffer->pages_size, PROT_READ);
}

size_t test_buffer_freeze_zeros(test_buffer_t *buffer)
{
    size_t frozen = 0;

    for (size_t offset = 0; offset < buffer->pages_size; offset += page_size()) {
        unsigned char *page = buffer->pages + offset;

        if (holds_only(page, page + page_size(), 0)) {
            protect(page, page_size(), PROT_READ);
            frozen++;
        }
    }
    return frozen;
}

bool test_buffer_is_intact(const test_buffer_t *buffer)
{
    return holds_only(buffer->pages, buffer->data, FILLER) &&
           holds_only(buffer->data + buffer->size, buffer->pages + buffer->pages_size, FILLER);
}
