#include "base/isolate.h"

#include "base/util.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_BYTES (512 * WN_KIB)
#define DEPTH_MAX   (1024 * WN_MIB)
#define GUARD_BYTES (64 * WN_KIB) /* the largest size of a page */

typedef struct {
    ucontext_t caller;
    ucontext_t own;
    void (*run)(void *argument);
    void *argument;
} own_stack_t; /* lies at the top of the stack's mapping */

static own_stack_t *_Atomic spare;
static _Thread_local own_stack_t *starting;

/* A user-level thread runs outside the stack that the system knows of, and its size is unknown.
 * Without a limit on the stack, the system counts all down to the heap, which may hold such stacks.
 */
static bool stack_has_room(void)
{
    static _Thread_local struct {
        void *lowest;
        size_t size;
        bool is_known;
    } stack;
    pthread_attr_t attributes;

    if (!stack.is_known && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack.lowest, &stack.size);
        pthread_attr_destroy(&attributes);
    }
    stack.is_known = true;

    size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.lowest;
    return room >= STACK_BYTES && room < stack.size && stack.size - room < DEPTH_MAX;
}

static uint8_t *stack_base(own_stack_t *stack)
{
    return (uint8_t *)(stack + 1) - STACK_BYTES;
}

static own_stack_t *stack_get(void)
{
    own_stack_t *stack = atomic_exchange(&spare, NULL);

    if (stack != NULL) {
        return stack;
    }

    uint8_t *base = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (base == MAP_FAILED) {
        return NULL;
    }
    mprotect(base, GUARD_BYTES, PROT_NONE);
    return (own_stack_t *)(base + STACK_BYTES) - 1;
}

static void stack_put(own_stack_t *stack)
{
    if ((stack = atomic_exchange(&spare, stack)) != NULL) {
        munmap(stack_base(stack), STACK_BYTES);
    }
}

static void stack_main(void)
{
    starting->run(starting->argument);
}

static void stack_run(own_stack_t *stack, void (*run)(void *argument), void *argument)
{
    stack->run = run;
    stack->argument = argument;
    getcontext(&stack->own);
    stack->own.uc_link = &stack->caller;
    stack->own.uc_stack =
        (stack_t){.ss_sp = stack_base(stack), .ss_size = STACK_BYTES - sizeof *stack};
    makecontext(&stack->own, stack_main, 0);
    starting = stack;
    swapcontext(&stack->caller, &stack->own);
}

void wn_isolate(void (*run)(void *argument), void *argument)
{
    int error = errno;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t own = uselocale(plain);
    fenv_t float_environment;

    feholdexcept(&float_environment);

    own_stack_t *stack = stack_has_room() ? NULL : stack_get();
    if (stack != NULL) {
        stack_run(stack, run, argument);
        stack_put(stack);
    } else {
        run(argument);
    }
    fesetenv(&float_environment);
    uselocale(own);
    if (plain != (locale_t)0) {
        freelocale(plain);
    }
    errno = error;
}
