/* The plan is laid out here, as Jansson would give every host a line of its own. */
#include "tools/planner/print.h"

/* A group of level 0 takes one line. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan's levels
static void print_group(const wn_draft_t *draft, int level, int group, FILE *stream)
{
    int indent = 2 * (draft->plan.levels - level);

    fputc('[', stream);
    for (int i = 0; i < wn_plan_group_size(&draft->plan, level, group); i++) {
        int member = wn_plan_member(&draft->plan, level, group, i);

        if (level == 0) {
            fprintf(stream, "%s\"%s\"", i > 0 ? ", " : "", draft->topology->hosts[member].name);
        } else {
            fprintf(stream, "%s\n%*s", i > 0 ? "," : "", indent + 2, "");
            print_group(draft, level - 1, member, stream);
        }
    }
    fprintf(stream, "%s%*s]", level > 0 ? "\n" : "", level > 0 ? indent : 0, "");
}

/* Only the hosts that differ from the commonest weight are named. */
static void print_weights(const wn_draft_t *draft, const uint8_t *weights, FILE *stream)
{
    int hosts_of[UINT8_MAX + 1] = {0};
    int usual = 0;

    for (int host = 0; host < draft->plan.ranks; host++) {
        usual = ++hosts_of[weights[host]] > hosts_of[usual] ? weights[host] : usual;
    }
    fprintf(stream, ", \"default_weight\": %d, \"weights\": {", usual);
    for (int host = 0, named = 0; host < draft->plan.ranks; host++) {
        if (weights[host] != usual) {
            const char *gap = named % 6 == 0 ? ",\n      " : ", ";

            fprintf(stream, "%s\"%s\": %d", named++ > 0 ? gap : "",
                    draft->topology->hosts[host].name, weights[host]);
        }
    }
    fputc('}', stream);
}

static void print_classes(const wn_draft_t *draft, FILE *stream)
{
    for (size_t i = 0; i < draft->plan.class_count; i++) {
        const wn_class_t *class = &draft->plan.classes[i];
        bool is_last = i + 1 == draft->plan.class_count;

        fputs("    {", stream);
        if (!is_last) {
            fprintf(stream, "\"up_to_bytes\": %zu, ", class->up_to);
        }
        fprintf(stream, "\"span_bytes\": %zu", class->chunk_max);
        if (class->weights != NULL) {
            print_weights(draft, class->weights, stream);
        }
        fputs(is_last ? "}\n" : "},\n", stream);
    }
}

void wn_draft_print_plan(const wn_draft_t *draft, FILE *stream)
{
    fprintf(stream,
            "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"tree\": ", WN_PLAN_FILE_FORMAT,
            WN_PLAN_FILE_VERSION);
    print_group(draft, draft->plan.levels - 1, 0, stream);
    fputs(",\n  \"classes\": [\n", stream);
    print_classes(draft, stream);
    fputs("  ],\n", stream);
    if (draft->hybrid.to_bytes > 0) {
        fprintf(stream,
                "  \"hybrid\": {\"from_bytes\": %zu, \"to_bytes\": %zu, \"density\": %g},\n",
                draft->hybrid.from_bytes, draft->hybrid.to_bytes, draft->hybrid.density);
    }
    fputs("  \"predicted\": [\n", stream);
    for (size_t i = 0; i < WN_DRAFT_SIZES; i++) {
        const wn_forecast_t *row = &draft->forecast[i];

        fprintf(
            stream,
            "    {\"bytes\": %zu, \"density\": %g, \"plan_us\": %.0f, \"default_us\": %.0f}%s\n",
            row->bytes, draft->topology->density, row->time, row->default_time,
            i + 1 < WN_DRAFT_SIZES ? "," : "");
    }
    fputs("  ]\n}\n", stream);
}

void wn_draft_print_dot(const wn_draft_t *draft, FILE *stream)
{
    const wn_plan_t *plan = &draft->plan;
    const uint8_t *weights = plan->classes[plan->class_count - 1].weights;

    fputs("digraph plan {\n  rankdir=BT;\n  node [label=\"+\", shape=circle];\n", stream);
    for (int i = 0; i < plan->ranks; i++) {
        const wn_host_t *host = &draft->topology->hosts[i];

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
    fputs("}\n", stream);
}

void wn_draft_print_summary(const wn_draft_t *draft, FILE *stream)
{
    fputs("Tree:\n  ", stream);
    print_group(draft, draft->plan.levels - 1, 0, stream);
    if (draft->is_default) {
        fputs("\nThis is the default plan: no other promises a clear gain.\n", stream);
    } else {
        fputs("\nClasses:\n", stream);
        print_classes(draft, stream);
    }
    fprintf(stream, "\nPredicted at density %g:\n%10s %12s %12s %8s\n", draft->topology->density,
            "bytes", "plan (ms)", "default (ms)", "gain");
    for (const wn_forecast_t *row = draft->forecast; row < draft->forecast + WN_DRAFT_SIZES;
         row++) {
        fprintf(stream, "%10zu %12.3f %12.3f %7.2fx\n", row->bytes, row->time / 1000,
                row->default_time / 1000, row->default_time / row->time);
    }
}
