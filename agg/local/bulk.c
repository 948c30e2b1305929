#include "agg/local/bulk.h"

#include "base/assert.h"

enum {
    PAIR_WINDOW = 8,

    /* Each change of a counter costs every reader a cache miss. So a stage publishes its counter
     * only after this many chunks, or once it has moved this many bytes. */
    BURST_CHUNKS = 4,
    BURST_BYTES = 8 * 1024,

    /* A shorter copy could not make up for the fence after non-temporal stores. */
    LONG_COPY_BYTES = 8 * 1024,
};

/* A place in a ring starts with this. A raw chunk follows at the next line, and any other at once,
 * so that the sparsest take a single line. */
typedef struct {
    uint16_t size;
    uint8_t packing;
    uint8_t pages;
    uint32_t padding;
} record_t;

static size_t data_offset(unsigned packing)
{
    return packing == WN_PACKING_RAW ? WN_LINE_BYTES : sizeof(record_t);
}

static wn_packed_t record_read(const uint8_t *place)
{
    const record_t *record = (const record_t *)place;

    return (wn_packed_t){.data = place + data_offset(record->packing),
                         .size = record->size,
                         .packing = record->packing,
                         .pages = record->pages};
}

/* Packs the scanned @values of @chunk at @place, in one of our own rings. */
static void record_write(wn_local_sum_t *sum, const uint8_t *place, size_t chunk,
                         const void *values, const wn_scan_t *scan)
{
    const wn_codec_t *codec = sum->team->host->codec;
    unsigned lines = wn_buffer_lines(&sum->bulk.buffer, chunk);
    wn_packed_t packed = codec->measure(scan, lines);
    wn_copy_choice_t *choice = &sum->bulk.workspace->copy_choice;
    bool is_long_copy = packed.packing == WN_PACKING_RAW && packed.size >= LONG_COPY_BYTES;
    uint64_t started = is_long_copy && wn_copy_choice_is_trial(choice) ? wn_now() : 0;

    codec->pack_shared(sum->call->type, values, lines, scan, &packed,
                       (void *)(place + data_offset(packed.packing)),
                       is_long_copy && wn_copy_choice_is_non_temporal(choice));
    if (is_long_copy) {
        wn_copy_choice_count(choice, started != 0 ? (double)(wn_now() - started) / packed.size : 0);
    }
    *(record_t *)place = (record_t){packed.size, packed.packing, packed.pages, 0};
    sum->bytes_sent += sizeof(record_t) + packed.size;
}

static bool is_pair(const wn_local_sum_t *sum)
{
    return sum->team->ranks == 2;
}

static int owner_of(const wn_local_sum_t *sum, size_t chunk)
{
    return is_pair(sum) ? sum->team->rank : (int)(chunk % sum->team->ranks);
}

static const uint8_t *input_place(const wn_local_sum_t *sum, int rank, size_t chunk)
{
    const wn_local_bulk_t *bulk = &sum->bulk;

    return bulk->workspace->rings[rank] + chunk % bulk->input_places * bulk->stride;
}

static const uint8_t *sum_place(const wn_local_sum_t *sum, size_t chunk)
{
    const wn_local_bulk_t *bulk = &sum->bulk;

    return bulk->workspace->rings[owner_of(sum, chunk)] + WN_LOCAL_INPUT_RING_BYTES +
           chunk / sum->team->ranks % bulk->sum_places * bulk->stride;
}

static void counter_write(const wn_local_sum_t *sum, atomic_uint_least64_t *counter, size_t chunks)
{
    atomic_store_explicit(counter, sum->bulk.first_chunk + chunks, memory_order_release);
}

/* A counter may still be that of an earlier sum, or already that of the next. */
static size_t counter_read(const wn_local_sum_t *sum, const atomic_uint_least64_t *counter)
{
    uint64_t value = atomic_load_explicit(counter, memory_order_acquire);

    return WN_MIN(WN_MAX(value, sum->bulk.first_chunk) - sum->bulk.first_chunk,
                  sum->bulk.buffer.chunks);
}

/* With many ranks the chunks are shorter, so that the window has two for each owner. */
static void bulk_cut(wn_local_sum_t *sum)
{
    wn_local_bulk_t *bulk = &sum->bulk;
    size_t ranks = sum->team->ranks;
    size_t longest = WN_MIB / (2 * ranks) / WN_LINE_BYTES * WN_LINE_BYTES;
    wn_cut_t cut = {is_pair(sum) ? 1 : ranks,
                    WN_MIN(WN_MAX(longest, WN_WIRE_CHUNK_MIN), WN_CHUNK_BYTES)};

    wn_buffer_cut(&bulk->buffer, sum->call, cut);
    bulk->stride = bulk->buffer.chunk_bytes + WN_LINE_BYTES;
    bulk->window = is_pair(sum)
                       ? PAIR_WINDOW
                       : WN_MIN(WN_LOCAL_INPUT_RING_BYTES / bulk->stride, WN_LOCAL_WINDOW_MAX);

    /* A chunk that we have stored has been added by its owner, so its place is free. In a pair we
     * have added it ourselves, and know only that the other rank is at most a window behind. */
    bulk->input_places = is_pair(sum) ? 2 * bulk->window : bulk->window;

    /* All ranks have packed the chunk that we add, and so have stored those a window before it. */
    bulk->sum_places = wn_div_up(bulk->window, ranks);
    wn_assert(bulk->input_places * bulk->stride <= WN_LOCAL_INPUT_RING_BYTES &&
                  bulk->sum_places * bulk->stride <= WN_LOCAL_SUM_RING_BYTES,
              "%zu ranks, a window of %zu, a stride of %zu", ranks, bulk->window, bulk->stride);
}

void wn_local_bulk_begin(wn_local_sum_t *sum)
{
    wn_local_team_t *team = sum->team;
    wn_local_bulk_t *bulk = &sum->bulk;
    wn_mem_t *mem = &sum->buffer->workspace->mem.super;

    *bulk = (wn_local_bulk_t){.workspace = sum->buffer->workspace,
                              .first_chunk = team->chunks,
                              .added = is_pair(sum) ? 0 : team->rank};
    for (int rank = 0; rank < team->ranks; rank++) {
        bulk->workspace->rings[rank] =
            wn_shm_segment_at(team->host->segment, team->slots[rank]->rings);
    }
    bulk_cut(sum);
    team->chunks += bulk->buffer.chunks;
    mem->ops->begin(mem, &bulk->buffer, sum->call);
}

void wn_local_bulk_end(wn_local_sum_t *sum)
{
    wn_mem_t *mem = &sum->bulk.workspace->mem.super;

    mem->ops->end(mem);
    sum->input = mem->input_stats;
}

static void bulk_pack(wn_local_sum_t *sum)
{
    wn_local_bulk_t *bulk = &sum->bulk;
    wn_mem_t *mem = &bulk->workspace->mem.super;
    size_t first = bulk->packed;
    size_t end =
        WN_MIN(WN_MIN(bulk->buffer.chunks, bulk->stored + bulk->window), first + BURST_CHUNKS);
    uint64_t bytes_end = sum->bytes_sent + BURST_BYTES;
    wn_packed_t view;

    for (; bulk->packed < end && sum->bytes_sent < bytes_end &&
           mem->ops->read(mem, bulk->packed, &view) == WN_OK;
         bulk->packed++) {
        if (is_pair(sum) ? wn_buffer_is_for_others(&bulk->buffer, bulk->packed)
                         : owner_of(sum, bulk->packed) != sum->team->rank) {
            record_write(sum, input_place(sum, sum->team->rank, bulk->packed), bulk->packed,
                         view.data, view.scan);
        }
    }
    if (bulk->packed != first) {
        counter_write(sum, &sum->team->slot->packed, bulk->packed);
        sum->activity++;
    }
}

/* Fills @operands with the members of a group, for the chunk that is next to be added, and returns
 * their number. A member that is itself a group is added first, in the scratch memory. */
/* NOLINTNEXTLINE(misc-no-recursion): a plan has at most four levels */
static unsigned collect_group(wn_local_sum_t *sum, int level, int group, wn_packed_t *operands,
                              wn_scan_t *scans)
{
    const wn_local_team_t *team = sum->team;
    wn_local_workspace_t *workspace = sum->bulk.workspace;
    size_t chunk = sum->bulk.added;
    int size = wn_plan_group_size(team->plan, level, group);

    for (int i = 0; i < size; i++) {
        int member = wn_plan_member(team->plan, level, group, i);

        if (level > 0) {
            uint8_t *values =
                workspace->scratch + (size_t)((level - 1) * WN_PLAN_RADIX + i) * WN_CHUNK_BYTES;
            unsigned lines = wn_buffer_lines(&sum->bulk.buffer, chunk);
            wn_packed_t below[WN_PLAN_RADIX];
            wn_scan_t below_scans[WN_PLAN_RADIX];
            unsigned count = collect_group(sum, level - 1, member, below, below_scans);

            team->host->codec->sum(sum->call->type, below, count, lines, values, &wn_lines_none,
                                   &scans[i]);
            operands[i] = wn_packed_view(team->host->codec, values, &scans[i], lines);
        } else if (member == team->rank) {
            workspace->mem.super.ops->read(&workspace->mem.super, chunk, &operands[i]);
        } else {
            operands[i] = record_read(input_place(sum, member, chunk));
        }
    }
    return size;
}

static bool have_all_packed(wn_local_sum_t *sum, size_t chunk)
{
    const wn_local_team_t *team = sum->team;
    size_t least = sum->bulk.packed;

    if (chunk >= sum->bulk.all_packed) {
        for (int rank = 0; rank < team->ranks && least > chunk; rank++) {
            size_t packed =
                rank != team->rank ? counter_read(sum, &team->slots[rank]->packed) : least;

            least = WN_MIN(least, packed);
        }
        sum->bulk.all_packed = least > chunk ? least : sum->bulk.all_packed;
    }
    return chunk < sum->bulk.all_packed;
}

/* The other ranks' records are in their caches. Asking for all at once overlaps the misses. */
static void prefetch_records(const wn_local_sum_t *sum, size_t chunk)
{
    for (int rank = 0; rank < sum->team->ranks && chunk < sum->bulk.all_packed; rank++) {
        __builtin_prefetch(input_place(sum, rank, chunk));
    }
}

static void bulk_add_chunk(wn_local_sum_t *sum, size_t chunk)
{
    wn_local_bulk_t *bulk = &sum->bulk;
    wn_mem_t *mem = &bulk->workspace->mem.super;
    wn_packed_t operands[WN_PLAN_RADIX];
    wn_scan_t scans[WN_PLAN_RADIX];
    wn_scan_t scan;
    unsigned count = collect_group(sum, sum->team->plan->levels - 1, 0, operands, scans);
    const void *values = mem->ops->add(mem, chunk, operands, count, &scan);

    if (is_pair(sum)) {
        return;
    }
    if (wn_buffer_is_for_others(&bulk->buffer, chunk)) {
        record_write(sum, sum_place(sum, chunk), chunk, values, &scan);
    }
    counter_write(sum, &sum->team->slot->added, chunk + 1);
}

static void bulk_add(wn_local_sum_t *sum)
{
    wn_local_bulk_t *bulk = &sum->bulk;
    size_t step = is_pair(sum) ? 1 : sum->team->ranks;

    for (; have_all_packed(sum, bulk->added); bulk->added += step, sum->activity++) {
        if (!is_pair(sum) || wn_buffer_keeps(&bulk->buffer, bulk->added) != WN_KEEPS_NONE) {
            prefetch_records(sum, bulk->added + step);
            bulk_add_chunk(sum, bulk->added);
        }
    }
}

static void bulk_store(wn_local_sum_t *sum)
{
    const wn_local_team_t *team = sum->team;
    wn_local_bulk_t *bulk = &sum->bulk;
    wn_mem_t *mem = &bulk->workspace->mem.super;

    for (; bulk->stored < bulk->packed; bulk->stored++, sum->activity++) {
        int owner = owner_of(sum, bulk->stored);

        if (bulk->stored >=
            (owner == team->rank ? bulk->added : counter_read(sum, &team->slots[owner]->added))) {
            return;
        }
        if (owner != team->rank && wn_buffer_keeps(&bulk->buffer, bulk->stored) != WN_KEEPS_NONE) {
            wn_packed_t packed = record_read(sum_place(sum, bulk->stored));

            mem->ops->store(mem, bulk->stored, &packed);
        }
    }
}

wn_status_t wn_local_bulk_progress(wn_local_sum_t *sum)
{
    wn_local_bulk_t *bulk = &sum->bulk;
    wn_mem_t *mem = &bulk->workspace->mem.super;
    uint64_t activity = sum->activity;

    bulk_pack(sum);
    bulk_add(sum);
    bulk_store(sum);
    mem->ops->progress(mem, bulk->stored, sum->activity == activity);
    return bulk->stored == bulk->buffer.chunks ? WN_OK : WN_IN_PROGRESS;
}
