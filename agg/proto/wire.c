#include "agg/proto/wire.h"

#include "agg/mem/call.h"
#include "base/util.h"

#include <string.h>

size_t wn_wire_header_size(const wn_header_t *header)
{
    bool has_summary = header->kind == WN_KIND_AGREEMENT_CHILD ||
                       header->kind == WN_KIND_AGREEMENT_OUTSIDE || header->kind == WN_KIND_ABORT;

    if (header->kind == WN_KIND_ANNOUNCEMENT) {
        return offsetof(wn_header_t, announcement) + sizeof header->announcement;
    }
    if (header->kind == WN_KIND_VETO) {
        return offsetof(wn_header_t, vetoed_chunk) + sizeof header->vetoed_chunk;
    }
    return has_summary ? sizeof *header : offsetof(wn_header_t, summary);
}

static bool announcement_is_valid(const wn_header_t *header)
{
    const wn_announcement_t *announcement = &header->announcement;

    return header->type < WN_TYPE_COUNT && header->shape <= 2 * WN_COUNT_MAX &&
           announcement->share != WN_AGG_SHARE_NONE && announcement->share < WN_AGG_SHARE_COUNT &&
           announcement->aggregators <= WN_AGGREGATORS_MAX &&
           announcement->index < announcement->aggregators && announcement->reserved == 0;
}

bool wn_wire_read_header(const wn_message_t *message, wn_header_t *header)
{
    memset(header, 0, sizeof *header);
    memcpy(header, message->header, WN_MIN(message->header_size, sizeof *header));
    return message->header_size == wn_wire_header_size(header) && header->kind < WN_KIND_COUNT &&
           header->is_interleaved <= 1 && header->is_compressed <= (message->packet != NULL) &&
           (message->packet != NULL) == (header->kind < WN_FLOW_COUNT) &&
           (header->kind != WN_KIND_ANNOUNCEMENT || announcement_is_valid(header)) &&
           header->summary.least.type < WN_TYPE_COUNT &&
           header->summary.greatest.type < WN_TYPE_COUNT;
}

static size_t data_offset(size_t record_offset, uint8_t packing)
{
    size_t end = record_offset + sizeof(wn_record_t);

    return packing == WN_PACKING_RAW || packing == WN_RECORD_RUN ? wn_round_up(end, WN_LINE_BYTES)
                                                                 : end;
}

void *wn_wire_append(wn_packet_t *packet, size_t chunk, const wn_packed_t *packed)
{
    wn_record_t record = {(uint32_t)chunk, packed->size, packed->packing, packed->pages};
    size_t padding = packet->size + sizeof record;
    size_t start = data_offset(packet->size, packed->packing);

    memcpy(packet->data + packet->size, &record, sizeof record);
    if (start > padding) {
        memset(packet->data + padding, 0, start - padding);
    }
    packet->size = start + packed->size;
    return packet->data + start;
}

void wn_wire_attach(wn_packet_t *packet, size_t chunk, const wn_packed_t *packed,
                    wn_attachment_t attachment)
{
    wn_wire_append(packet, chunk, packed);
    packet->size -= packed->size;
    packet->attachment = attachment;
}

bool wn_wire_read_record(const wn_packet_t *packet, size_t *offset, size_t *chunk,
                         wn_packed_t *packed)
{
    wn_record_t record;

    if (*offset + sizeof record > packet->size) {
        return false;
    }
    memcpy(&record, packet->data + *offset, sizeof record);

    size_t start = data_offset(*offset, record.packing);
    if (start + record.size > packet->size) {
        return false;
    }
    *packed = (wn_packed_t){.data = packet->data + start,
                            .size = record.size,
                            .packing = record.packing,
                            .pages = record.pages};
    *chunk = record.chunk;
    *offset = start + record.size;
    return true;
}
