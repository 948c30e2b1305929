/* The Fortran routines that libwinnow.so defines. Each finds the routine that it hides on its
 * first call, since a program may load a binding long after the MPI itself. */
#include "base/log.h"
#include "pmpi/shim/load.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    void *_Atomic next;
    const wn_fortran_calls_t *_Atomic engine; /* or NULL; set before @next */
} routine_t;

typedef struct {
    const void *address;
    wn_fortran_buffer_t meaning;
} sentinel_t;

static sentinel_t sentinels[128];
static size_t sentinel_count;

static void sentinel_add(const void *address, wn_fortran_buffer_t meaning)
{
    for (size_t i = 0; i < sentinel_count; i++) {
        if (sentinels[i].address == address) {
            return;
        }
    }
    if (address != NULL && sentinel_count < WN_COUNT_OF(sentinels)) {
        sentinels[sentinel_count++] = (sentinel_t){address, meaning};
    }
}

/* Open MPI's MPI_IN_PLACE and MPI_BOTTOM are common blocks, of which every Fortran library has a
 * copy. A binding that was loaded privately may use another than the global one. No copy can be a
 * real buffer, so all of them count. */
static void sentinels_find(void)
{
    static const struct {
        const char *name;
        wn_fortran_buffer_t meaning;
    } blocks[] = {
        {"mpi_fortran_in_place_", WN_FORTRAN_IN_PLACE},
        {"mpi_fortran_in_place__", WN_FORTRAN_IN_PLACE},
        {"mpi_fortran_in_place", WN_FORTRAN_IN_PLACE},
        {"MPI_FORTRAN_IN_PLACE", WN_FORTRAN_IN_PLACE},
        {"mpi_fortran_bottom_", WN_FORTRAN_BOTTOM},
        {"mpi_fortran_bottom__", WN_FORTRAN_BOTTOM},
        {"mpi_fortran_bottom", WN_FORTRAN_BOTTOM},
        {"MPI_FORTRAN_BOTTOM", WN_FORTRAN_BOTTOM},
    };

    for (size_t i = 0; i < WN_COUNT_OF(blocks); i++) {
        sentinel_add(dlsym(RTLD_DEFAULT, blocks[i].name), blocks[i].meaning);
    }
    for (size_t i = 0; i < WN_COUNT_OF(blocks); i++) {
        unsigned cursor = 0;
        void *copy;

        while ((copy = wn_shim_scan(blocks[i].name, &cursor)) != NULL) {
            /* Were it unloaded, a real buffer could take its address. */
            wn_shim_keep(copy, RTLD_LOCAL);
            sentinel_add(copy, blocks[i].meaning);
        }
    }
}

static wn_fortran_buffer_t classify(const void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, sentinels_find);
    for (size_t i = 0; i < sentinel_count; i++) {
        if (sentinels[i].address == address) {
            return sentinels[i].meaning;
        }
    }
    return WN_FORTRAN_DATA;
}

static bool is_ours(const void *symbol)
{
    Dl_info owner;
    Dl_info self;

    return dladdr(symbol, &owner) != 0 && dladdr(sentinels, &self) != 0 &&
           owner.dli_fbase == self.dli_fbase;
}

/* RTLD_NEXT misses a binding that was loaded privately. A definition that comes before ours is
 * another tool's, and would lead back here. */
static void *find_next(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    bool is_after_ours = false;
    unsigned cursor = 0;

    if (symbol != NULL) {
        return symbol;
    }
    while ((symbol = wn_shim_scan(name, &cursor)) != NULL) {
        if (is_ours(symbol)) {
            is_after_ours = true;
        } else if (is_after_ours) {
            return symbol;
        }
    }
    return NULL;
}

/* A serial program's stubs for Fortran's MPI have no C beneath them, and so no engine. */
static const wn_fortran_calls_t *find_engine(void)
{
    const wn_calls_t *calls = wn_shim_calls();

    return calls->fortran.init != NULL ? &calls->fortran : NULL;
}

/* NULL if there is none; the caller's @ierror then says so. */
static void *routine_next(routine_t *routine, void *ierror)
{
    void *next = routine->next;

    if (WN_LIKELY(next != NULL)) {
        return next;
    }
    next = find_next(routine->name);
    if (next == NULL) {
        wn_error("%s was called, but no MPI's Fortran library is loaded. Link with mpifort",
                 routine->name);
        if (ierror != NULL) {
            *(int *)ierror = WN_SHIM_ERR_OTHER;
        }
        return NULL;
    }
    wn_shim_keep(next, RTLD_LOCAL);
    routine->engine = find_engine();
    routine->next = next;
    return next;
}

static void fortran_init(routine_t *routine, void *ierror)
{
    wn_fortran_plain_fn_t *next = routine_next(routine, ierror);
    const wn_fortran_calls_t *engine = routine->engine;

    if (next != NULL && engine != NULL) {
        engine->init(next, ierror);
    } else if (next != NULL) {
        next(ierror);
    }
}

static void fortran_init_thread(routine_t *routine, void *required, void *provided, void *ierror)
{
    wn_fortran_init_thread_fn_t *next = routine_next(routine, ierror);
    const wn_fortran_calls_t *engine = routine->engine;

    if (next != NULL && engine != NULL) {
        engine->init_thread(next, required, provided, ierror);
    } else if (next != NULL) {
        next(required, provided, ierror);
    }
}

static void fortran_finalize(routine_t *routine, void *ierror)
{
    wn_fortran_plain_fn_t *next = routine_next(routine, ierror);
    const wn_fortran_calls_t *engine = routine->engine;

    if (next != NULL && engine != NULL) {
        engine->finalize(next, ierror);
    } else if (next != NULL) {
        next(ierror);
    }
}

static void fortran_allreduce(routine_t *routine, void *source, void *target, void *count,
                              void *datatype, void *op, void *comm, void *ierror)
{
    wn_fortran_allreduce_fn_t *next = routine_next(routine, ierror);
    const wn_fortran_calls_t *engine = routine->engine;

    if (next != NULL && engine != NULL) {
        engine->allreduce(&(wn_fortran_allreduce_t){source, target, count, datatype, op, comm,
                                                    ierror, next, classify});
    } else if (next != NULL) {
        next(source, target, count, datatype, op, comm, ierror);
    }
}

#define DEFINE_ROUTINE(symbol, body, parameters, ...) \
    WN_EXPORT void symbol parameters;                 \
    void symbol parameters                            \
    {                                                 \
        static routine_t routine = {.name = #symbol}; \
        body(&routine, __VA_ARGS__);                  \
    }

/* As compilers spell it for mpif.h and `use mpi`, and then for `use mpi_f08`. */
#define DEFINE_SPELLINGS(lower, upper, ...) \
    DEFINE_ROUTINE(lower, __VA_ARGS__)      \
    DEFINE_ROUTINE(lower##_, __VA_ARGS__)   \
    DEFINE_ROUTINE(lower##__, __VA_ARGS__)  \
    DEFINE_ROUTINE(upper, __VA_ARGS__)      \
    DEFINE_ROUTINE(lower##_f08_, __VA_ARGS__)

/* NOLINTBEGIN(readability-identifier-naming): Fortran gives the names */
DEFINE_SPELLINGS(mpi_init, MPI_INIT, fortran_init, (void *ierror), ierror)
DEFINE_SPELLINGS(mpi_init_thread, MPI_INIT_THREAD, fortran_init_thread,
                 (void *required, void *provided, void *ierror), required, provided, ierror)
DEFINE_SPELLINGS(mpi_finalize, MPI_FINALIZE, fortran_finalize, (void *ierror), ierror)
DEFINE_SPELLINGS(mpi_allreduce, MPI_ALLREDUCE, fortran_allreduce,
                 (void *source, void *target, void *count, void *datatype, void *op, void *comm,
                  void *ierror),
                 source, target, count, datatype, op, comm, ierror)
/* NOLINTEND(readability-identifier-naming) */
