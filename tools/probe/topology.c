#include "tools/probe/topology.h"

#include "base/json.h"
#include "tools/common/file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static double rounded(double value)
{
    return fmax(round(value * 100), 1) / 100;
}

/* A figure that was not measured is 0, and is left out. */
static json_t *set_figure(json_t *object, const char *key, double value)
{
    return value > 0 ? wn_json_set(object, key, wn_json.json_pack("f", rounded(value))) : object;
}

static json_t *host_to_json(const wn_probe_host_t *host, double link_mbit)
{
    /* A lone host has no link to measure, but the format asks for one. */
    double link = link_mbit > 0 ? link_mbit : host->copy_mbit;
    json_t *object = wn_json.json_pack("{ss si sf}", "name", host->name, "ranks", host->ranks,
                                       "link_mbit", rounded(link));

    object = set_figure(object, "latency_us", host->latency_us);
    object = set_figure(object, "local_mbit", host->local_mbit);
    object = set_figure(object, "local_latency_us", host->local_latency_us);
    return set_figure(object, "copy_mbit", host->copy_mbit);
}

static json_t *switch_to_json(const wn_probe_topology_t *topology, int index)
{
    const wn_probe_shape_t *shape = &topology->shape;
    json_t *hosts = wn_json.json_pack("[]");
    double latency = INFINITY;

    for (int i = 0; i < shape->hosts; i++) {
        if (shape->switch_of[i] == index) {
            hosts = wn_json_append(hosts, wn_json.json_pack("s", topology->hosts[i].name));
            latency = fmin(latency, topology->hosts[i].cross_latency_us);
        }
    }

    json_t *object = wn_json.json_pack("{so sf}", "hosts", hosts, "uplink_mbit",
                                       rounded(shape->uplink_mbit[index]));
    return set_figure(object, "latency_us", latency);
}

static json_t *timing_to_json(const wn_probe_timing_t *timing)
{
    return wn_json.json_pack("{so sf sf sf}", "bytes", wn_json_count(timing->bytes), "density",
                             timing->density, "mpi_us", rounded(timing->mpi_us), "winnow_us",
                             rounded(timing->winnow_us));
}

static json_t *topology_to_json(const wn_probe_topology_t *topology)
{
    json_t *hosts = wn_json.json_pack("[]");
    json_t *switches = wn_json.json_pack("[]");
    json_t *timings = wn_json.json_pack("[]");

    for (int i = 0; i < topology->shape.hosts; i++) {
        hosts =
            wn_json_append(hosts, host_to_json(&topology->hosts[i], topology->shape.link_mbit[i]));
    }
    for (int i = 0; i < topology->shape.switches; i++) {
        switches = wn_json_append(switches, switch_to_json(topology, i));
    }
    for (size_t i = 0; i < topology->timing_count; i++) {
        timings = wn_json_append(timings, timing_to_json(&topology->timings[i]));
    }
    return wn_json.json_pack("{ss si so so so}", "format", "winnow-topology", "version", 1, "hosts",
                             hosts, "switches", switches, "race", timings);
}

static bool refuse(const char *path, const char *why, wn_cause_t *cause)
{
    return wn_fail(cause, false, "cannot write '%s': %s; name another file with -o", path, why);
}

bool wn_probe_topology_can_write(const char *path, wn_cause_t *cause)
{
    struct stat status;

    /* The rename would put a file in the place of a device or a link, such as /dev/stdout. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return refuse(path, "it is not a regular file", cause);
    }
    if ((access(path, W_OK) != 0 && errno != ENOENT) || !wn_file_can_replace(path)) {
        return refuse(path, strerror(errno), cause);
    }
    return wn_json_load(cause);
}

bool wn_probe_topology_write(const wn_probe_topology_t *topology, const char *path,
                             wn_cause_t *cause)
{
    if (!wn_json_load(cause)) {
        return false;
    }

    char *text = wn_json_text(topology_to_json(topology), WN_JSON_INDENTED);
    bool is_written =
        (text != NULL && wn_file_replace(path, text)) || refuse(path, strerror(errno), cause);
    free(text);
    return is_written;
}

void wn_probe_topology_free(wn_probe_topology_t *topology)
{
    wn_probe_shape_free(&topology->shape);
    free(topology->hosts);
}
