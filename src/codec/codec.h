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

/* The set of all lines. Passed as @to_clear, it means that the target may be uninitialised, so its
 * lines are cleared without being read. With any other set, each line is read first, and is not
 * written if it is already zero. */
extern const wn_lines_t wn_lines_all;
extern const wn_lines_t wn_lines_none;

/* The result of scanning a chunk. Lines past the chunk's end are in neither set. */
typedef struct {
    wn_lines_t live;  /* lines with a non-zero word */
    wn_lines_t dirty; /* lines with any bit set: the live ones, and those with a -0.0 */
    uint32_t words;   /* non-zero words */
    /* The chunk's values are scattered: its live lines are nearly empty, and it has no -0.0,
     * infinity or NaN. A sum in place can then leave most of it untouched. Only scan() sets this,
     * and never for 16-bit floats. */
    bool is_scattered;
} wn_scan_t;

/* How a packed chunk's data is laid out, little-endian. "Maps" are the non-zero words of the set of
 * live lines, 8 bytes each, in order; the packed chunk's pages field says which they are. */
typedef enum {
    WN_PACKING_EMPTY, /* no data: the chunk is all zeros */
    WN_PACKING_LINES, /* maps; each live line whole */
    WN_PACKING_WORDS, /* maps; a 16-bit mask for each live line, padded with 0 to a multiple of 4
                         bytes; the words that the masks name */
    WN_PACKING_RAW,   /* every line of the chunk */
    WN_PACKING_VIEW,  /* never sent: the chunk where it lies, of which only live lines are read
                         unless scan->is_scattered is set */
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

    /* Chooses the smallest packing for a scanned chunk, and returns the size, packing and pages
     * that it will have. Of two packings of equal size it takes the one that is cheaper to read. */
    wn_packed_t (*measure)(const wn_scan_t *scan, unsigned lines);

    /* Packs a chunk as measure() described in @packed, and writes exactly packed->size bytes to
     * @body. It reads only the live lines of @source; the others count as zero whatever they
     * hold. */
    void (*pack)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                 const wn_packed_t *packed, void *body);

    /* Like pack(), for a @body that another core will read. A raw chunk may keep its -0.0, which
     * sum() takes for +0.0. With @is_non_temporal, such a chunk may be written past the caches. */
    void (*pack_shared)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                        const wn_packed_t *packed, void *body, bool is_non_temporal);

    /* Whether a packed chunk from the network is well formed. The kernels below trust their input,
     * and stay within their buffers only if it has passed this check. */
    bool (*check)(const wn_packed_t *packed, unsigned lines);

    /* Adds 1 to WN_SUM_MAX_TERMS packed chunks, in order, starting from +0. Integers wrap. Floats
     * round to nearest and keep denormals whatever mode the caller has set, raise no trap, and give
     * one canonical NaN (positive, quiet, no payload). 16-bit floats are added as fp32, and rounded
     * once.
     *
     * Writes the lines of @target where the sum is not zero. @to_clear names the lines that may
     * hold old data, and may name lines past the end; those where the sum is zero are cleared. No
     * other line is written. @target may be the data of a view among @operands. On return, @scan
     * describes the sum. */
    void (*sum)(wn_type_t type, const wn_packed_t *operands, unsigned count, unsigned lines,
                void *target, const wn_lines_t *to_clear, wn_scan_t *scan);

    /* Adds plain arrays of @bytes, with the same bits as sum(), into @target, which may be one of
     * them. It reads each source up to the end of its last line. With @spares_zeros, it does not
     * write a page that is +0 and stays +0. */
    void (*sum_dense)(wn_type_t type, const void *const *sources, unsigned count, size_t bytes,
                      void *target, bool spares_zeros);

    /* Copies a packed sum to @target, writing the same lines as sum(). */
    void (*unpack)(const wn_packed_t *packed, unsigned lines, void *target,
                   const wn_lines_t *to_clear);

    /* Drops small values: removes from scan->live the lines in which no float's magnitude, compared
     * as bits, exceeds @limit. Those lines stay dirty. Returns the number of non-zero words in
     * them. */
    uint32_t (*drop)(wn_type_t type, const void *source, uint64_t limit, wn_scan_t *scan);

    /* Losslessly compresses any @size bytes, which shrink if they are floats of @type. Returns the
     * compressed size, or 0 if that might exceed @room or @type is an integer. */
    size_t (*compress)(wn_type_t type, const void *source, size_t size, void *target, size_t room);

    /* Reverses compress(). Returns false unless the input decodes to exactly @size bytes. It stays
     * within both buffers whatever the input. */
    bool (*decompress)(wn_type_t type, const void *source, size_t compressed, void *target,
                       size_t size);
} wn_codec_t;

/* Makes a view of the scanned chunk at @values. Its size is what the chunk would pack to. */
static inline wn_packed_t wn_packed_view(const wn_codec_t *codec, const void *values,
                                         const wn_scan_t *scan, unsigned lines)
{
    wn_packed_t view = {values, scan, codec->measure(scan, lines).size, WN_PACKING_VIEW, 0};

    return view;
}

/* Enumerates the kernel sets that this processor can run, fastest first and portable last. Returns
 * NULL past the end. */
const wn_codec_t *wn_codec_at(unsigned index);

/* The kernels called @name, or NULL if this build or this processor lacks them. */
const wn_codec_t *wn_codec_named(const char *name);

#endif
