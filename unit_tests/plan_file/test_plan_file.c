/* Tests which plan files are refused, and which plans the others give. */
#include "agg/topo/plan_file.h"
#include "unit_tests/unit.h"

#include <stdio.h>
#include <string.h>

#define HEAD "{'format': 'winnow-plan', 'version': 1, "
#define PAIR HEAD "'tree': ['a', 'b'], "

static wn_cause_t cause;

/* Parses @text, in which single quotes stand for double ones. */
static bool parse(wn_plan_file_t *plan_file, const char *text)
{
    char json[512];

    snprintf(json, sizeof json, "%s", text);
    for (char *quote = json; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    return wn_plan_file_parse(plan_file, "p.json", json, strlen(json), &cause);
}

static const struct {
    const char *text;
    const char *cause;
} flaws[] = {
    {"", "p.json: line 1"},
    {"[]", "lacks \"format\""},
    {"{'format': 'winnow-topology'}", "is a winnow-topology"},
    {"{'format': 'winnow-plan'}", "lacks \"version\""},
    {"{'format': 'winnow-plan', 'version': 2}", "reads up to 1"},
    {HEAD "\n'tree': ['a',]}", "line 2"},
    {HEAD "'version': 1}", "duplicate"},
    {HEAD "'trees': ['a']}", "unknown key \"trees\""},
    {HEAD "'tree': 'a'}", "lacks a \"tree\""},
    {HEAD "'tree': ['a', []]}", "0 members"},
    {HEAD "'tree': ['a', 7]}", "a host's name"},
    {HEAD "'tree': ['a', '']}", "a host's name"},
    {HEAD "'tree': ['a', ['b', 'a']]}", "a is in the tree twice"},
    {HEAD "'tree': [[[[[[[[['a']]]]]]]]]}", "8 groups deep"},
    {PAIR "'classes': []}", "list of 1 to 8"},
    {PAIR "'classes': [1]}", "must be an object"},
    {PAIR "'classes': [{}, {}]}", "must rise"},
    {PAIR "'classes': [{'span_bytes': 40000}]}", "span_bytes"},
    {PAIR "'classes': [{'up_to_bytes': 1.5}]}", "whole number"},
    {PAIR "'classes': [{'weights': {'c': 1}}]}", "c has a weight"},
    {PAIR "'classes': [{'weights': {'a': -1}}]}", "0 to 255"},
    {PAIR "'classes': [{'weights': [1]}]}", "must be an object"},
    {PAIR "'hybrid': {'density': 2}}", "density"},
    {PAIR "'hybrid': {'from_bytes': 9, 'to_bytes': 8}}", "to_bytes"},
};

START_TEST(a_flaw_is_named)
{
    wn_plan_file_t plan_file;

    ck_assert(!parse(&plan_file, flaws[_i].text));
    ck_assert_msg(strstr(cause.text, flaws[_i].cause) != NULL, "%s", cause.text);
    wn_plan_file_cleanup(&plan_file);
}
END_TEST

/* Returns the plan that @text gives. @hosts has one letter for each rank, which names its host. */
static wn_plan_t map_to_hosts(const char *text, const char *hosts)
{
    char names[32][2] = {{0}};
    const char *name_of[32];
    int host_of[32];
    wn_plan_file_t plan_file;
    wn_plan_t plan;

    for (int rank = 0; hosts[rank] != '\0'; rank++) {
        names[rank][0] = hosts[rank];
        name_of[rank] = names[rank];
        host_of[rank] = (int)(strchr(hosts, hosts[rank]) - hosts);
    }
    ck_assert_msg(parse(&plan_file, text), "%s", cause.text);
    ck_assert_int_eq(
        wn_plan_file_map(&plan_file, (int)strlen(hosts), host_of, name_of, &plan, &cause), WN_OK);
    wn_plan_file_cleanup(&plan_file);
    return plan;
}

/* A digit for each member's group, and a space after each level. */
static const struct {
    const char *hosts;
    const char *groups;
} fits[] = {
    {"abcde", "01213 0012 000 "}, {"db", "00 "}, {"ec", "00 "}, {"a", "0 "}, {"aaa", "000 "},
    {"cabac", "01210 011 00 "},
};

START_TEST(each_rank_is_counted_once_in_what_is_left_of_the_tree)
{
    wn_plan_t plan = map_to_hosts(
        "\xef\xbb\xbf" HEAD "\r\n'tree': [['a', ['b', 'd']], [['c']], 'e']}", fits[_i].hosts);
    char groups[64] = "";
    char *end = groups;

    for (int level = 0, items = plan.ranks; level < plan.levels;
         items = plan.level[level++].groups) {
        for (int i = 0; i < items; i++) {
            *end++ = (char)('0' + plan.level[level].group_of[i]);
        }
        *end++ = ' ';
    }
    ck_assert_str_eq(groups, fits[_i].groups);
    wn_plan_cleanup(&plan);
}
END_TEST

START_TEST(a_hosts_ranks_share_its_weight)
{
    wn_plan_t plan = map_to_hosts(HEAD "'tree': ['a', 'b', 'c'], 'classes': [{'up_to_bytes': 9}, "
                                       "{'span_bytes': 5000, 'weights': {'c': 0}}]}",
                                  "aabc");

    ck_assert_ptr_null(plan.classes[0].weights);
    ck_assert_uint_eq(plan.classes[1].chunk_max, 4992);
    ck_assert_mem_eq(plan.classes[1].weights, ((uint8_t[]){127, 127, 255, 0}), 4);
    wn_plan_cleanup(&plan);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("plan files");
    TCase *tcase = unit_case(suite, "plan files");

    tcase_add_loop_test(tcase, a_flaw_is_named, 0, WN_COUNT_OF(flaws));
    tcase_add_loop_test(tcase, each_rank_is_counted_once_in_what_is_left_of_the_tree, 0,
                        WN_COUNT_OF(fits));
    tcase_add_test(tcase, a_hosts_ranks_share_its_weight);
    return suite;
}
