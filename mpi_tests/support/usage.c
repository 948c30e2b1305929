#include "mpi_tests/support/usage.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_tests/support/harness.h"

static FILE *open_or_abort(const char *path)
{
    FILE *stream = fopen(path, "re");

    if (stream == NULL) {
        test_abort(path);
    }
    return stream;
}

static long status_kib(const char *field)
{
    FILE *stream = open_or_abort("/proc/self/status");
    char line[256];
    long kib = 0;

    while (fgets(line, sizeof line, stream) != NULL) {
        if (strncmp(line, field, strlen(field)) == 0) {
            kib = strtol(line + strlen(field), NULL, 10);
        }
    }
    fclose(stream);
    if (kib <= 0) {
        test_abort(field);
    }
    return kib;
}

static long count_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    long count = 0;

    if (directory == NULL) {
        test_abort("/proc/self/fd");
    }
    while (readdir(directory) != NULL) {
        count++;
    }
    closedir(directory);
    return count;
}

static long count_mappings(void)
{
    FILE *stream = open_or_abort("/proc/self/maps");
    long count = 0;

    for (int next; (next = getc(stream)) != EOF;) {
        count += next == '\n';
    }
    fclose(stream);
    return count;
}

usage_t usage_now(void)
{
    struct mallinfo2 heap = mallinfo2();

    return (usage_t){(long)(heap.uordblks + heap.hblkhd), status_kib("VmRSS:"),
                     status_kib("VmHWM:"), count_descriptors(), count_mappings()};
}

usage_t usage_since(usage_t before)
{
    usage_t now = usage_now();

    return (usage_t){now.heap_bytes - before.heap_bytes, now.resident_kib - before.resident_kib,
                     now.peak_kib - before.peak_kib, now.descriptors - before.descriptors,
                     now.mappings - before.mappings};
}
