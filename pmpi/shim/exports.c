/* The MPI functions that libwinnow.so defines. Nothing runs until the program calls one. */
#include "pmpi/shim/callee.h"
#include "pmpi/shim/load.h"

#define DEFINE_FUNCTION(symbol, field, parameters, arguments)                       \
    WN_EXPORT int symbol parameters;                                                \
    int symbol parameters                                                           \
    {                                                                               \
        static wn_routine_t routine = {.name = #symbol};                            \
        wn_callee_t callee = wn_callee_find(&routine, __builtin_return_address(0)); \
        __typeof__(&(symbol)) next =                                                \
            callee.is_stand_in ? callee.next : wn_shim_calls()->mpi.field;          \
                                                                                    \
        return next != NULL ? next arguments : wn_shim_refuse(#symbol);             \
    }

WN_MPI_FUNCTIONS(DEFINE_FUNCTION)

/* AddressSanitizer refuses to start after a preloaded library, in case that replaces functions such
 * as malloc(). We replace none of those. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
WN_EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
