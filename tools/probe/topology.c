#include "tools/probe/topology.h"

#include "base/json.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUMP_FLAGS (JSON_INDENT(2) | JSON_REAL_PRECISION(10))

static double rounded(double value)
{
    return fmax(round(value * 100), 1) / 100;
}

/* What was not measured is 0, and is left out. */
static bool put_figure(json_t *object, const char *key, double value)
{
    return value <= 0 ||
           wn_json.json_object_set_new(object, key, wn_json.json_pack("f", rounded(value))) == 0;
}

static bool append(json_t *array, json_t *value)
{
    return wn_json.json_array_append_new(array, value) == 0;
}

static bool add_host(json_t *list, const wn_probe_host_t *host, double link_mbit)
{
    /* A lone host has no link to measure, but the format asks for one. */
    double link = link_mbit > 0 ? link_mbit : host->copy_mbit;
    json_t *entry = wn_json.json_pack("{sssisf}", "name", host->name, "ranks", host->ranks,
                                      "link_mbit", rounded(link));

    return append(list, entry) && put_figure(entry, "latency_us", host->latency_us) &&
           put_figure(entry, "local_mbit", host->local_mbit) &&
           put_figure(entry, "local_latency_us", host->local_latency_us) &&
           put_figure(entry, "copy_mbit", host->copy_mbit);
}

static bool add_switch(json_t *list, const wn_probe_topology_t *topology, int index)
{
    const wn_probe_shape_t *shape = &topology->shape;
    json_t *entry =
        wn_json.json_pack("{s[]sf}", "hosts", "uplink_mbit", rounded(shape->uplink_mbit[index]));
    double latency = INFINITY;
    bool ok = append(list, entry);

    for (int i = 0; ok && i < shape->hosts; i++) {
        if (shape->switch_of[i] == index) {
            ok = append(wn_json.json_object_get(entry, "hosts"),
                        wn_json.json_pack("s", topology->hosts[i].name));
            latency = fmin(latency, topology->hosts[i].cross_latency_us);
        }
    }
    return ok && put_figure(entry, "latency_us", latency);
}

static bool add_heat(json_t *list, const wn_probe_heat_t *heat)
{
    return append(list, wn_json.json_pack("{sIsfsfsf}", "bytes", (json_int_t)heat->bytes, "density",
                                          heat->density, "mpi_us", rounded(heat->mpi_us),
                                          "winnow_us", rounded(heat->winnow_us)));
}

static bool dump(const wn_probe_topology_t *topology, FILE *file)
{
    wn_document_t document = {.root =
                                  wn_json.json_pack("{sssis[]s[]s[]}", "format", "winnow-topology",
                                                    "version", 1, "hosts", "switches", "race")};
    json_t *root = document.root;
    bool ok = root != NULL;

    errno = EILSEQ; /* if nothing else sets it, Jansson refused a name that is not UTF-8 */
    for (int i = 0; ok && i < topology->shape.hosts; i++) {
        ok = add_host(wn_json.json_object_get(root, "hosts"), &topology->hosts[i],
                      topology->shape.link_mbit[i]);
    }
    for (int i = 0; ok && i < topology->shape.switches; i++) {
        ok = add_switch(wn_json.json_object_get(root, "switches"), topology, i);
    }
    for (size_t i = 0; ok && i < topology->heat_count; i++) {
        ok = add_heat(wn_json.json_object_get(root, "race"), &topology->heats[i]);
    }
    ok = ok && wn_json.json_dumpf(root, file, DUMP_FLAGS) == 0 && fputc('\n', file) != EOF;
    wn_document_close(&document);
    return ok;
}

static bool refuse(const char *path, const char *why, wn_cause_t *cause)
{
    return wn_fail(cause, false, "cannot write '%s': %s; name another file with -o", path, why);
}

/* The draft lies beside @path, as a rename cannot cross file systems. */
static FILE *open_draft(const char *path, char draft[PATH_MAX])
{
    if (snprintf(draft, PATH_MAX, "%s.%ld.tmp", path, (long)getpid()) < PATH_MAX) {
        return fopen(draft, "wx");
    }
    errno = ENAMETOOLONG;
    return NULL;
}

bool wn_probe_topology_can_write(const char *path, wn_cause_t *cause)
{
    char draft[PATH_MAX];
    struct stat status;
    FILE *file;

    /* The rename would put a file in the place of a device or a link, such as /dev/stdout. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return refuse(path, "it is not a regular file", cause);
    }
    if (access(path, W_OK) != 0 && errno != ENOENT) {
        return refuse(path, strerror(errno), cause);
    }
    file = open_draft(path, draft);
    if (file == NULL) {
        return refuse(path, strerror(errno), cause);
    }
    fclose(file);
    unlink(draft);
    return wn_json_load(cause);
}

bool wn_probe_topology_write(const wn_probe_topology_t *topology, const char *path,
                             wn_cause_t *cause)
{
    char draft[PATH_MAX];
    FILE *file;

    if (!wn_json_load(cause)) {
        return false;
    }
    file = open_draft(path, draft);
    if (file == NULL) {
        return refuse(path, strerror(errno), cause);
    }
    bool ok = dump(topology, file) && fflush(file) == 0 && fsync(fileno(file)) == 0;

    if (fclose(file) == 0 && ok && rename(draft, path) == 0) {
        return true;
    }
    refuse(path, strerror(errno), cause);
    unlink(draft);
    return false;
}

void wn_probe_topology_free(wn_probe_topology_t *topology)
{
    wn_probe_shape_free(&topology->shape);
    free(topology->hosts);
}
