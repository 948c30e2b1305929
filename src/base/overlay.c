#include "base/overlay.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Another thread may still be reading a combined list, so none is ever freed. This keeps the latest
 * one within reach, for the sake of leak checkers. */
static char **volatile retained;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static size_t list_count(char *const *list)
{
    size_t count = 0;

    while (list != NULL && list[count] != NULL) {
        count++;
    }
    return count;
}

wn_status_t wn_overlay_push(wn_overlay_t *overlay, char *const *variables, size_t count)
{
    pthread_mutex_lock(&lock);
    *overlay = (wn_overlay_t){.original = environ, .added = count};
    if (count == 0) {
        return WN_OK;
    }
    overlay->original_count = list_count(overlay->original);
    overlay->combined = calloc(count + overlay->original_count + 1, sizeof(char *));
    if (overlay->combined == NULL) {
        pthread_mutex_unlock(&lock);
        return WN_ERR_NO_MEMORY;
    }
    for (size_t i = 0; i < count + overlay->original_count; i++) {
        overlay->combined[i] = i < count ? variables[i] : overlay->original[i - count];
    }
    environ = retained = overlay->combined;
    return WN_OK;
}

static bool overlay_is_intact(const wn_overlay_t *overlay)
{
    bool is_intact = environ == overlay->combined;

    for (size_t i = 0; i < overlay->original_count && is_intact; i++) {
        is_intact = overlay->combined[overlay->added + i] == overlay->original[i];
    }
    return is_intact;
}

static void overlay_remove(const wn_overlay_t *overlay)
{
    if (overlay_is_intact(overlay)) {
        environ = overlay->original;
        return;
    }

    /* setenv() and unsetenv() keep the order of a list, so our variables still come first. */
    size_t count = list_count(environ);
    if (count >= overlay->added) {
        memmove((void *)environ, (void *)(environ + overlay->added),
                (count - overlay->added + 1) * sizeof(char *));
    }
}

void wn_overlay_pop(const wn_overlay_t *overlay)
{
    if (overlay->added > 0) {
        overlay_remove(overlay);
    }
    pthread_mutex_unlock(&lock);
}
