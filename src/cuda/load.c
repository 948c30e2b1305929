#include "cuda/load.h"

#include "base/loaded.h"
#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* The only part of the driver's API that this file needs is cuPointerGetAttributes, declared here
 * so that it builds without cuda.h. */
enum { ATTRIBUTE_CONTEXT = 1, ATTRIBUTE_MEMORY_TYPE = 2, ATTRIBUTE_ORDINAL = 9, TYPE_DEVICE = 2 };
typedef int get_attributes_t(unsigned count, const int *names, void **values,
                             unsigned long long address);

static get_attributes_t *_Atomic get_attributes;

static const wn_cuda_module_t *module;
static wn_cause_t module_cause;

static __attribute__((noinline)) bool find_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);

    if (driver != NULL) {
        get_attributes = dlsym(driver, "cuPointerGetAttributes");
    }
    return get_attributes != NULL;
}

bool wn_cuda_is_loaded(void)
{
    return get_attributes != NULL || ((wn_loaded_runtimes() & WN_LOADED_CUDA) && find_driver());
}

/* The query fails if the program has not initialised the driver, in which case it has no device
 * memory either. */
wn_location_t wn_cuda_locate(const void *address)
{
    static const int names[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_ORDINAL, ATTRIBUTE_CONTEXT};
    wn_location_t location = {0};
    unsigned type = 0;
    void *values[] = {&type, &location.ordinal, &location.context};

    if (get_attributes(WN_COUNT_OF(names), names, values, (uintptr_t)address) != 0 ||
        type != TYPE_DEVICE) {
        return (wn_location_t){0};
    }
    location.is_on_device = true;
    return location;
}

static void load_module(void)
{
    char path[PATH_MAX];

    wn_module_find("cuda.so", path);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const wn_cuda_module_t *found = library != NULL ? dlsym(library, WN_CUDA_MODULE_SYMBOL) : NULL;
    if (found == NULL) {
        wn_cause_set(&module_cause,
                     "build Winnow with ./configure --with-cuda, and run it on a driver for CUDA "
                     "12 or later: %s",
                     dlerror());
    } else if (strcmp(found->version, PACKAGE_VERSION) != 0) {
        wn_cause_set(&module_cause, "install Winnow again: its cuda.so is of version %s",
                     found->version);
    } else {
        module = found;
    }
}

const wn_cuda_module_t *wn_cuda_module(wn_cause_t *cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_module);
    if (module == NULL) {
        *cause = module_cause;
    }
    return module;
}
