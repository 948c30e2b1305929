/* Reading a plan file. Its tree is nested lists, so it can have no cycle. */
#include "agg/chart.h"

#include "agg/wire.h"
#include "base/json.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wn_chart_t *chart;
    wn_document_t document;
    const json_t **values; /* of the nodes */
    size_t capacity;
} reader_t;

static json_t *member(const json_t *object, const char *key)
{
    return wn_json.json_object_get(object, key);
}

static bool reader_grow(reader_t *reader)
{
    wn_chart_t *chart = reader->chart;
    size_t capacity = 2 * reader->capacity + WN_PLAN_RADIX_MAX;
    void *nodes = realloc(chart->nodes, capacity * sizeof *chart->nodes);
    void *hosts = realloc(chart->hosts, capacity * sizeof *chart->hosts);
    void *values = realloc((void *)reader->values, capacity * sizeof(json_t *));

    chart->nodes = nodes != NULL ? nodes : chart->nodes;
    chart->hosts = hosts != NULL ? hosts : chart->hosts;
    reader->values = values != NULL ? values : reader->values;
    reader->capacity = capacity;
    return (nodes != NULL && hosts != NULL && values != NULL) ||
           wn_document_fail(&reader->document, "out of memory");
}

static bool add_node(reader_t *reader, const json_t *value, int parent)
{
    wn_chart_t *chart = reader->chart;

    if (chart->node_count == reader->capacity && !reader_grow(reader)) {
        return false;
    }
    reader->values[chart->node_count] = value;
    chart->nodes[chart->node_count++] =
        (wn_chart_node_t){parent, parent < 0 ? 0 : chart->nodes[parent].depth + 1};
    return true;
}

static bool read_host(reader_t *reader, int node)
{
    const char *name = wn_json.json_string_value(reader->values[node]);
    wn_chart_t *chart = reader->chart;

    if (name == NULL || *name == '\0' || strlen(name) > WN_HOST_NAME_MAX) {
        return wn_document_fail(&reader->document,
                                "a member of the tree must be a list, or a host's name of 1 to %d "
                                "bytes",
                                WN_HOST_NAME_MAX);
    }
    if (chart->host_count == WN_CHART_HOSTS_MAX) {
        return wn_document_fail(&reader->document, "the tree has over %d hosts",
                                WN_CHART_HOSTS_MAX);
    }

    wn_chart_host_t *host = &chart->hosts[chart->host_count++];
    *host = (wn_chart_host_t){.node = node};
    memcpy(host->name, name, strlen(name));
    return true;
}

static bool read_group(reader_t *reader, int node)
{
    const json_t *list = reader->values[node];
    size_t size = wn_json.json_array_size(list);
    bool is_sound = true;

    if (size == 0 || size > WN_PLAN_RADIX_MAX) {
        return wn_document_fail(&reader->document,
                                "a group of the tree has %zu members, and must have 1 to %d", size,
                                WN_PLAN_RADIX_MAX);
    }
    if (reader->chart->nodes[node].depth == WN_CHART_DEPTH_MAX) {
        return wn_document_fail(&reader->document, "the tree is more than %d groups deep",
                                WN_CHART_DEPTH_MAX);
    }
    for (size_t i = 0; i < size && is_sound; i++) {
        is_sound = add_node(reader, wn_json.json_array_get(list, i), node);
    }
    return is_sound;
}

/* A host begins with its name. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool read_tree(reader_t *reader, const json_t *tree)
{
    wn_chart_t *chart = reader->chart;

    if (!json_is_array(tree)) {
        return wn_document_fail(&reader->document, "it lacks a \"tree\", a list of hosts or lists");
    }

    bool is_sound = add_node(reader, tree, -1);
    for (int node = 0; is_sound && (size_t)node < chart->node_count; node++) {
        is_sound = json_is_array(reader->values[node]) ? read_group(reader, node)
                                                       : read_host(reader, node);
    }
    if (!is_sound) {
        return false;
    }
    qsort(chart->hosts, chart->host_count, sizeof *chart->hosts, compare_names);
    for (size_t i = 1; i < chart->host_count; i++) {
        if (strcmp(chart->hosts[i - 1].name, chart->hosts[i].name) == 0) {
            return wn_document_fail(&reader->document,
                                    "%s is in the tree twice, and would be counted twice",
                                    chart->hosts[i].name);
        }
    }
    return true;
}

static wn_chart_host_t *find_exactly(const wn_chart_t *chart, const char *name)
{
    return bsearch(name, chart->hosts, chart->host_count, sizeof *chart->hosts, compare_names);
}

static bool read_weights(reader_t *reader, json_t *weights, size_t class)
{
    if (weights != NULL && !json_is_object(weights)) {
        return wn_document_fail(&reader->document, "weights must be an object, {\"HOST\": 1, ...}");
    }
    for (void *at = wn_json.json_object_iter(weights); at != NULL;
         at = wn_json.json_object_iter_next(weights, at)) {
        wn_chart_host_t *host = find_exactly(reader->chart, wn_json.json_object_iter_key(at));
        size_t weight = 0;

        if (host == NULL) {
            return wn_document_fail(&reader->document, "%.71s has a weight, but is not in the tree",
                                    wn_json.json_object_iter_key(at));
        }
        if (!wn_document_size(&reader->document, wn_json.json_object_iter_value(at), "a weight", 0,
                              UINT8_MAX, &weight)) {
            return false;
        }
        host->weight[class] = weight;
    }
    return true;
}

/* @value may be NULL, for the defaults. */
static bool read_class(reader_t *reader, json_t *value)
{
    const wn_document_t *document = &reader->document;
    wn_chart_t *chart = reader->chart;
    wn_class_t class = {.up_to = SIZE_MAX, .span_max = WN_WIRE_SPAN_MAX};
    size_t weight = 1;

    if ((value != NULL && !wn_document_object(document, value, "a class",
                                              "up_to_bytes|span_bytes|default_weight|weights")) ||
        !wn_document_size(document, member(value, "up_to_bytes"), "up_to_bytes", 1, SIZE_MAX,
                          &class.up_to) ||
        !wn_document_size(document, member(value, "span_bytes"), "span_bytes", WN_WIRE_SPAN_MIN,
                          WN_WIRE_SPAN_MAX, &class.span_max) ||
        !wn_document_size(document, member(value, "default_weight"), "default_weight", 0, UINT8_MAX,
                          &weight)) {
        return false;
    }
    if (chart->class_count > 0 && class.up_to <= chart->classes[chart->class_count - 1].up_to) {
        return wn_document_fail(document, "up_to_bytes must rise from each class to the next, and "
                                          "only the last may lack it");
    }
    class.span_max -= class.span_max % WN_LINE_BYTES;
    for (size_t i = 0; i < chart->host_count; i++) {
        chart->hosts[i].weight[chart->class_count] = weight;
    }
    chart->classes[chart->class_count] = class;
    return read_weights(reader, member(value, "weights"), chart->class_count++);
}

static bool read_classes(reader_t *reader, const json_t *list)
{
    size_t count = wn_json.json_array_size(list);
    bool is_sound = true;

    if (list == NULL) {
        return read_class(reader, NULL);
    }
    if (count == 0 || count > WN_PLAN_MAX_CLASSES) {
        return wn_document_fail(&reader->document, "classes must be a list of 1 to %d",
                                WN_PLAN_MAX_CLASSES);
    }
    for (size_t i = 0; i < count && is_sound; i++) {
        is_sound = read_class(reader, wn_json.json_array_get(list, i));
    }
    return is_sound;
}

static bool read_hybrid(reader_t *reader, json_t *value)
{
    const wn_document_t *document = &reader->document;
    wn_hybrid_rule_t *rule = &reader->chart->hybrid;

    if (value == NULL) {
        return true;
    }
    *rule = (wn_hybrid_rule_t){.to_bytes = SIZE_MAX, .density = 0.9};
    return wn_document_object(document, value, "hybrid", "from_bytes|to_bytes|density") &&
           wn_document_size(document, member(value, "from_bytes"), "from_bytes", 0, SIZE_MAX,
                            &rule->from_bytes) &&
           wn_document_size(document, member(value, "to_bytes"), "to_bytes", rule->from_bytes,
                            SIZE_MAX, &rule->to_bytes) &&
           wn_document_real(document, member(value, "density"), "density", 0, 1, &rule->density);
}

bool wn_chart_parse(wn_chart_t *chart, const char *path, const char *text, size_t size,
                    wn_cause_t *cause)
{
    reader_t reader = {.chart = chart};
    wn_document_t *document = &reader.document;

    *chart = (wn_chart_t){0};

    bool is_sound =
        wn_document_parse(document, path, text, size, WN_CHART_FORMAT, WN_CHART_VERSION, cause) &&
        wn_document_object(document, document->root, "the plan",
                           "format|version|tree|classes|hybrid|predicted") &&
        read_tree(&reader, member(document->root, "tree")) &&
        read_classes(&reader, member(document->root, "classes")) &&
        read_hybrid(&reader, member(document->root, "hybrid"));
    free((void *)reader.values);
    wn_document_close(document);
    return is_sound;
}

void wn_chart_cleanup(wn_chart_t *chart)
{
    free(chart->nodes);
    free(chart->hosts);
    *chart = (wn_chart_t){0};
}

const wn_chart_host_t *wn_chart_find(const wn_chart_t *chart, const char *name)
{
    const wn_chart_host_t *host = find_exactly(chart, name);
    char brief[WN_HOST_NAME_MAX + 1];

    snprintf(brief, sizeof brief, "%.*s", (int)strcspn(name, "."), name);
    return host != NULL ? host : find_exactly(chart, brief);
}
