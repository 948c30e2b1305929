/* The Fortran routines that libwinnow.so defines. Each finds the routine that it hides when it is
 * called, since a program may load a binding long after the MPI itself. */
#include "base/log.h"
#include "pmpi/shim/callee.h"
#include "pmpi/shim/load.h"
#include "pmpi/shim/objects.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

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

        while ((copy = wn_objects_scan(blocks[i].name, &cursor)) != NULL) {
            /* Were it unloaded, a real buffer could take its address. */
            wn_object_keep(copy);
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

/* The routine that comes after ours, and the engine if that routine is an MPI's. */
typedef struct {
    void *next;
    const wn_fortran_calls_t *engine;
    const char *name;
} binding_t;

/* If there is no routine, the caller's @ierror says so. */
static binding_t binding_find(wn_routine_t *routine, const void *caller, void *ierror)
{
    wn_callee_t callee = wn_callee_find(routine, caller);

    if (WN_UNLIKELY(callee.next == NULL)) {
        wn_error("%s was called, but no MPI's Fortran library is loaded. Link with mpifort",
                 routine->name);
        if (ierror != NULL) {
            *(int *)ierror = WN_SHIM_ERR_OTHER;
        }
    }
    if (callee.next == NULL || callee.is_stand_in) {
        return (binding_t){callee.next, NULL, routine->name};
    }

    const wn_fortran_calls_t *engine = &wn_shim_calls()->fortran;
    return (binding_t){callee.next, engine->init != NULL ? engine : NULL, routine->name};
}

/* Returns the MPI_INIT_THREAD of the binding whose MPI_INIT this is, or NULL. */
static void *find_init_thread(binding_t init)
{
    char name[sizeof "mpi_init_thread_f08_"];

    snprintf(name, sizeof name, "%s%s", init.name[0] == 'm' ? "mpi_init_thread" : "MPI_INIT_THREAD",
             init.name + strlen("mpi_init"));
    return wn_object_find(init.next, name);
}

static void fortran_init(binding_t binding, void *ierror)
{
    if (binding.engine != NULL) {
        binding.engine->init(binding.next, find_init_thread(binding), ierror);
    } else {
        ((wn_fortran_plain_fn_t *)binding.next)(ierror);
    }
}

static void fortran_init_thread(binding_t binding, void *required, void *provided, void *ierror)
{
    if (binding.engine != NULL) {
        binding.engine->init_thread(binding.next, required, provided, ierror);
    } else {
        ((wn_fortran_init_thread_fn_t *)binding.next)(required, provided, ierror);
    }
}

static void fortran_finalize(binding_t binding, void *ierror)
{
    if (binding.engine != NULL) {
        binding.engine->finalize(binding.next, ierror);
    } else {
        ((wn_fortran_plain_fn_t *)binding.next)(ierror);
    }
}

static void fortran_reduction(binding_t binding, wn_fortran_routine_t routine, void *source,
                              void *target, void *count, void *datatype, void *op, void *comm,
                              void *ierror, void *extra)
{
    wn_fortran_reduction_t call = {routine,  binding.next, classify, source, target, count,
                                   datatype, op,           comm,     ierror, extra};

    (binding.engine != NULL ? binding.engine->reduction : wn_fortran_forward)(&call);
}

#define DEFINE_ROUTINE(symbol, body, parameters, ...)                                    \
    WN_EXPORT void symbol parameters;                                                    \
    void symbol parameters                                                               \
    {                                                                                    \
        static wn_routine_t routine = {.name = #symbol};                                 \
        binding_t binding = binding_find(&routine, __builtin_return_address(0), ierror); \
                                                                                         \
        if (binding.next != NULL) {                                                      \
            body(binding, __VA_ARGS__);                                                  \
        }                                                                                \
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

/* @extra is the root or the request, and the other parameters follow the op. */
#define DEFINE_REDUCTION(lower, upper, routine, extra, ...)                              \
    DEFINE_SPELLINGS(lower, upper, fortran_reduction,                                    \
                     (void *source, void *target, void *count, void *datatype, void *op, \
                      __VA_ARGS__, void *ierror),                                        \
                     routine, source, target, count, datatype, op, comm, ierror, extra)

DEFINE_REDUCTION(mpi_allreduce, MPI_ALLREDUCE, WN_FORTRAN_ALLREDUCE, NULL, void *comm)
DEFINE_REDUCTION(mpi_reduce, MPI_REDUCE, WN_FORTRAN_REDUCE, root, void *root, void *comm)
DEFINE_REDUCTION(mpi_reduce_scatter, MPI_REDUCE_SCATTER, WN_FORTRAN_REDUCE_SCATTER, NULL,
                 void *comm)
DEFINE_REDUCTION(mpi_reduce_scatter_block, MPI_REDUCE_SCATTER_BLOCK,
                 WN_FORTRAN_REDUCE_SCATTER_BLOCK, NULL, void *comm)
DEFINE_REDUCTION(mpi_iallreduce, MPI_IALLREDUCE, WN_FORTRAN_IALLREDUCE, request, void *comm,
                 void *request)
/* NOLINTEND(readability-identifier-naming) */
