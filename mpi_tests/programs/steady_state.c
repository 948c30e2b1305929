/* Counts the allocations that Winnow makes in a run of sums, after the first few. */
#include "mpi_tests/support/test_sum.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 500003, WARM_UP_SUMS = 10, COUNTED_SUMS = 100 };

static _Thread_local bool is_counting;
static unsigned allocations;

static void count_allocation(const void *caller)
{
    Dl_info object;

    if (is_counting && dladdr(caller, &object) && strstr(object.dli_fname, "/engine-") != NULL) {
        allocations++;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

WN_EXPORT void *malloc(size_t size)
{
    count_allocation(__builtin_return_address(0));
    return __libc_malloc(size);
}

WN_EXPORT void *calloc(size_t count, size_t size)
{
    count_allocation(__builtin_return_address(0));
    return __libc_calloc(count, size);
}

WN_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    count_allocation(__builtin_return_address(0));
    return __libc_memalign(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */

static unsigned count_in_sums(test_sum_t *sum, int sums)
{
    allocations = 0;
    is_counting = true;
    for (int i = 0; i < sums; i++) {
        test_sum_call(sum);
    }
    is_counting = false;
    return allocations;
}

static void dense_sums(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT, ORACLE_DENSE);

    test_sum_prepare(&sum);

    unsigned at_first = count_in_sums(&sum, WARM_UP_SUMS);
    unsigned later = count_in_sums(&sum, COUNTED_SUMS);
    test_sum_check(&sum);
    test_sum_release(&sum);
    printf("allocations: %u at first, %u in %d sums\n", at_first, later, COUNTED_SUMS);
}

const test_program_t test_program = {MPI_THREAD_SINGLE,
                                     (const test_case_t[]){{"dense_sums", dense_sums}, {0}}};
