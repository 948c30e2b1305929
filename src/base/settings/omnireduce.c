#include "base/settings/omnireduce.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_PORT = 19875 }; /* OmniReduce's */

typedef struct known_key known_key_t;

struct known_key {
    const char *name;
    wn_status_t (*take)(wn_sources_t *sources, const known_key_t *key, const wn_ini_entry_t *entry);
    const char *setting;
};

/* The section's first entry for @name, or NULL. */
static const wn_ini_entry_t *entry_find(const wn_inifile_t *file, const char *name)
{
    for (size_t i = 0; i < file->count; i++) {
        if (strcasecmp(file->entries[i].section, WN_OMNIREDUCE_SECTION) == 0 &&
            strcasecmp(file->entries[i].key, name) == 0) {
            return &file->entries[i];
        }
    }
    return NULL;
}

static wn_status_t take_value(wn_sources_t *sources, const known_key_t *key,
                              const wn_ini_entry_t *entry)
{
    return wn_sources_take(sources, wn_setting_find(key->setting), entry, entry->value);
}

static wn_status_t take_unneeded(wn_sources_t *sources, const known_key_t *key,
                                 WN_UNUSED const wn_ini_entry_t *entry)
{
    size_t length = strlen(sources->unneeded);

    snprintf(sources->unneeded + length, sizeof sources->unneeded - length, "%s%s",
             length > 0 ? ", " : "", key->name);
    return WN_OK;
}

/* The port that @entry, which may be NULL, gives; 0 if it is not valid. */
static unsigned port_of(const wn_ini_entry_t *entry)
{
    unsigned port = DEFAULT_PORT;

    return entry == NULL || *entry->value == '\0' ||
                   wn_parse_number(entry->value, UINT16_MAX, &port)
               ? port
               : 0;
}

static wn_status_t take_port(wn_sources_t *sources, WN_UNUSED const known_key_t *key,
                             const wn_ini_entry_t *entry)
{
    if (port_of(entry) == 0) {
        return wn_inifile_fail(&sources->file, entry->line,
                               "%s=%.200s is not valid: expected 1..65535", entry->key,
                               entry->value);
    }
    return WN_OK;
}

/* Writes each host of @hosts into @list as HOST:PORT. False if they do not fit. */
static bool join_port(const char *hosts, unsigned port, char *list, size_t size)
{
    size_t used = 0;

    do {
        char host[sizeof(wn_endpoint_t)];
        struct in6_addr address;

        hosts += strspn(hosts, " \t");
        size_t length = strcspn(hosts, ", \t");
        snprintf(host, sizeof host, "%.*s", (int)length, hosts);
        hosts += length + strspn(hosts + length, " \t");

        bool is_ipv6 = inet_pton(AF_INET6, host, &address) == 1;
        used += snprintf(list + used, size - used, "%s%s%s%s:%u", used > 0 ? "," : "",
                         is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", port);
    } while (used < size && *hosts++ == ',');
    return used < size && hosts[-1] == '\0';
}

static wn_status_t take_addresses(wn_sources_t *sources, const known_key_t *key,
                                  const wn_ini_entry_t *entry)
{
    unsigned port = port_of(entry_find(&sources->file, "tcp_port"));
    wn_endpoints_t endpoints;

    if (*entry->value == '\0' || port == 0) {
        return WN_OK; /* a bad port is reported at its own line */
    }
    if (!join_port(entry->value, port, sources->aggregators, sizeof sources->aggregators) ||
        !wn_parse_endpoints(sources->aggregators, &endpoints)) {
        return wn_inifile_fail(&sources->file, entry->line,
                               "%s=%.200s is not valid: expected ADDR,... (at most %d, no ports)",
                               entry->key, entry->value, WN_ENDPOINTS_MAX);
    }
    return wn_sources_take(sources, wn_setting_find(key->setting), entry, sources->aggregators);
}

static const known_key_t keys[] = {
    {"aggregator_ips", take_addresses, "AGGREGATORS"},
    {"tcp_port", take_port, NULL},
    {"ib_hca", take_value, "IB_DEVICE"},
    {"ib_port", take_value, "IB_PORT"},
    {"gid_idx", take_value, "IB_GID_INDEX"},
    {"sl", take_value, "IB_SL"},
    {"num_threads", take_value, "THREADS"},
    {"worker_cores", take_value, "CORES"},
    {"aggregator_cores", take_value, "AGGREGATOR_CORES"},
    {"threshold", take_value, "THRESHOLD"},
    {"num_workers", take_unneeded, NULL},
    {"num_aggregators", take_unneeded, NULL},
    {"worker_ips", take_unneeded, NULL},
    {"buffer_size", take_unneeded, NULL},
    {"chunk_size", take_unneeded, NULL},
    {"bitmap_chunk_size", take_unneeded, NULL},
    {"message_size", take_unneeded, NULL},
    {"block_size", take_unneeded, NULL},
    {"gpu_devId", take_unneeded, NULL},
    {"direct_memory", take_unneeded, NULL},
    {"adaptive_blocksize", take_unneeded, NULL},
};

static const known_key_t *key_nearest(const char *name, size_t *distance)
{
    const known_key_t *nearest = keys;

    *distance = SIZE_MAX;
    for (const known_key_t *key = keys; key < keys + WN_COUNT_OF(keys); key++) {
        size_t next = wn_edit_distance(name, strlen(name), key->name);

        if (next < *distance) {
            *distance = next;
            nearest = key;
        }
    }
    return nearest;
}

bool wn_omnireduce_has_key(const char *name)
{
    size_t distance;

    key_nearest(name, &distance);
    return distance == 0;
}

wn_status_t wn_omnireduce_take(wn_sources_t *sources, const wn_ini_entry_t *entry)
{
    const wn_inifile_t *file = &sources->file;
    const wn_ini_entry_t *first = entry_find(file, entry->key);
    size_t distance;
    const known_key_t *key = key_nearest(entry->key, &distance);

    if (first != NULL && first != entry) {
        return wn_inifile_fail(file, entry->line, "%s is already set, on line %u: remove one",
                               entry->key, first->line);
    }
    if (distance == 0) {
        return key->take(sources, key, entry);
    }
    if (wn_setting_find(entry->key) != NULL) {
        return wn_inifile_fail(file, entry->line, "%s is Winnow's: put it under [winnow]",
                               entry->key);
    }
    if (distance <= WN_TYPO_DISTANCE_MAX) {
        return wn_inifile_fail(file, entry->line,
                               "%s is not a key of OmniReduce's: did you mean %s?", entry->key,
                               key->name);
    }
    return wn_inifile_fail(file, entry->line, "%s is not a key of OmniReduce's: remove it",
                           entry->key);
}
