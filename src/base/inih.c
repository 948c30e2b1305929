#include "base/inih.h"

#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

/* Each option's type, its name after "ini_", and our value. The line buffer has a fixed size. */
#define INIH_OPTIONS(X)                            \
    X(bool, allow_multiline, false)                \
    X(bool, allow_no_value, false)                 \
    X(bool, allow_inline_comments, true)           \
    X(const char *, inline_comment_prefixes, "#;") \
    X(const char *, start_comment_prefixes, "#;")  \
    X(bool, stop_on_first_error, true)             \
    X(bool, use_stack, false)                      \
    X(bool, allow_realloc, false)                  \
    X(int, initial_alloc, line_max)                \
    X(int, max_line, line_max)

#define OPTION_POINTER(type, name, value) __typeof__(type) *(name);
#define OPTION_SYMBOL(type, name, value)  {"ini_" #name, (void **)&inih.name},
#define OPTION_SET(type, name, value) \
    type saved_##name = *inih.name;   \
    *inih.name = (value);
#define OPTION_RESTORE(type, name, value) *inih.name = saved_##name;

static struct {
    __typeof__(ini_parse_stream) *parse_stream;
    INIH_OPTIONS(OPTION_POINTER)
} inih;

static bool is_loaded;
static wn_cause_t load_cause;

static void load_once(void)
{
    static const wn_symbol_t symbols[] = {{"ini_parse_stream", (void **)&inih.parse_stream},
                                          INIH_OPTIONS(OPTION_SYMBOL)};

    is_loaded = wn_library_load("libinih.so.1", "inih (libinih1)", symbols, WN_COUNT_OF(symbols),
                                &load_cause);

    /* If the program names an option, the linker moves that variable into the program. inih then
     * reads the program's copy, and no longer its own. */
    for (size_t i = 1; i < WN_COUNT_OF(symbols); i++) {
        void *copy = dlsym(RTLD_DEFAULT, symbols[i].name);

        if (copy != NULL) {
            *symbols[i].slot = copy;
        }
    }
    dlerror(); /* the program should not see our failed look-ups */
}

bool wn_inih_load(wn_cause_t *cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_once);
    if (!is_loaded) {
        *cause = load_cause;
    }
    return is_loaded;
}

int wn_inih_parse(ini_reader reader, ini_handler handler, void *context, int line_max)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    INIH_OPTIONS(OPTION_SET)

    int result = inih.parse_stream(reader, context, handler, context);

    INIH_OPTIONS(OPTION_RESTORE)
    pthread_mutex_unlock(&lock);
    return result;
}

void wn_inih_allow_inline_comments(bool is_allowed)
{
    *inih.allow_inline_comments = is_allowed;
}
