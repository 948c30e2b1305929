#include "mpi_tests/injection/injector.h"

#include "mpi_tests/support/harness.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLACES_FILE "failed-places"

/* A loop's later rounds are like its first few. */
enum { REPEATS_MAX = 3, PLACES_MAX = 4096, FRAMES_MAX = 64 };

typedef struct {
    uint64_t place[PLACES_MAX];
    size_t count;
} places_t;

static _Thread_local bool is_armed;
static const char *victim;
static places_t failed;
static places_t passed; /* since it was armed */

static bool places_have(const places_t *places, uint64_t place)
{
    for (size_t i = 0; i < places->count; i++) {
        if (places->place[i] == place) {
            return true;
        }
    }
    return false;
}

static void places_add(places_t *places, uint64_t place)
{
    if (places->count == PLACES_MAX) {
        test_abort("there are too many places");
    }
    places->place[places->count++] = place;
}

static FILE *places_file_open(void)
{
    FILE *file = fopen(PLACES_FILE, "a+e");

    if (file == NULL) {
        test_abort("cannot open " PLACES_FILE);
    }
    return file;
}

void injector_arm(void)
{
    FILE *file = places_file_open();
    char line[128];

    failed.count = passed.count = 0;
    while (fgets(line, sizeof line, file) != NULL) {
        places_add(&failed, strtoull(line, NULL, 16));
    }
    fclose(file);
    victim = NULL;
    is_armed = true;
}

const char *injector_disarm(void)
{
    is_armed = false;
    return victim;
}

static bool is_in_scope(uintptr_t offset)
{
    char *rest = getenv("TEST_FUNCTIONS");

    while (rest != NULL && *rest != '\0') {
        uintptr_t start = strtoull(rest, &rest, 16);

        if (offset - start < strtoull(rest, &rest, 16)) {
            return true;
        }
    }
    return false;
}

static bool is_named(const Dl_info *object, const char *name)
{
    return object->dli_fname != NULL && strstr(object->dli_fname, name) != NULL;
}

/* What the C library and Jansson allocate for Winnow counts as Winnow's. What MPI and UCX do is
 * their own affair. Gives 0 for a call that does not count. */
static uint64_t hash_stack(void)
{
    void *frames[FRAMES_MAX];
    int depth = backtrace(frames, FRAMES_MAX);
    Dl_info self, object;
    bool counts = false;
    uint64_t hash = 0;

    dladdr(frames[0], &self);
    for (int i = 0; i < depth && dladdr(frames[i], &object); i++) {
        uintptr_t offset = (uintptr_t)frames[i] - (uintptr_t)object.dli_fbase;
        bool is_engine = is_named(&object, "/engine-");

        if (is_engine || is_named(&object, "/libjansson.so")) {
            hash = (hash + offset) * UINT64_C(0x9e3779b97f4a7c15);
            counts |= is_engine && is_in_scope(offset);
        } else if (hash == 0 && object.dli_fbase != self.dli_fbase &&
                   !is_named(&object, "/libc.so")) {
            return 0;
        }
    }
    return counts ? hash : 0;
}

static bool is_next_to_fail(uint64_t *place)
{
    for (int repeat = 0; repeat < REPEATS_MAX; repeat++, ++*place) {
        if (!places_have(&passed, *place)) {
            places_add(&passed, *place);
            return !places_have(&failed, *place);
        }
    }
    return false;
}

bool injector_should_fail(const char *function)
{
    if (!is_armed) {
        return false;
    }
    is_armed = false; /* as what follows allocates too */

    uint64_t place = hash_stack();
    if (place == 0 || !is_next_to_fail(&place)) {
        is_armed = true;
        return false;
    }

    FILE *file = places_file_open();
    fprintf(file, "%" PRIx64 " %s\n", place, function);
    fclose(file);
    victim = function;
    return true;
}
