#include "base/value.h"

#include "base/util.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool wn_parse_choice(const char *text, const char *choices, int *position)
{
    for (int i = 0; *choices != '\0'; i++) {
        size_t length = strcspn(choices, "|");

        if (strlen(text) == length && strncasecmp(text, choices, length) == 0) {
            *position = i;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

bool wn_parse_flag(const char *text, bool *flag)
{
    int position;

    if (!wn_parse_choice(text, "0|1|n|y|no|yes|off|on|false|true", &position)) {
        return false;
    }
    *flag = position % 2 == 1;
    return true;
}

bool wn_parse_size(const char *text, size_t *size)
{
    char *unit;
    int position = 0;

    errno = 0;
    unsigned long long number = strtoull(text, &unit, 10);
    if (!isdigit((unsigned char)*text) || errno != 0) {
        return false;
    }
    unit += strspn(unit, " ");
    if (*unit != '\0' &&
        !wn_parse_choice(unit, "b|byte|bytes|k|kb|kib|m|mb|mib|g|gb|gib", &position)) {
        return false;
    }

    int shift = position / 3 * 10;
    if (number > (unsigned long long)PTRDIFF_MAX >> shift) {
        return false;
    }
    *size = (size_t)number << shift;
    return true;
}

/* Reads a number up to @max, and the spaces around it. Gives what follows, or NULL. */
static const char *read_number(const char *text, unsigned max, unsigned *number)
{
    char *end;

    text += strspn(text, " ");

    unsigned long value = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || value > max) {
        return NULL;
    }
    *number = value;
    return end + strspn(end, " ");
}

bool wn_parse_number(const char *text, unsigned max, unsigned *number)
{
    unsigned value;
    const char *end = read_number(text, max, &value);

    if (end == NULL || *end != '\0') {
        return false;
    }
    *number = value;
    return true;
}

bool wn_parse_real(const char *text, double *real)
{
    char *end;

    if ((!isdigit((unsigned char)*text) && *text != '.') || strpbrk(text, "xX") != NULL) {
        return false;
    }

    locale_t locale = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (locale == (locale_t)0) {
        return false;
    }
    errno = 0;
    double value = strtod_l(text, &end, locale);
    bool is_valid = errno == 0 && *end == '\0';
    freelocale(locale);
    if (is_valid) {
        *real = value;
    }
    return is_valid;
}

bool wn_parse_share(const char *text, double *share)
{
    char digits[64];
    double value;

    text += strspn(text, " ");

    size_t length = strlen(text);
    bool is_percent = length > 0 && text[length - 1] == '%';
    double whole = is_percent ? 100 : 1;

    snprintf(digits, sizeof digits, "%.*s", (int)(length - is_percent), text);
    if (length >= sizeof digits || !wn_parse_real(digits, &value) || value > whole) {
        return false;
    }
    *share = value / whole;
    return true;
}

/* Reads "N", "N-M" or "-1". Gives what follows, or NULL. */
static const char *read_core_range(const char *text, int *first, int *last)
{
    bool is_negative = text[strspn(text, " ")] == '-';
    unsigned low = 0;
    unsigned high;

    text = read_number(is_negative ? strchr(text, '-') + 1 : text, WN_CORES_MAX - 1, &low);
    high = low;
    if (is_negative) {
        *first = *last = -1;
        return low == 1 ? text : NULL;
    }
    if (text != NULL && *text == '-') {
        text = read_number(text + 1, WN_CORES_MAX - 1, &high);
    }
    *first = (int)low;
    *last = (int)high;
    return low <= high ? text : NULL;
}

bool wn_parse_cores(const char *text, wn_cores_t *cores)
{
    wn_cores_t list = {0};
    int first;
    int last;

    do {
        text = read_core_range(text, &first, &last);
        if (text == NULL || list.count + (last - first) >= WN_CORES_MAX) {
            return false;
        }
        while (first <= last) {
            list.core[list.count++] = first++;
        }
    } while (*text++ == ',');
    if (text[-1] != '\0') {
        return false;
    }
    *cores = list;
    return true;
}

bool wn_parse_endpoint(const char *text, wn_endpoint_t *endpoint)
{
    bool has_brackets = *text == '[';
    const char *host = text + has_brackets;
    size_t length = strcspn(host, has_brackets ? "[], \t" : "[], \t:");
    const char *separator = has_brackets ? "]:" : ":";
    wn_endpoint_t parsed = {0};

    if (length == 0 || length >= sizeof parsed.host ||
        strncmp(host + length, separator, strlen(separator)) != 0 ||
        !wn_parse_number(host + length + strlen(separator), UINT16_MAX, &parsed.port)) {
        return false;
    }
    memcpy(parsed.host, host, length);
    *endpoint = parsed;
    return true;
}

bool wn_endpoints_are_equal(const wn_endpoints_t *a, const wn_endpoints_t *b)
{
    bool are_equal = a->count == b->count;

    for (size_t i = 0; i < a->count && are_equal; i++) {
        are_equal = a->endpoint[i].port == b->endpoint[i].port &&
                    strcasecmp(a->endpoint[i].host, b->endpoint[i].host) == 0;
    }
    return are_equal;
}

wn_endpoint_text_t wn_endpoint_text(const wn_endpoint_t *endpoint)
{
    wn_endpoint_text_t written;

    snprintf(written.text, sizeof written.text,
             strchr(endpoint->host, ':') != NULL ? "[%s]:%u" : "%s:%u", endpoint->host,
             endpoint->port);
    return written;
}

bool wn_parse_endpoints(const char *text, wn_endpoints_t *endpoints)
{
    char word[sizeof(wn_endpoint_t) + sizeof "[]:65535"];
    wn_endpoints_t parsed = {0};

    do {
        wn_endpoint_t *endpoint = &parsed.endpoint[parsed.count];

        text += strspn(text, " ");

        size_t length = strcspn(text, ",");

        if (parsed.count++ == WN_ENDPOINTS_MAX || length >= sizeof word) {
            return false;
        }
        memcpy(word, text, length);
        word[length] = '\0';
        if (!wn_parse_endpoint(word, endpoint) || endpoint->port == 0) {
            return false;
        }
        text += length;
    } while (*text++ == ',');
    *endpoints = parsed;
    return true;
}

size_t wn_edit_distance(const char *a, size_t a_length, const char *b)
{
    size_t row[64];
    size_t b_length = WN_MIN(strlen(b), WN_COUNT_OF(row) - 1);

    for (size_t j = 0; j <= b_length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < b_length; j++) {
            bool same = toupper((unsigned char)a[i]) == toupper((unsigned char)b[j]);
            size_t replace = diagonal + !same;
            size_t shift = WN_MIN(row[j], row[j + 1]) + 1;

            diagonal = row[j + 1];
            row[j + 1] = WN_MIN(replace, shift);
        }
    }
    return row[b_length];
}
