#include "pmpi/shim/load.h"

#include "base/log.h"
#include "base/module.h"
#include "pmpi/shim/large_count.h"
#include "pmpi/shim/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *title;
    const char *package;
    const char *symbol; /* that no other family has */
} family_t;

static const family_t standard_abi = {"abi", "MPI-5's standard ABI", "winnow", NULL};

static const family_t families[] = {
    {"openmpi", "Open MPI", "winnow-openmpi", "ompi_mpi_comm_world"},
    {"mpich", "MPICH", "winnow-mpich", "MPIR_Dup_fn"},
};

const wn_calls_t *_Atomic wn_shim_loaded;
static wn_calls_t next; /* stands in for the engine where there is none */

/* Python loads an MPI privately, where neither RTLD_NEXT nor the engine would see it. */
static void expose_private_mpi(void)
{
    unsigned cursor = 0;

    if (dlsym(RTLD_DEFAULT, "PMPI_Allreduce") == NULL) {
        wn_object_expose(wn_objects_scan("PMPI_Allreduce", &cursor));
    }
}

/* Returns another tool's MPI_ wrapper, or else the MPI's own PMPI_ function, which may have been
 * loaded before us. */
static void *find_next(const char *pmpi_name)
{
    void *function = dlsym(RTLD_NEXT, pmpi_name + 1);

    return function != NULL ? function : dlsym(RTLD_DEFAULT, pmpi_name);
}

static void find_next_calls(void)
{
#define FIND_NEXT(name, field, parameters, arguments) next.mpi.field = find_next("P" #name);
    WN_MPI_FUNCTIONS(FIND_NEXT)
#undef FIND_NEXT
    wn_large_count_supply(&next.mpi);
}

/* The library of the standard ABI may depend on one of an MPI's own, so it is looked for first. */
static bool has_standard_abi(void)
{
    void *library = dlopen("libmpi_abi.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bool serves =
        library != NULL && dlsym(library, "PMPI_Init") == dlsym(RTLD_DEFAULT, "PMPI_Init");

    if (library != NULL) {
        dlclose(library);
    }
    return serves;
}

static const family_t *find_family(void)
{
    if (has_standard_abi()) {
        return &standard_abi;
    }
    for (size_t i = 0; i < WN_COUNT_OF(families); i++) {
        if (dlsym(RTLD_DEFAULT, families[i].symbol) != NULL) {
            return &families[i];
        }
    }
    return NULL;
}

/* A copy of this library alone finds the engine where that was installed. */
static bool find_engine(const family_t *family, char path[PATH_MAX])
{
    char name[NAME_MAX];

    snprintf(name, sizeof name, "engine-%s.so", family->name);
    if (wn_module_find(name, path)) {
        return true;
    }
    snprintf(path, PATH_MAX, PKGLIBDIR "/%s", name);
    return access(path, F_OK) == 0;
}

static const wn_calls_t *load_engine(void)
{
    const family_t *family = find_family();
    char path[PATH_MAX];

    if (family == NULL) {
        wn_warn("off: this program's MPI is not Open MPI or an MPICH, and does not have MPI-5's "
                "standard ABI");
        return NULL;
    }
    if (!find_engine(family, path)) {
        wn_warn("off: this program uses %s, and this Winnow was built for another MPI. Install "
                "the package %s, or build again with ./configure MPICC=<that MPI's mpicc>; both "
                "can share a prefix",
                family->title, family->package);
        return NULL;
    }

    void *engine = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    wn_attach_t *attach = engine != NULL ? dlsym(engine, WN_ATTACH_SYMBOL) : NULL;
    if (attach == NULL) {
        wn_warn("off: %s. Build Winnow against the MPI that this program uses", dlerror());
        return NULL;
    }

    const wn_calls_t *calls = attach(PACKAGE_VERSION, &next.mpi);
    if (calls == NULL) {
        wn_warn("off: %s is not of version " PACKAGE_VERSION ". Install Winnow again", path);
    }
    return calls;
}

static void load_once(void)
{
    find_next_calls();

    const wn_calls_t *calls = load_engine();
    atomic_store_explicit(&wn_shim_loaded, calls != NULL ? calls : &next, memory_order_release);
}

int wn_shim_refuse(const char *name)
{
    wn_error("%s was called, but no MPI library is loaded. Link with one, or load it first", name);
    return WN_SHIM_ERR_OTHER;
}

/* A program may probe for MPI_Init, find ours, and only later load its MPI. */
const wn_calls_t *wn_shim_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const wn_calls_t absent;
    int error = errno;

    expose_private_mpi();

    bool has_mpi = find_next("PMPI_Init") != NULL;
    if (has_mpi) {
        pthread_once(&once, load_once);
    }
    errno = error;
    return has_mpi ? wn_shim_loaded : &absent;
}
