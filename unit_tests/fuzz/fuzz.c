#include "unit_tests/fuzz/fuzz.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

FILE *fuzz_seed(void)
{
    static unsigned count;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/seed-%u", getenv("FUZZ_SEEDS"), count++);

    FILE *seed = fopen(path, "wb");
    if (seed == NULL) {
        perror(path);
        abort();
    }
    return seed;
}

void fuzz_put(FILE *seed, uint64_t number, size_t width)
{
    fwrite(&number, width, 1, seed);
}

void fuzz_read(fuzz_input_t *input, void *bytes, size_t size)
{
    size_t taken = WN_MIN(size, input->left);

    memcpy(bytes, input->next, taken);
    memset((uint8_t *)bytes + taken, 0, size - taken);
    input->next += taken;
    input->left -= taken;
}

uint64_t fuzz_number(fuzz_input_t *input, size_t width)
{
    uint64_t number = 0;

    fuzz_read(input, &number, width);
    return number;
}

void *fuzz_take(fuzz_input_t *input, size_t size)
{
    void *bytes = malloc(size);

    fuzz_require(bytes != NULL);
    fuzz_read(input, bytes, size);
    return bytes;
}

int LLVMFuzzerInitialize(WN_UNUSED const int *argc, WN_UNUSED char ***argv)
{
    if (getenv("FUZZ_SEEDS") != NULL) {
        fuzz_write_seeds();
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_try((fuzz_input_t){data, size});
    return 0;
}
