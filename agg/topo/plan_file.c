/* Parses a plan file. The tree is written as nested lists, so it cannot have a cycle. */
#include "agg/topo/plan_file.h"

#include "base/json.h"
#include "codec/codec.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wn_plan_file_t *plan_file;
    wn_document_t document;
    const json_t **values; /* the JSON value of each node */
    size_t capacity;
} reader_t;

static json_t *member(const json_t *object, const char *key)
{
    return wn_json.json_object_get(object, key);
}

static bool reader_grow(reader_t *reader)
{
    wn_plan_file_t *plan_file = reader->plan_file;
    size_t capacity = 2 * reader->capacity + WN_PLAN_RADIX_MAX;
    void *nodes = realloc(plan_file->nodes, capacity * sizeof *plan_file->nodes);
    void *hosts = realloc(plan_file->hosts, capacity * sizeof *plan_file->hosts);
    void *values = realloc((void *)reader->values, capacity * sizeof(json_t *));

    plan_file->nodes = nodes != NULL ? nodes : plan_file->nodes;
    plan_file->hosts = hosts != NULL ? hosts : plan_file->hosts;
    reader->values = values != NULL ? values : reader->values;
    reader->capacity = capacity;
    return (nodes != NULL && hosts != NULL && values != NULL) ||
           wn_document_fail(&reader->document, "out of memory");
}

static bool add_node(reader_t *reader, const json_t *value, int parent)
{
    wn_plan_file_t *plan_file = reader->plan_file;

    if (plan_file->node_count == reader->capacity && !reader_grow(reader)) {
        return false;
    }
    reader->values[plan_file->node_count] = value;
    plan_file->nodes[plan_file->node_count++] =
        (wn_plan_file_node_t){parent, parent < 0 ? 0 : plan_file->nodes[parent].depth + 1};
    return true;
}

static bool read_host(reader_t *reader, int node)
{
    const char *name = wn_json.json_string_value(reader->values[node]);
    wn_plan_file_t *plan_file = reader->plan_file;

    if (name == NULL || *name == '\0' || strlen(name) > WN_HOST_NAME_MAX) {
        return wn_document_fail(&reader->document,
                                "a member of the tree must be a list, or a host's name of 1 to %d "
                                "bytes",
                                WN_HOST_NAME_MAX);
    }
    if (plan_file->host_count == WN_PLAN_FILE_HOSTS_MAX) {
        return wn_document_fail(&reader->document, "the tree has over %d hosts",
                                WN_PLAN_FILE_HOSTS_MAX);
    }

    wn_plan_file_host_t *host = &plan_file->hosts[plan_file->host_count++];
    *host = (wn_plan_file_host_t){.node = node};
    memcpy(host->name, name, strlen(name));
    return true;
}

static bool read_group(reader_t *reader, int node)
{
    const json_t *list = reader->values[node];
    size_t size = wn_json.json_array_size(list);
    bool is_valid = true;

    if (size == 0 || size > WN_PLAN_RADIX_MAX) {
        return wn_document_fail(&reader->document,
                                "a group of the tree has %zu members, and must have 1 to %d", size,
                                WN_PLAN_RADIX_MAX);
    }
    if (reader->plan_file->nodes[node].depth == WN_PLAN_FILE_DEPTH_MAX) {
        return wn_document_fail(&reader->document, "the tree is more than %d groups deep",
                                WN_PLAN_FILE_DEPTH_MAX);
    }
    for (size_t i = 0; i < size && is_valid; i++) {
        is_valid = add_node(reader, wn_json.json_array_get(list, i), node);
    }
    return is_valid;
}

/* The name is a host's first field, so this compares hosts as well as plain names. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool read_tree(reader_t *reader, const json_t *tree)
{
    wn_plan_file_t *plan_file = reader->plan_file;

    if (!json_is_array(tree)) {
        return wn_document_fail(&reader->document, "it lacks a \"tree\", a list of hosts or lists");
    }

    bool is_valid = add_node(reader, tree, -1);
    for (int node = 0; is_valid && (size_t)node < plan_file->node_count; node++) {
        is_valid = json_is_array(reader->values[node]) ? read_group(reader, node)
                                                       : read_host(reader, node);
    }
    if (!is_valid) {
        return false;
    }
    qsort(plan_file->hosts, plan_file->host_count, sizeof *plan_file->hosts, compare_names);
    for (size_t i = 1; i < plan_file->host_count; i++) {
        if (strcmp(plan_file->hosts[i - 1].name, plan_file->hosts[i].name) == 0) {
            return wn_document_fail(&reader->document,
                                    "%s is in the tree twice, and would be counted twice",
                                    plan_file->hosts[i].name);
        }
    }
    return true;
}

static wn_plan_file_host_t *find_exactly(const wn_plan_file_t *plan_file, const char *name)
{
    return bsearch(name, plan_file->hosts, plan_file->host_count, sizeof *plan_file->hosts,
                   compare_names);
}

static bool read_weights(reader_t *reader, json_t *weights, size_t class)
{
    if (weights != NULL && !json_is_object(weights)) {
        return wn_document_fail(&reader->document, "weights must be an object, {\"HOST\": 1, ...}");
    }
    for (void *at = wn_json.json_object_iter(weights); at != NULL;
         at = wn_json.json_object_iter_next(weights, at)) {
        wn_plan_file_host_t *host =
            find_exactly(reader->plan_file, wn_json.json_object_iter_key(at));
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

/* Reads one size class. A NULL @value gives a class with the defaults. */
static bool read_class(reader_t *reader, json_t *value)
{
    const wn_document_t *document = &reader->document;
    wn_plan_file_t *plan_file = reader->plan_file;
    wn_class_t class = {.up_to = SIZE_MAX, .chunk_max = WN_WIRE_CHUNK_MAX};
    size_t weight = 1;

    if ((value != NULL && !wn_document_object(document, value, "a class",
                                              "up_to_bytes|span_bytes|default_weight|weights")) ||
        !wn_document_size(document, member(value, "up_to_bytes"), "up_to_bytes", 1, SIZE_MAX,
                          &class.up_to) ||
        !wn_document_size(document, member(value, "span_bytes"), "span_bytes", WN_WIRE_CHUNK_MIN,
                          WN_WIRE_CHUNK_MAX, &class.chunk_max) ||
        !wn_document_size(document, member(value, "default_weight"), "default_weight", 0, UINT8_MAX,
                          &weight)) {
        return false;
    }
    if (plan_file->class_count > 0 &&
        class.up_to <= plan_file->classes[plan_file->class_count - 1].up_to) {
        return wn_document_fail(document, "up_to_bytes must rise from each class to the next, and "
                                          "only the last may lack it");
    }
    class.chunk_max -= class.chunk_max % WN_LINE_BYTES;
    for (size_t i = 0; i < plan_file->host_count; i++) {
        plan_file->hosts[i].weight[plan_file->class_count] = weight;
    }
    plan_file->classes[plan_file->class_count] = class;
    return read_weights(reader, member(value, "weights"), plan_file->class_count++);
}

static bool read_classes(reader_t *reader, const json_t *list)
{
    size_t count = wn_json.json_array_size(list);
    bool is_valid = true;

    if (list == NULL) {
        return read_class(reader, NULL);
    }
    if (count == 0 || count > WN_PLAN_MAX_CLASSES) {
        return wn_document_fail(&reader->document, "classes must be a list of 1 to %d",
                                WN_PLAN_MAX_CLASSES);
    }
    for (size_t i = 0; i < count && is_valid; i++) {
        is_valid = read_class(reader, wn_json.json_array_get(list, i));
    }
    return is_valid;
}

static bool read_hybrid(reader_t *reader, json_t *value)
{
    const wn_document_t *document = &reader->document;
    wn_hybrid_rule_t *rule = &reader->plan_file->hybrid;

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

bool wn_plan_file_parse(wn_plan_file_t *plan_file, const char *path, const char *text, size_t size,
                        wn_cause_t *cause)
{
    reader_t reader = {.plan_file = plan_file};
    wn_document_t *document = &reader.document;

    *plan_file = (wn_plan_file_t){0};

    bool is_valid = wn_document_parse(document, path, text, size, WN_PLAN_FILE_FORMAT,
                                      WN_PLAN_FILE_VERSION, cause) &&
                    wn_document_object(document, document->root, "the plan",
                                       "format|version|tree|classes|hybrid|predicted") &&
                    read_tree(&reader, member(document->root, "tree")) &&
                    read_classes(&reader, member(document->root, "classes")) &&
                    read_hybrid(&reader, member(document->root, "hybrid"));
    free((void *)reader.values);
    wn_document_close(document);
    return is_valid;
}

void wn_plan_file_cleanup(wn_plan_file_t *plan_file)
{
    free(plan_file->nodes);
    free(plan_file->hosts);
    *plan_file = (wn_plan_file_t){0};
}

const wn_plan_file_host_t *wn_plan_file_find(const wn_plan_file_t *plan_file, const char *name)
{
    const wn_plan_file_host_t *host = find_exactly(plan_file, name);
    char short_name[WN_HOST_NAME_MAX + 1];

    snprintf(short_name, sizeof short_name, "%.*s", (int)strcspn(name, "."), name);
    return host != NULL ? host : find_exactly(plan_file, short_name);
}
