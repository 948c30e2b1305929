#include "tools/planner/print.h"

#include "base/json.h"

#include <math.h>
#include <stdlib.h>

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan's levels
static json_t *group_to_json(const wn_proposal_t *proposal, int level, int group)
{
    json_t *list = wn_json.json_pack("[]");

    for (int i = 0; i < wn_plan_group_size(&proposal->plan, level, group); i++) {
        int member = wn_plan_member(&proposal->plan, level, group, i);

        list = wn_json_append(
            list, level == 0 ? wn_json.json_pack("s", proposal->topology->hosts[member].name)
                             : group_to_json(proposal, level - 1, member));
    }
    return list;
}

/* Only the hosts that differ from the commonest weight are named. */
static json_t *set_weights(json_t *class, const wn_proposal_t *proposal, const uint8_t *weights)
{
    json_t *named = wn_json.json_pack("{}");
    int hosts_of[UINT8_MAX + 1] = {0};
    int usual = 0;

    for (int host = 0; host < proposal->plan.ranks; host++) {
        usual = ++hosts_of[weights[host]] > hosts_of[usual] ? weights[host] : usual;
    }
    for (int host = 0; host < proposal->plan.ranks; host++) {
        if (weights[host] != usual) {
            named = wn_json_set(named, proposal->topology->hosts[host].name,
                                wn_json_count(weights[host]));
        }
    }
    class = wn_json_set(class, "default_weight", wn_json_count(usual));
    return wn_json_set(class, "weights", named);
}

static json_t *class_to_json(const wn_proposal_t *proposal, size_t index)
{
    const wn_class_t *class = &proposal->plan.classes[index];
    json_t *object = wn_json.json_pack("{}");

    if (index + 1 < proposal->plan.class_count) {
        object = wn_json_set(object, "up_to_bytes", wn_json_count(class->up_to));
    }
    object = wn_json_set(object, "span_bytes", wn_json_count(class->chunk_max));
    return class->weights != NULL ? set_weights(object, proposal, class->weights) : object;
}

static json_t *prediction_to_json(const wn_prediction_t *row, double density)
{
    return wn_json.json_pack("{so sf sI sI}", "bytes", wn_json_count(row->bytes), "density",
                             density, "plan_us", llrint(row->time), "default_us",
                             llrint(row->default_time));
}

char *wn_proposal_to_plan_file(const wn_proposal_t *proposal)
{
    json_t *classes = wn_json.json_pack("[]");
    json_t *predicted = wn_json.json_pack("[]");

    for (size_t i = 0; i < proposal->plan.class_count; i++) {
        classes = wn_json_append(classes, class_to_json(proposal, i));
    }
    for (size_t i = 0; i < WN_PROPOSAL_SIZES; i++) {
        predicted = wn_json_append(
            predicted, prediction_to_json(&proposal->prediction[i], proposal->topology->density));
    }

    json_t *root = wn_json.json_pack(
        "{ss si so so}", "format", WN_PLAN_FILE_FORMAT, "version", WN_PLAN_FILE_VERSION, "tree",
        group_to_json(proposal, proposal->plan.levels - 1, 0), "classes", classes);
    if (proposal->hybrid.to_bytes > 0) {
        json_t *hybrid = wn_json.json_pack(
            "{so so sf}", "from_bytes", wn_json_count(proposal->hybrid.from_bytes), "to_bytes",
            wn_json_count(proposal->hybrid.to_bytes), "density", proposal->hybrid.density);

        root = wn_json_set(root, "hybrid", hybrid);
    }
    return wn_json_text(wn_json_set(root, "predicted", predicted), WN_JSON_INDENTED);
}

static void print_dot(const wn_proposal_t *proposal, FILE *stream)
{
    const wn_plan_t *plan = &proposal->plan;
    const uint8_t *weights = plan->classes[plan->class_count - 1].weights;

    fputs("digraph plan {\n  rankdir=BT;\n  node [label=\"+\", shape=circle];\n", stream);
    for (int i = 0; i < plan->ranks; i++) {
        const wn_host_t *host = &proposal->topology->hosts[i];

        fprintf(stream, "  n0_%d [shape=box, label=\"%s\\n%.0f Mbit/s\\nweight %d\"];\n", i,
                host->name, 8 * host->link_rate, weights != NULL ? weights[i] : 1);
    }
    for (int level = 0, items = plan->ranks; level < plan->levels; level++) {
        for (int i = 0; i < items; i++) {
            fprintf(stream, "  n%d_%d -> n%d_%d;\n", level, i, level + 1,
                    plan->level[level].group_of[i]);
        }
        items = plan->level[level].groups;
    }
    fputs("}", stream);
}

char *wn_proposal_to_dot(const wn_proposal_t *proposal)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    if (stream == NULL) {
        return NULL;
    }
    print_dot(proposal, stream);
    if (fclose(stream) != 0) {
        free(text);
        return NULL;
    }
    return text;
}

/* Prints the tree for people, with a line for each group of hosts. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan's levels
static void print_group(const wn_proposal_t *proposal, int level, int group, FILE *stream)
{
    int indent = 2 * (proposal->plan.levels - level);

    fprintf(stream, "%*s", indent, "");
    if (level == 0) {
        wn_json_write(group_to_json(proposal, level, group), WN_JSON_ONE_LINE, stream);
        return;
    }
    fputs("[\n", stream);
    for (int i = 0; i < wn_plan_group_size(&proposal->plan, level, group); i++) {
        print_group(proposal, level - 1, wn_plan_member(&proposal->plan, level, group, i), stream);
    }
    fprintf(stream, "%*s]\n", indent, "");
}

void wn_proposal_print_summary(const wn_proposal_t *proposal, FILE *stream)
{
    fputs("Tree:\n", stream);
    print_group(proposal, proposal->plan.levels - 1, 0, stream);
    if (proposal->is_default) {
        fputs("This is the default plan: no other promises a clear gain.\n", stream);
    } else {
        fputs("Classes:\n", stream);
        for (size_t i = 0; i < proposal->plan.class_count; i++) {
            fputs("    ", stream);
            wn_json_write(class_to_json(proposal, i), WN_JSON_ONE_LINE, stream);
        }
    }
    fprintf(stream, "\nPredicted at density %g:\n%10s %12s %12s %8s\n", proposal->topology->density,
            "bytes", "plan (ms)", "default (ms)", "gain");
    for (const wn_prediction_t *row = proposal->prediction;
         row < proposal->prediction + WN_PROPOSAL_SIZES; row++) {
        fprintf(stream, "%10zu %12.3f %12.3f %7.2fx\n", row->bytes, row->time / 1000,
                row->default_time / 1000, row->default_time / row->time);
    }
}
