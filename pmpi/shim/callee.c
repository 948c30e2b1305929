#include "pmpi/shim/callee.h"

#include "pmpi/shim/load.h"
#include "pmpi/shim/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* An MPI defines the profiling names, and a tool refers to them. A tool in the global scope may
 * instead look for the next definition as we do, but would not answer for the rank itself. */
static bool is_stand_in(const void *symbol, bool is_global)
{
    bool may_be_tool = is_global && wn_object_names(symbol, "dlsym") &&
                       !wn_object_defines(symbol, "MPI_Comm_rank") &&
                       !wn_object_defines(symbol, "mpi_comm_rank_");

    return !wn_object_names(symbol, "PMPI_") && !wn_object_names(symbol, "pmpi_") && !may_be_tool;
}

/* For a caller that names no definition itself: an interpreter's foreign call, or whoever called a
 * function that ends with a jump to ours. A real MPI is preferred, unless the call needs one that
 * has been started, and none has. A definition that comes before ours is another tool's, and would
 * lead back here. */
static void *find_in_any_scope(const char *name)
{
    bool prefers_stand_in = wn_shim_loaded == NULL && strcasestr(name, "_init") == NULL;
    bool is_after_ours = false;
    void *second_best = NULL;
    unsigned cursor = 0;
    void *symbol;

    while ((symbol = wn_objects_scan(name, &cursor)) != NULL) {
        if (wn_object_is_ours(symbol)) {
            is_after_ours = true;
        } else if (is_after_ours && is_stand_in(symbol, false) == prefers_stand_in) {
            return symbol;
        } else if (is_after_ours && second_best == NULL) {
            second_best = symbol;
        }
    }
    return second_best;
}

/* The loader looks in the global scope first, and then among the caller's own dependencies. */
static wn_callee_t callee_resolve(const char *name, const void *caller)
{
    void *global = dlsym(RTLD_NEXT, name);

    if (global != NULL && !wn_object_was_private(global)) {
        return (wn_callee_t){.next = global, .is_stand_in = is_stand_in(global, true)};
    }

    void *own = wn_object_find(caller, name);
    void *next = own != NULL && !wn_object_is_ours(own) && own != dlsym(RTLD_DEFAULT, name)
                     ? own
                     : find_in_any_scope(name);
    return (wn_callee_t){
        .caller = caller, .next = next, .is_stand_in = next != NULL && is_stand_in(next, false)};
}

/* A missing definition is not remembered, because the program may load one later. */
wn_callee_t wn_callee_look_up(wn_routine_t *routine, const void *caller)
{
    int error = errno;
    wn_callee_t callee = callee_resolve(routine->name, caller);
    wn_callee_t *kept = callee.next != NULL ? malloc(sizeof *kept) : NULL;

    if (kept != NULL) {
        wn_object_keep(callee.next);
        wn_object_keep(callee.caller);
        *kept = callee;
        kept->link = routine->callees;
        while (!atomic_compare_exchange_weak(&routine->callees, &kept->link, kept)) {
        }
    }
    errno = error;
    return callee;
}
