/* The functions that the injector can fail. The program exports them, so they come before the real
 * ones for every library. */
#include "mpi_tests/injection/injector.h"

#include "base/util.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses,
 * readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#define STAND_IN(type, name, parameters, real, failure)      \
    WN_EXPORT type name parameters                           \
    {                                                        \
        return injector_should_fail(#name) ? failure : real; \
    }

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

#define ALLOCATOR(name, parameters, real) \
    STAND_IN(void *, name, parameters, real, (errno = ENOMEM, NULL))

#define UCX(name, parameters, ...) \
    STAND_IN(ucs_status_t, name, parameters, NEXT(name)(__VA_ARGS__), UCS_ERR_IO_ERROR)

ALLOCATOR(malloc, (size_t size), __libc_malloc(size))
ALLOCATOR(calloc, (size_t count, size_t size), __libc_calloc(count, size))
ALLOCATOR(realloc, (void *memory, size_t size), __libc_realloc(memory, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), __libc_memalign(alignment, size))

STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *),
          void *argument),
         NEXT(pthread_create)(thread, attributes, run, argument), EAGAIN)

UCX(ucp_config_read, (const char *prefix, const char *file, ucp_config_t **config), prefix, file,
    config)
UCX(ucp_config_modify, (ucp_config_t * config, const char *name, const char *value), config, name,
    value)
UCX(ucp_init_version,
    (unsigned major, unsigned minor, const ucp_params_t *params, const ucp_config_t *config,
     ucp_context_h *context),
    major, minor, params, config, context)
UCX(ucp_context_query, (ucp_context_h context, ucp_context_attr_t *attributes), context, attributes)
UCX(ucp_worker_create,
    (ucp_context_h context, const ucp_worker_params_t *params, ucp_worker_h *worker), context,
    params, worker)
UCX(ucp_worker_set_am_recv_handler, (ucp_worker_h worker, const ucp_am_handler_param_t *params),
    worker, params)
UCX(ucp_worker_get_address, (ucp_worker_h worker, ucp_address_t **address, size_t *size), worker,
    address, size)
UCX(ucp_mem_map, (ucp_context_h context, const ucp_mem_map_params_t *params, ucp_mem_h *memory),
    context, params, memory)
UCX(ucp_ep_create, (ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *endpoint), worker,
    params, endpoint)

STAND_IN(ucs_status_ptr_t, ucp_am_send_nbx,
         (ucp_ep_h endpoint, unsigned id, const void *header, size_t header_size, const void *data,
          size_t size, const ucp_request_param_t *params),
         NEXT(ucp_am_send_nbx)(endpoint, id, header, header_size, data, size, params),
         UCS_STATUS_PTR(UCS_ERR_IO_ERROR))

/* Winnow looks UCX's functions up in the library that it opens. Given the whole program instead, it
 * finds ours first. */
WN_EXPORT void *dlopen(const char *file, int flags)
{
    if (injector_should_fail("dlopen"))
        return NEXT(dlopen)("/nothing/here", flags);
    if (file == NULL || strcmp(file, "libucp.so.0") != 0)
        return NEXT(dlopen)(file, flags);
    return NEXT(dlopen)(file, flags | RTLD_GLOBAL) != NULL ? NEXT(dlopen)(NULL, flags) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses,
 * readability-inconsistent-declaration-parameter-name) */
