/* Test fixtures: random chunks, and guarded memory that catches a stray access. */
#ifndef WN_UNIT_CODEC_FIXTURE_H
#define WN_UNIT_CODEC_FIXTURE_H

#include "base/util.h"
#include "unit_tests/codec/oracle.h"
#include "unit_tests/unit.h"

#include <string.h>

enum {
    FIXTURE_SLOTS = WN_SUM_MAX_TERMS + 1,
    FIXTURE_JUNK = 0xa5,
    FIXTURE_ODD_MODES = 5,
};

/* How many kernel sets this processor runs. */
int fixture_codec_count(void);

/* Returns a random number of lines, biased towards the boundary cases. */
unsigned fixture_lines(uint64_t *random);

/* The bits of an ordinary value, or of an awkward one. */
uint64_t fixture_element(uint64_t *random, wn_type_t type);

/* Fills a chunk at a random density, with ordinary values and awkward ones. */
void fixture_fill(uint64_t *random, wn_type_t type, uint8_t *chunk, unsigned lines);

/* Returns a random set that has no line, every line, or some. It may have lines past the chunk's
 * end. */
wn_lines_t fixture_lines_to_clear(uint64_t *random);

/* Fills the lines that are not in @live with junk. */
void fixture_spoil(uint8_t *chunk, unsigned lines, const wn_lines_t *live);

/* Returns a buffer of @size bytes, with junk in and around it. It lies just before a guard page,
 * just after one, or at a random alignment, and is valid until @slot is next used. */
uint8_t *fixture_place(uint64_t *random, unsigned slot, size_t size);

/* Whether the junk around the buffer in @slot is unchanged. */
bool fixture_is_intact(unsigned slot);

/* Returns @packed with its data copied to @slot. */
wn_packed_t fixture_place_packed(uint64_t *random, unsigned slot, wn_packed_t packed);

void fixture_flush_denormals(void);

/* Sets a non-default floating-point mode: another rounding, flushed denormals, or traps. */
void fixture_set_odd_mode(unsigned kind);

bool fixture_scans_equal(const wn_scan_t *a, const wn_scan_t *b);

#endif
