/* Values as people type them. Each parser takes the whole text, in any letter case, and leaves
 * its result alone when it returns false. */
#ifndef WN_BASE_VALUE_H
#define WN_BASE_VALUE_H

#include <stdbool.h>
#include <stddef.h>

/* 1, y, yes, on, true; 0, n, no, off, false. */
bool wn_parse_flag(const char *text, bool *flag);

/* One of the words in @choices, which are written "a|b|c"; gives its position. */
bool wn_parse_choice(const char *text, const char *choices, int *position);

/* Digits, then perhaps K, M or G (powers of 1024), then perhaps B or iB. */
bool wn_parse_size(const char *text, size_t *size);

/* Digits alone, for a number up to @max. */
bool wn_parse_number(const char *text, unsigned max, unsigned *number);

/* A finite decimal number with no sign, such as 0.5 or 1e-3, whatever the locale. */
bool wn_parse_real(const char *text, double *real);

/* Such a number from 0 to 1, or a percentage such as 5%. */
bool wn_parse_share(const char *text, double *share);

enum { WN_CORES_MAX = 1024 };

typedef struct {
    unsigned count;
    int core[WN_CORES_MAX];
} wn_cores_t;

/* Core numbers and ranges between commas, such as "2,4-7". -1 stands for no core in particular. */
bool wn_parse_cores(const char *text, wn_cores_t *cores);

enum { WN_ENDPOINTS_MAX = 16 };

typedef struct {
    char host[256];
    unsigned port;
} wn_endpoint_t;

typedef struct {
    size_t count;
    wn_endpoint_t endpoint[WN_ENDPOINTS_MAX];
} wn_endpoints_t;

/* HOST:PORT, with an IPv6 address in square brackets. The port may be 0. */
bool wn_parse_endpoint(const char *text, wn_endpoint_t *endpoint);

typedef struct {
    char text[sizeof(wn_endpoint_t) + sizeof "[]:4294967295"];
} wn_endpoint_text_t;

/* As wn_parse_endpoint() reads it. */
wn_endpoint_text_t wn_endpoint_text(const wn_endpoint_t *endpoint);

/* The case of a host's name does not matter. */
bool wn_endpoints_are_equal(const wn_endpoints_t *a, const wn_endpoints_t *b);

/* Endpoints between commas, each with a port. */
bool wn_parse_endpoints(const char *text, wn_endpoints_t *endpoints);

enum { WN_TYPO_DISTANCE_MAX = 3 }; /* the largest edit distance that is taken for a typo */

/* Returns the Levenshtein distance between two short words, ignoring case. */
size_t wn_edit_distance(const char *a, size_t a_length, const char *b);

#endif
