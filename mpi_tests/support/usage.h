/* Measures this process's memory, descriptors and mappings. */
#ifndef WN_TEST_USAGE_H
#define WN_TEST_USAGE_H

typedef struct {
    long heap_bytes;
    long resident_kib; /* also grows as rings of shared buffers are first touched */
    long peak_kib;
    long descriptors;
    long mappings;
} usage_t;

usage_t usage_now(void);
usage_t usage_since(usage_t before);

#endif
