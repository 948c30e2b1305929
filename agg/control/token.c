#include "agg/control/token.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOKEN_ADVICE "make one with 'head -c 32 /dev/urandom | base64'"

enum { FILE_MAX = 4 * WN_TOKEN_MAX };

/* isspace() would depend on the program's locale. */
static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static wn_status_t token_trim(const char *path, const uint8_t *text, size_t size, wn_token_t *token,
                              wn_cause_t *cause)
{
    const uint8_t *end = text + size;

    text += wn_bom_size(text, size);
    while (text < end && is_space(*text)) {
        text++;
    }
    while (text < end && is_space(end[-1])) {
        end--;
    }
    token->size = end - text;
    if (size > FILE_MAX || token->size > WN_TOKEN_MAX) {
        return wn_fail(cause, WN_ERR_INVALID,
                       "the token in %.100s is over %d bytes long: " TOKEN_ADVICE, path,
                       WN_TOKEN_MAX);
    }
    if (token->size < WN_TOKEN_MIN) {
        return wn_fail(cause, WN_ERR_INVALID,
                       "the token in %.100s is under %d bytes long: " TOKEN_ADVICE, path,
                       WN_TOKEN_MIN);
    }
    memcpy(token->bytes, text, token->size);
    return WN_OK;
}

static wn_status_t token_load(const char *path, int file, wn_token_t *token, wn_cause_t *cause)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    uint8_t text[FILE_MAX + 1];
    struct stat info;

    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode)) {
        return wn_fail(cause, WN_ERR_INVALID, "the token file %.100s is not a regular file", path);
    }
    if ((info.st_mode & S_IROTH) != 0 && !atomic_flag_test_and_set(&has_warned)) {
        wn_warn("other users can read the token in %s: run chmod o-r on it", path);
    }

    ssize_t size = TEMP_FAILURE_RETRY(read(file, text, sizeof text));
    if (size < 0) {
        return wn_fail(cause, WN_ERR_IO, "cannot read the token file %.100s: %s", path,
                       strerror(errno));
    }

    wn_status_t status = token_trim(path, text, size, token, cause);
    explicit_bzero(text, sizeof text);
    return status;
}

wn_status_t wn_token_read(const char *path, wn_token_t *token, wn_cause_t *cause)
{
    if (*path == '\0') {
        return wn_fail(cause, WN_ERR_INVALID,
                       "there is no token: set WINNOW_TOKEN_FILE to a copy of the daemon's file");
    }

    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0) {
        return wn_fail(cause, WN_ERR_IO, "cannot open the token file %.100s: %s", path,
                       strerror(errno));
    }

    wn_status_t status = token_load(path, file, token, cause);
    close(file);
    return status;
}

void wn_token_forget(wn_token_t *token)
{
    explicit_bzero(token, sizeof *token);
}
