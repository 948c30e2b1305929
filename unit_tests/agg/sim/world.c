#include "unit_tests/agg/sim/world.h"

#include "agg/proto/send_queue.h"
#include "base/log.h"
#include "unit_tests/agg/support/support.h"

#include <stdarg.h>

static struct {
    bool is_told;
    bool has_lacked_credit;
    uint64_t now;
    uint64_t random;
} world;

void world_begin(bool is_told)
{
    world.is_told = is_told;
    world.now = WN_SECOND;
    world.random = 0;
}

bool world_is_told(void)
{
    return world.is_told;
}

bool world_has_lacked_credit(void)
{
    bool has_lacked = world.has_lacked_credit;

    world.has_lacked_credit = false;
    return has_lacked;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
void __wrap_wn_log(wn_log_level_t level, const char *format, ...) WN_PRINTF(2, 3);
bool __real_wn_send_queue_has_credit(const wn_send_queue_t *queue, const wn_fanout_t *fanout);
bool __wrap_wn_send_queue_has_credit(const wn_send_queue_t *queue, const wn_fanout_t *fanout);

int __wrap_clock_gettime(WN_UNUSED clockid_t clock, struct timespec *time)
{
    world.now += 1 + sim_below(&world.random, WN_MICROSECOND);
    *time = (struct timespec){(time_t)(world.now / WN_SECOND), (long)(world.now % WN_SECOND)};
    return 0;
}

void __wrap_wn_log(WN_UNUSED wn_log_level_t level, const char *format, ...)
{
    va_list arguments;

    if (world.is_told) {
        va_start(arguments, format);
        fputs("  log: ", stderr);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
        va_end(arguments);
    }
}

bool __wrap_wn_send_queue_has_credit(const wn_send_queue_t *queue, const wn_fanout_t *fanout)
{
    bool have_credit = __real_wn_send_queue_has_credit(queue, fanout);

    world.has_lacked_credit |= !have_credit;
    return have_credit;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
