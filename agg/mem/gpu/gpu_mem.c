#include "agg/mem/gpu/gpu_mem.h"

#include <string.h>

/* Reading a chunk takes next to no time, unless its packed chunk is large. */
enum { BURST = 128, DENSE_BURST = 4, DENSE_BYTES = WN_CHUNK_BYTES / 4 };

static wn_gpu_mem_t *gpu_mem(wn_mem_t *mem)
{
    return (wn_gpu_mem_t *)mem;
}

static void device_begin(wn_mem_t *mem, wn_buffer_t *buffer, WN_UNUSED const wn_call_t *call)
{
    wn_gpu_mem_t *self = gpu_mem(mem);

    mem->burst = DENSE_BURST;
    self->buffer = buffer;
    wn_pack_queue_begin(&self->pack_queue, buffer, self->lending);
    wn_unpack_queue_begin(&self->unpack_queue, buffer);
}

/* Even if the call has failed, a chunk that is finished must reach the target. */
static void device_end(wn_mem_t *mem)
{
    wn_unpack_queue_submit(&gpu_mem(mem)->unpack_queue);
    mem->input_stats = gpu_mem(mem)->pack_queue.input_stats;
}

static wn_status_t device_read(wn_mem_t *mem, size_t chunk, wn_packed_t *packed)
{
    wn_status_t status = wn_pack_queue_read(&gpu_mem(mem)->pack_queue, chunk, packed);

    if (status == WN_OK) {
        mem->burst = packed->size >= DENSE_BYTES ? DENSE_BURST : BURST;
    }
    return status;
}

static wn_status_t device_reserve(wn_mem_t *mem)
{
    return wn_unpack_queue_reserve(&gpu_mem(mem)->unpack_queue);
}

static void device_store(wn_mem_t *mem, size_t chunk, const wn_packed_t *sum)
{
    wn_gpu_mem_t *self = gpu_mem(mem);
    wn_keeps_t keeps = wn_buffer_keeps(self->buffer, chunk);

    if (keeps == WN_KEEPS_ALL) {
        memcpy(wn_unpack_queue_append(&self->unpack_queue, chunk, sum, false), sum->data,
               sum->size);
    } else if (keeps == WN_KEEPS_PART) {
        self->codec->unpack(sum, wn_buffer_lines(self->buffer, chunk), self->scratch,
                            &wn_lines_all);
        wn_mem_store_part(mem, self->buffer, chunk, self->scratch);
    }
}

static void device_add_to_input(wn_mem_t *mem, size_t chunk, const wn_packed_t *other)
{
    memcpy(wn_unpack_queue_append(&gpu_mem(mem)->unpack_queue, chunk, other, true), other->data,
           other->size);
}

static const void *device_add(wn_mem_t *mem, size_t chunk, const wn_packed_t *operands,
                              unsigned count, wn_scan_t *scan)
{
    wn_gpu_mem_t *self = gpu_mem(mem);
    unsigned lines = wn_buffer_lines(self->buffer, chunk);
    wn_type_t type = self->buffer->type;
    wn_keeps_t keeps = wn_buffer_keeps(self->buffer, chunk);

    self->codec->sum(type, operands, count, lines, self->scratch,
                     keeps == WN_KEEPS_PART ? &wn_lines_all : &wn_lines_none, scan);
    if (keeps == WN_KEEPS_ALL) {
        wn_packed_t sum = self->codec->measure(scan, lines);

        self->codec->pack(type, self->scratch, lines, scan, &sum,
                          wn_unpack_queue_append(&self->unpack_queue, chunk, &sum, false));
    } else if (keeps == WN_KEEPS_PART) {
        wn_mem_store_part(mem, self->buffer, chunk, self->scratch);
    }
    return self->scratch;
}

static wn_status_t device_progress(wn_mem_t *mem, size_t base, WN_UNUSED bool is_idle)
{
    wn_gpu_mem_t *self = gpu_mem(mem);

    if (base == self->buffer->chunks) {
        wn_unpack_queue_submit(&self->unpack_queue);
    }
    return wn_pack_queue_progress(&self->pack_queue, base);
}

static void device_copy(wn_mem_t *mem, void *target, const void *source, size_t size)
{
    wn_device_t *device = gpu_mem(mem)->pack_queue.device;

    device->ops->copy(device, target, source, size);
}

static wn_status_t device_fetch(wn_mem_t *mem, size_t chunk)
{
    return wn_pack_queue_fetch(&gpu_mem(mem)->pack_queue, chunk);
}

static bool device_lends(wn_mem_t *mem, size_t chunk)
{
    return wn_pack_queue_lends(&gpu_mem(mem)->pack_queue, chunk);
}

static wn_attachment_t device_lend(wn_mem_t *mem, size_t chunk)
{
    return wn_pack_queue_lend(&gpu_mem(mem)->pack_queue, chunk);
}

void wn_gpu_mem_init(wn_gpu_mem_t *mem, wn_device_t *device, const wn_codec_t *codec)
{
    static const wn_mem_ops_t ops = {
        .begin = device_begin,
        .end = device_end,
        .read = device_read,
        .reserve = device_reserve,
        .store = device_store,
        .add = device_add,
        .add_to_input = device_add_to_input,
        .progress = device_progress,
        .copy = device_copy,
        .fetch = device_fetch,
        .lends = device_lends,
        .lend = device_lend,
    };

    *mem = (wn_gpu_mem_t){.super.ops = &ops,
                          .codec = codec,
                          .pack_queue.device = device,
                          .unpack_queue.device = device};
}
