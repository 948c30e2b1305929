/* The codec finds, packs and adds the non-zero parts of one chunk. It does no I/O, allocates
 * nothing and keeps no state: all memory is the caller's, and may have any alignment.
 *
 * A chunk is 1 to WN_CHUNK_LINES whole lines, and a line is 16 words of 32 bits. Packing works on
 * words whatever the element type, so one format serves them all. A word is zero when it holds
 * nothing but integer 0, +0.0 or -0.0, or is a half of a double whose bits are all clear.
 *
 * Every instruction set gives the same bytes for the same input. */
#ifndef WN_CODEC_CODEC_H
#define WN_CODEC_CODEC_H

#include "codec/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WN_LINE_BYTES = 64,
    WN_LINE_WORDS = 16,
    WN_PAGE_LINES = 64, /* a page is the lines that one word of a wn_lines_t covers */
    WN_CHUNK_PAGES = 8,
    WN_CHUNK_LINES = WN_CHUNK_PAGES * WN_PAGE_LINES,
    WN_CHUNK_BYTES = WN_CHUNK_LINES * WN_LINE_BYTES,
    WN_SUM_MAX_TERMS = 64,
};

/* A set of the lines of a chunk: line i is bit i % 64 of page[i / 64]. */
typedef struct {
    uint64_t page[WN_CHUNK_PAGES];
} wn_lines_t;

/* Every line. As a to_clear set it stands for a target that may be uninitialised, and is not read.
 * The lines of any other to_clear set are looked at first, and left alone if they are clear. */
extern const wn_lines_t wn_lines_all;
extern const wn_lines_t wn_lines_none;

/* What a chunk holds. Lines past its end are in neither set. */
typedef struct {
    wn_lines_t live;  /* lines with a non-zero word */
    wn_lines_t dirty; /* lines with any bit set: the live ones, and those with a -0.0 */
    uint32_t words;   /* non-zero words */
    /* Its live lines are nearly empty, and it has no -0.0, infinity or NaN.
     * A sum in place can then leave most of it untouched. Only scan() sets this, and not for
     * halves. */
    bool is_thin;
} wn_scan_t;

/* How a packed chunk's data is laid out, little-endian. "Maps" are the non-zero words of the set of
 * live lines, 8 bytes each, in order; the packed chunk's pages field says which they are. */
typedef enum {
    WN_PACKING_EMPTY, /* nothing */
    WN_PACKING_LINES, /* maps; each live line whole */
    WN_PACKING_WORDS, /* maps; a 16-bit mask for each live line, padded with 0 to a multiple of 4
                         bytes; the words that the masks name */
    WN_PACKING_RAW,   /* every line of the chunk */
    WN_PACKING_VIEW,  /* never sent: the chunk where it lies, of which only live lines are read
                         unless its scan is thin */
} wn_packing_t;

/* One chunk's values, in any packing. */
typedef struct {
    const void *data;
    const wn_scan_t *scan; /* for a view only */
    uint16_t size;         /* bytes of data: a multiple of 4, at most WN_CHUNK_BYTES */
    uint8_t packing;       /* a wn_packing_t */
    uint8_t pages;         /* bit i: page i has a map. 0 unless packed as lines or words */
} wn_packed_t;

/* The kernels of one instruction set. */
typedef struct {
    const char *name;

    /* Reads the chunk at @source once. It prefetches past the end, for the next chunk. */
    void (*scan)(wn_type_t type, const void *source, unsigned lines, wn_scan_t *scan);

    /* The size, packing and pages of the smallest packed chunk that holds a scanned chunk. Of two
     * equal sizes it takes the packing that is cheaper to read. */
    wn_packed_t (*measure)(const wn_scan_t *scan, unsigned lines);

    /* Writes exactly packed chunk->size bytes to @body, as measure() described them in @packed.
     * Reads only the live lines of @source; the others count as zero whatever they hold. */
    void (*pack)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                 const wn_packed_t *packed, void *body);

    /* The same, but a raw chunk is written round the caches, if @body's alignment allows. */
    void (*stream)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                   const wn_packed_t *packed, void *body);

    /* Whether a packed chunk from the network is well formed, so that the kernels below stay inside
     * it and inside the chunk. They trust what they are given. */
    bool (*check)(const wn_packed_t *packed, unsigned lines);

    /* Adds 1 to WN_SUM_MAX_TERMS packed chunks, in order, starting from +0. Integers wrap. Floats
     * round to nearest and keep denormals whatever mode the caller has set, raise no trap, and give
     * one canonical NaN (positive, quiet, no payload). Half types are added as fp32, and rounded
     * once.
     *
     * Writes the lines of @target where the sum is not zero, and clears the other lines in
     * @to_clear, which may name lines past the end. No other line is written. @target may be the
     * data of a view among @operands. @scan describes the sum. */
    void (*sum)(wn_type_t type, const wn_packed_t *operands, unsigned count, unsigned lines,
                void *target, const wn_lines_t *to_clear, wn_scan_t *scan);

    /* Copies a packed sum to @target, writing the same lines as sum(). */
    void (*unpack)(const wn_packed_t *packed, unsigned lines, void *target,
                   const wn_lines_t *to_clear);

    /* Takes out of @scan's live lines those in which no float's magnitude has bits above @limit.
     * They stay dirty. Gives the number of non-zero words in them. */
    uint32_t (*drop)(wn_type_t type, const void *source, uint64_t limit, wn_scan_t *scan);

    /* Codes any @size bytes, compactly if they are floats of @type. Gives the new size; 0 if that
     * might exceed @room, or for an integer type. */
    size_t (*compress)(wn_type_t type, const void *source, size_t size, void *target, size_t room);

    /* Undoes that. False, having stayed within both buffers, unless it gives exactly @size bytes.
     */
    bool (*decompress)(wn_type_t type, const void *source, size_t compressed, void *target,
                       size_t size);
} wn_codec_t;

/* A view of the scanned chunk at @values, with the size that it packs to. */
static inline wn_packed_t wn_packed_view(const wn_codec_t *codec, const void *values,
                                         const wn_scan_t *scan, unsigned lines)
{
    wn_packed_t view = {values, scan, codec->measure(scan, lines).size, WN_PACKING_VIEW, 0};

    return view;
}

/* The kernels that this processor can run, fastest first and portable last; then NULL. */
const wn_codec_t *wn_codec_at(unsigned index);

/* The kernels called @name, or NULL if this build or this processor lacks them. */
const wn_codec_t *wn_codec_named(const char *name);

/* Whether stream() is the better way to pack much for another core of this processor. */
bool wn_codec_streaming_pays(void);

#endif
