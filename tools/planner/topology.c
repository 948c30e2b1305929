#include "tools/planner/topology.h"

#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    wn_topology_t *topology;
    wn_document_t document;
    char entry[40]; /* the one being read, for messages */
    char key[80];
    bool is_listed[WN_TOPOLOGY_HOSTS_MAX];
    int listed; /* hosts in the last list of names */
} reader_t;

typedef bool (*entry_reader_t)(reader_t *reader, json_t *entry);

#define reader_fail(reader, ...) wn_document_fail(&(reader)->document, __VA_ARGS__)

static json_t *member(const json_t *object, const char *key)
{
    return wn_json.json_object_get(object, key);
}

static const char *key_name(reader_t *reader, const char *key)
{
    snprintf(reader->key, sizeof reader->key, "%s.%s", reader->entry, key);
    return reader->key;
}

static bool require(reader_t *reader, const json_t *entry, const char *key)
{
    return member(entry, key) != NULL || reader_fail(reader, "%s lacks \"%s\"", reader->entry, key);
}

static bool read_real(reader_t *reader, const json_t *entry, const char *key, double least,
                      double most, double *number)
{
    return wn_document_real(&reader->document, member(entry, key), key_name(reader, key), least,
                            most, number);
}

static bool read_size(reader_t *reader, const json_t *entry, const char *key, size_t most,
                      size_t *number)
{
    return wn_document_size(&reader->document, member(entry, key), key_name(reader, key), 1, most,
                            number);
}

static bool read_rate(reader_t *reader, const json_t *entry, const char *key, double *rate)
{
    double mbit = *rate * 8;
    bool is_sound = read_real(reader, entry, key, 0.01, 1e8, &mbit);

    *rate = mbit / 8;
    return is_sound;
}

static bool read_list(reader_t *reader, const char *key, entry_reader_t read_entry)
{
    const json_t *list = member(reader->document.root, key);
    bool is_sound = true;

    if (list != NULL &&
        (!json_is_array(list) || wn_json.json_array_size(list) > WN_TOPOLOGY_HOSTS_MAX)) {
        return reader_fail(reader, "\"%s\" must be a list of at most %d objects", key,
                           WN_TOPOLOGY_HOSTS_MAX);
    }
    for (size_t i = 0; is_sound && i < wn_json.json_array_size(list); i++) {
        snprintf(reader->entry, sizeof reader->entry, "%s[%zu]", key, i);
        is_sound = read_entry(reader, wn_json.json_array_get(list, i));
    }
    return is_sound;
}

static int host_find(const wn_topology_t *topology, const char *name)
{
    for (int host = 0; host < topology->host_count; host++) {
        if (strcmp(topology->hosts[host].name, name) == 0) {
            return host;
        }
    }
    return -1;
}

/* A name of this kind needs no escapes in JSON or Graphviz. */
static bool is_host_name(const char *name)
{
    size_t length = 0;

    while (name != NULL && name[length] > ' ' && name[length] <= '~' &&
           strchr("\"\\", name[length]) == NULL) {
        length++;
    }
    return length > 0 && length <= WN_HOST_NAME_MAX && name[length] == '\0';
}

static bool read_name(reader_t *reader, const json_t *entry, wn_host_t *host)
{
    const char *name = wn_json.json_string_value(member(entry, "name"));

    if (!is_host_name(name)) {
        return reader_fail(reader, "%s must be 1 to %d ASCII characters, without spaces or quotes",
                           key_name(reader, "name"), WN_HOST_NAME_MAX);
    }
    snprintf(host->name, sizeof host->name, "%s", name);
    return host_find(reader->topology, name) < 0 ||
           reader_fail(reader, "\"hosts\" has %s twice", name);
}

static bool read_host(reader_t *reader, json_t *entry)
{
    wn_host_t host = {.ranks = 1,
                      .latency = 30,
                      .local_rate = 5000,
                      .local_latency = 0.5,
                      .copy_rate = 8750,
                      .may_add = true};
    bool is_sound = wn_document_object(
                        &reader->document, entry, reader->entry,
                        "name|ranks|link_mbit|latency_us|local_mbit|local_latency_us|copy_mbit") &&
                    read_name(reader, entry, &host) && require(reader, entry, "link_mbit") &&
                    read_size(reader, entry, "ranks", 4096, &host.ranks) &&
                    read_rate(reader, entry, "link_mbit", &host.link_rate) &&
                    read_rate(reader, entry, "local_mbit", &host.local_rate) &&
                    read_rate(reader, entry, "copy_mbit", &host.copy_rate) &&
                    read_real(reader, entry, "latency_us", 0, 1e7, &host.latency) &&
                    read_real(reader, entry, "local_latency_us", 0, 1e7, &host.local_latency);

    reader->topology->hosts[reader->topology->host_count++] = host;
    reader->topology->switches[0].hosts++;
    return is_sound;
}

/* Marks the hosts of @list in reader->is_listed. */
static bool read_names(reader_t *reader, const json_t *list, const char *what)
{
    memset(reader->is_listed, 0, sizeof reader->is_listed);
    reader->listed = 0;
    if (!json_is_array(list)) {
        return reader_fail(reader, "%s must be a list of hosts' names", what);
    }
    for (size_t i = 0; i < wn_json.json_array_size(list); i++) {
        const char *name = wn_json.json_string_value(wn_json.json_array_get(list, i));

        if (!is_host_name(name)) {
            return reader_fail(reader, "%s[%zu] must be a host's name", what, i);
        }

        int host = host_find(reader->topology, name);
        if (host < 0 || reader->is_listed[host]) {
            return reader_fail(reader, "%s has %s%s", what, name,
                               host < 0 ? ", which is not among the topology's hosts" : " twice");
        }
        reader->is_listed[host] = true;
        reader->listed++;
    }
    return true;
}

int wn_switch_depth(const wn_topology_t *topology, int at)
{
    int depth = 0;

    for (; at != 0; at = topology->switches[at].parent) {
        depth++;
    }
    return depth;
}

/* The smallest switch that holds all the listed hosts, or -1 if they cut across one. @held gets
 * how many of them each switch holds. */
static int switch_around(const reader_t *reader, int *held)
{
    const wn_topology_t *topology = reader->topology;
    int around = 0;

    for (int host = 0; host < topology->host_count; host++) {
        for (int at = topology->hosts[host].behind; reader->is_listed[host] && at != 0;
             at = topology->switches[at].parent) {
            held[at]++;
        }
    }
    for (int at = 1; at < topology->switch_count; at++) {
        if (held[at] == reader->listed) {
            around = topology->switches[at].hosts < topology->switches[around].hosts ? at : around;
        } else if (held[at] != 0 && held[at] != topology->switches[at].hosts) {
            return -1;
        }
    }
    return around;
}

/* Adds a switch. Until a rate is given for its uplink, that gets the rate of the fastest link
 * behind it. */
static int switch_insert(const reader_t *reader, int around, const int *held)
{
    wn_topology_t *topology = reader->topology;
    int index = topology->switch_count++;
    wn_switch_t added = {.parent = around, .hosts = reader->listed};

    for (int at = 1; at < index; at++) {
        if (held[at] > 0 && topology->switches[at].parent == around) {
            topology->switches[at].parent = index;
        }
    }
    for (int i = 0; i < topology->host_count; i++) {
        wn_host_t *host = &topology->hosts[i];

        if (reader->is_listed[i]) {
            host->behind = host->behind == around ? index : host->behind;
            added.uplink_rate = WN_MAX(added.uplink_rate, host->link_rate);
        }
    }
    topology->switches[index] = added;
    return index;
}

static bool check_depth(reader_t *reader)
{
    for (int at = 1; at < reader->topology->switch_count; at++) {
        if (wn_switch_depth(reader->topology, at) > WN_TOPOLOGY_DEPTH_MAX) {
            return reader_fail(reader, "%s nests switches more than %d deep", reader->entry,
                               WN_TOPOLOGY_DEPTH_MAX);
        }
    }
    return true;
}

/* An entry with the same hosts as a known switch amends that switch. */
static bool read_switch(reader_t *reader, json_t *entry)
{
    wn_switch_t *switches = reader->topology->switches;
    int held[2 * WN_TOPOLOGY_HOSTS_MAX] = {0};

    if (!wn_document_object(&reader->document, entry, reader->entry,
                            "hosts|uplink_mbit|latency_us") ||
        !read_names(reader, member(entry, "hosts"), key_name(reader, "hosts"))) {
        return false;
    }
    if (reader->listed == 0) {
        return reader_fail(reader, "%s is empty", key_name(reader, "hosts"));
    }

    int at = switch_around(reader, held);
    if (at < 0) {
        return reader_fail(reader, "%s overlaps another switch: they must be disjoint or nested",
                           reader->entry);
    }
    if (switches[at].hosts > reader->listed) {
        at = switch_insert(reader, at, held);
    }
    return check_depth(reader) &&
           read_rate(reader, entry, "uplink_mbit", &switches[at].uplink_rate) &&
           read_real(reader, entry, "latency_us", 0, 1e7, &switches[at].latency);
}

static bool read_timing(reader_t *reader, json_t *entry)
{
    wn_timing_t *timing = &reader->topology->timings[reader->topology->timing_count++];

    return wn_document_object(&reader->document, entry, reader->entry,
                              "bytes|density|mpi_us|winnow_us") &&
           require(reader, entry, "bytes") && require(reader, entry, "density") &&
           require(reader, entry, "mpi_us") && require(reader, entry, "winnow_us") &&
           read_size(reader, entry, "bytes", WN_MIB * WN_MIB, &timing->bytes) &&
           read_real(reader, entry, "density", 0, 1, &timing->density) &&
           read_real(reader, entry, "mpi_us", 0, 1e12, &timing->mpi_time) &&
           read_real(reader, entry, "winnow_us", 0, 1e12, &timing->winnow_time);
}

/* The switches' sets of hosts are disjoint or nested, so there are fewer than twice as many
 * switches as hosts. */
static bool topology_allocate(reader_t *reader)
{
    wn_topology_t *topology = reader->topology;

    topology->hosts = calloc(WN_TOPOLOGY_HOSTS_MAX, sizeof *topology->hosts);
    topology->switches = calloc(WN_TOPOLOGY_HOSTS_MAX, 2 * sizeof *topology->switches);
    topology->timings = calloc(WN_TOPOLOGY_HOSTS_MAX, sizeof *topology->timings);
    return (topology->hosts != NULL && topology->switches != NULL && topology->timings != NULL) ||
           reader_fail(reader, "out of memory");
}

bool wn_topology_parse(wn_topology_t *topology, const char *path, const char *text, size_t size,
                       wn_cause_t *cause)
{
    reader_t reader = {.topology = topology};
    wn_document_t *document = &reader.document;

    *topology = (wn_topology_t){.switch_count = 1, .density = 1};

    bool is_sound = wn_document_parse(document, path, text, size, "winnow-topology", 1, cause) &&
                    wn_document_object(document, document->root, "the topology",
                                       "format|version|hosts|switches|race") &&
                    topology_allocate(&reader) && read_list(&reader, "hosts", read_host) &&
                    (topology->host_count > 0 || reader_fail(&reader, "it has no \"hosts\"")) &&
                    read_list(&reader, "switches", read_switch) &&
                    read_list(&reader, "race", read_timing);
    wn_document_close(document);
    return is_sound;
}

/* Restricts the hosts that may add to those listed under @key, or to those not listed there. */
static bool read_adders(reader_t *reader, const char *key, bool keeps_listed)
{
    const json_t *list = member(reader->document.root, key);
    wn_topology_t *topology = reader->topology;
    int adders = 0;

    if (list == NULL) {
        return true;
    }
    if (!read_names(reader, list, key)) {
        return false;
    }
    for (int host = 0; host < topology->host_count; host++) {
        topology->hosts[host].may_add &= reader->is_listed[host] == keeps_listed;
        adders += topology->hosts[host].may_add;
    }
    return adders > 0 || reader_fail(reader, "\"%s\" leaves no host to add", key);
}

bool wn_sketch_parse(wn_topology_t *topology, const char *path, const char *text, size_t size,
                     wn_cause_t *cause)
{
    reader_t reader = {.topology = topology};
    wn_document_t *document = &reader.document;
    bool is_sound = wn_document_parse(document, path, text, size, "winnow-sketch", 1, cause) &&
                    wn_document_object(document, document->root, "the sketch",
                                       "format|version|switches|relays|spare|density") &&
                    read_list(&reader, "switches", read_switch) &&
                    read_adders(&reader, "relays", true) && read_adders(&reader, "spare", false) &&
                    wn_document_real(document, member(document->root, "density"), "density", 0, 1,
                                     &topology->density);

    wn_document_close(document);
    return is_sound;
}

void wn_topology_cleanup(wn_topology_t *topology)
{
    free(topology->hosts);
    free(topology->switches);
    free(topology->timings);
    *topology = (wn_topology_t){0};
}
