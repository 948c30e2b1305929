#include "agg/wire.h"

#include "agg/call.h"
#include "base/util.h"

#include <string.h>

size_t wn_wire_header_size(const wn_header_t *header)
{
    bool has_tally = header->kind == WN_KIND_ROLL_CHILD || header->kind == WN_KIND_ROLL_REST ||
                     header->kind == WN_KIND_ABORT;

    if (header->kind == WN_KIND_BRIEFING) {
        return offsetof(wn_header_t, briefing) + sizeof header->briefing;
    }
    return has_tally ? sizeof *header : offsetof(wn_header_t, tally);
}

static bool briefing_is_sound(const wn_header_t *header)
{
    const wn_briefing_t *briefing = &header->briefing;

    return header->type < WN_TYPE_COUNT && header->count <= 2 * WN_COUNT_MAX &&
           briefing->aid != WN_AID_NONE && briefing->aid < WN_AID_COUNT &&
           briefing->aggregators <= WN_AGGREGATORS_MAX && briefing->seat < briefing->aggregators &&
           briefing->reserved == 0;
}

bool wn_wire_read_header(const wn_message_t *message, wn_header_t *header)
{
    memset(header, 0, sizeof *header);
    memcpy(header, message->header, WN_MIN(message->header_size, sizeof *header));
    return message->header_size == wn_wire_header_size(header) && header->kind < WN_KIND_COUNT &&
           header->reserved == 0 && header->is_squeezed <= (message->packet != NULL) &&
           (message->packet != NULL) == (header->kind < WN_FLOW_COUNT) &&
           (header->kind != WN_KIND_BRIEFING || briefing_is_sound(header)) &&
           header->tally.least.type < WN_TYPE_COUNT && header->tally.greatest.type < WN_TYPE_COUNT;
}

static size_t data_offset(size_t record_offset, uint8_t packing)
{
    size_t end = record_offset + sizeof(wn_record_t);

    return packing == WN_PACKING_RAW ? wn_round_up(end, WN_LINE_BYTES) : end;
}

void *wn_wire_append(wn_packet_t *packet, size_t span, const wn_piece_t *piece)
{
    wn_record_t record = {(uint32_t)span, piece->size, piece->packing, piece->pages};
    size_t padding = packet->size + sizeof record;
    size_t start = data_offset(packet->size, piece->packing);

    memcpy(packet->data + packet->size, &record, sizeof record);
    if (start > padding) {
        memset(packet->data + padding, 0, start - padding);
    }
    packet->size = start + piece->size;
    return packet->data + start;
}

void wn_wire_attach(wn_packet_t *packet, size_t span, const wn_piece_t *piece,
                    wn_attachment_t attachment)
{
    wn_wire_append(packet, span, piece);
    packet->size -= piece->size;
    packet->attachment = attachment;
}

bool wn_wire_read_record(const wn_packet_t *packet, size_t *offset, size_t *span, wn_piece_t *piece)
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
    *piece = (wn_piece_t){.data = packet->data + start,
                          .size = record.size,
                          .packing = record.packing,
                          .pages = record.pages};
    *span = record.span;
    *offset = start + record.size;
    return true;
}
