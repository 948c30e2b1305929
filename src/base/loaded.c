/* The loader appends each new library to a list, which can be walked only under its lock. So we
 * load an empty library of our own, the marker, and watch that one entry: as long as it is the
 * last, nothing has been loaded since. When it is not, we look at all libraries, and load it anew.
 */
#include "base/loaded.h"

#include "base/module.h"
#include "base/serial.h"
#include "base/util.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static const struct {
    const char *prefix;
    wn_loaded_t runtime;
} known[] = {
    {"libcuda.so", WN_LOADED_CUDA},
    {"libamdhip64", WN_LOADED_OTHER_GPU},
    {"libhsa-runtime64", WN_LOADED_OTHER_GPU},
    {"libze_loader", WN_LOADED_OTHER_GPU},
    {"libze_intel_gpu", WN_LOADED_OTHER_GPU},
    {"libigdrcl", WN_LOADED_OTHER_GPU},
};

static atomic_uint runtimes;
static atomic_ullong loads_seen; /* the loader's count, when we last looked at all libraries */

/* Nobody ever waits for this lock, because a thread that holds the loader's lock may call us. */
static pthread_rwlock_t marker_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *marker_handle;
static struct link_map *marker; /* NULL if it could not be loaded */

static int count_loads(struct dl_phdr_info *object, WN_UNUSED size_t size, void *loads)
{
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

static int note_library(struct dl_phdr_info *object, WN_UNUSED size_t size, void *loads)
{
    const char *slash = strrchr(object->dlpi_name, '/');
    const char *name = slash != NULL ? slash + 1 : object->dlpi_name;

    for (size_t i = 0; i < WN_COUNT_OF(known); i++) {
        if (strncmp(name, known[i].prefix, strlen(known[i].prefix)) == 0) {
            runtimes |= known[i].runtime;
        }
    }
    *(unsigned long long *)loads = object->dlpi_adds;
    return 0;
}

static void marker_load_anew(void)
{
    char path[PATH_MAX];

    if (marker_handle != NULL) {
        dlclose(marker_handle);
    }
    wn_module_find("marker.so", path);
    marker_handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (marker_handle == NULL || dlinfo(marker_handle, RTLD_DI_LINKMAP, &marker) != 0) {
        marker = NULL;
        dlerror(); /* the program should not see our failure */
    }
}

/* The marker comes first, so that whatever the search misses lies after it. */
static __attribute__((noinline)) void look_again(void)
{
    unsigned long long loads = 0;

    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_seen) {
        return;
    }

    bool has_lock = pthread_rwlock_trywrlock(&marker_lock) == 0;
    if (has_lock) {
        marker_load_anew();
    }
    dl_iterate_phdr(note_library, &loads);
    if (has_lock) {
        loads_seen = loads;
        pthread_rwlock_unlock(&marker_lock);
    }
}

static bool marker_is_last(void)
{
    if (!wn_is_serial && pthread_rwlock_tryrdlock(&marker_lock) != 0) {
        return false;
    }

    bool is_last = marker != NULL && __atomic_load_n(&marker->l_next, __ATOMIC_RELAXED) == NULL;
    if (!wn_is_serial) {
        pthread_rwlock_unlock(&marker_lock);
    }
    return is_last;
}

unsigned wn_loaded_runtimes(void)
{
    if (WN_UNLIKELY(!marker_is_last())) {
        look_again();
    }
    return atomic_load_explicit(&runtimes, memory_order_relaxed);
}
