/* Settings files, in Winnow's format and in OmniReduce's. */
#include "base/inifile.h"
#include "base/settings.h"
#include "unit_tests/base/said.h"
#include "unit_tests/unit.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wn_settings_t settings;
static char variable[64];
static char *const path = variable + sizeof "WINNOW_CONFIG";

static void file_begin(void)
{
    snprintf(variable, sizeof variable, "WINNOW_CONFIG=/tmp/winnow-settings-XXXXXX");
    ck_assert_int_eq(close(mkstemp(path)), 0);
}

static void file_end(void)
{
    unlink(path);
}

/* @other is one more variable of the environment, or NULL. */
static wn_status_t read_bytes(const char *bytes, size_t size, char *other)
{
    FILE *file = fopen(path, "w");

    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    fclose(file);
    return wn_settings_read(&settings, (char *const[]){variable, other, NULL});
}

static wn_status_t read_text(const char *text)
{
    return read_bytes(text, strlen(text), NULL);
}

static const char *const spellings[] = {
    "threads=3\njob_name=a b\n",
    "[winnow]\nWINNOW_THREADS = 3\nWinnow_Job_Name = a b",
    "\xef\xbb\xbf[WINNOW]\r\nthreads = 3\r\n\r\njob_name = a b\r\n",
    "\xef\xbb\xbfthreads = 3\rjob_name = a b\r",
    "  [ winnow ] ; ours\n\tthreads\t=\t3\t\n    job_name = a b  \n",
    "# threads = 1\n ; x\nthreads = 3 # many\njob_name = a b ; it's \"ours\"\n",
    "threads = \"3\"; many\njob_name: 'a b' # ours\nlog =\nmode = # later\n",
    "threads\u00a0=\u00a03\njob_name =\u00a0a b\u00a0\n",
    "job_name = a b\n[OmniReduce]\n  NUM_THREADS = 3\n",
    "[run #7]\n\xef\xbb\xbf[winnow]#ours\nthreads = 3\t;\njob_name = 'a b'#\n",
};

START_TEST(every_spelling_reads_like_a_clean_file)
{
    ck_assert_int_eq(read_text(spellings[_i]), WN_OK);
    ck_assert_uint_eq(settings.threads, 3);
    ck_assert_str_eq(settings.job_name, "a b");
    ck_assert_int_eq(settings.log, WN_LOG_WARN);
    ck_assert_str_eq(said(), "");
}
END_TEST

START_TEST(a_value_may_hold_what_starts_a_comment)
{
    ck_assert_int_eq(read_text("job_name = \"a #1 ;2\"\ntoken_file = /a#b;c=d:e\n"), WN_OK);
    ck_assert_str_eq(settings.job_name, "a #1 ;2");
    ck_assert_str_eq(settings.token_file, "/a#b;c=d:e");
    ck_assert_int_eq(read_text("job_name =#1\ntoken_file = ' a ' # 'b'\n"), WN_OK);
    ck_assert_str_eq(settings.job_name, "#1");
    ck_assert_str_eq(settings.token_file, " a ");
}
END_TEST

/* This program links inih and names its options, as a user's program might. */
START_TEST(the_programs_own_inih_options_neither_matter_nor_change)
{
    static char prefixes[] = "a";

    ini_allow_multiline = ini_allow_no_value = true;
    ini_allow_inline_comments = false;
    ini_inline_comment_prefixes = ini_start_comment_prefixes = prefixes;
    ini_max_line = 8;
    ck_assert_int_eq(read_text("# ours\nthreads = 3 # many\n  job_name = a b\n"), WN_OK);
    ck_assert_uint_eq(settings.threads, 3);
    ck_assert_str_eq(settings.job_name, "a b");
    ck_assert_int_eq(read_text("threads\n"), WN_ERR_INVALID);

    ck_assert(ini_allow_multiline && ini_allow_no_value && !ini_allow_inline_comments);
    ck_assert(ini_use_stack && !ini_stop_on_first_error && ini_max_line == 8);
    ck_assert(ini_inline_comment_prefixes == prefixes && ini_start_comment_prefixes == prefixes);
}
END_TEST

START_TEST(the_environment_wins_and_sources_are_told)
{
    static const char text[] = "threads = 3\n\nlog = info\n";
    char *const environment[] = {variable, "WINNOW_THREADS=5", NULL};
    char expected[128];
    char described[128];

    ck_assert_int_eq(read_bytes(text, strlen(text), "WINNOW_THREADS="), WN_OK);
    ck_assert_uint_eq(settings.threads, 3);
    ck_assert_int_eq(wn_settings_read(&settings, environment), WN_OK);
    ck_assert_uint_eq(settings.threads, 5);
    ck_assert_int_eq(settings.log, WN_LOG_INFO);

    wn_settings_describe("WINNOW_LOG", environment, described, sizeof described);
    snprintf(expected, sizeof expected, "info (%s:3)", path);
    ck_assert_str_eq(described, expected);
    wn_settings_describe("WINNOW_MODE", environment, described, sizeof described);
    ck_assert_str_eq(described, "not set");
}
END_TEST

START_TEST(omnireduce_keys_reach_their_settings)
{
    ck_assert_int_eq(read_text("[omnireduce]\naggregator_ips = 192.0.2.1 , 2001:db8::1,node\n"
                               "tcp_port = 4000\nib_hca = mlx5_1\nib_port = 2\ngid_idx = 0\n"
                               "sl = 5\nnum_threads = 2\nworker_cores = -1, 7\n"
                               "aggregator_cores = 4,-1,6\nthreshold = 0.0\n"),
                     WN_OK);
    ck_assert_uint_eq(settings.aggregators.count, 3);
    ck_assert_str_eq(settings.aggregators.endpoint[0].host, "192.0.2.1");
    ck_assert_str_eq(settings.aggregators.endpoint[1].host, "2001:db8::1");
    ck_assert_uint_eq(settings.aggregators.endpoint[2].port, 4000);
    ck_assert_str_eq(settings.ib.device, "mlx5_1");
    ck_assert(settings.ib.port == 2 && settings.ib.gid_index == 0);
    ck_assert(settings.ib.service_level == 5 && settings.threads == 2);
    ck_assert(settings.cores.count == 2 && settings.cores.core[0] == -1);
    ck_assert(settings.aggregator_cores.count == 3 && settings.aggregator_cores.core[2] == 6);
    wn_settings_warn_unneeded(&settings);
    ck_assert_str_eq(said(), "");

    ck_assert_int_eq(read_text("[omnireduce]\naggregator_ips = node\n"), WN_OK);
    ck_assert_uint_eq(settings.aggregators.endpoint[0].port, 19875);
    ck_assert_int_eq(settings.ib.gid_index, WN_IB_AUTO);
}
END_TEST

START_TEST(unneeded_keys_are_named_in_one_line)
{
    ck_assert_int_eq(read_text("[omnireduce]\nnum_workers=2\nnum_aggregators=2\nworker_ips=a,b\n"
                               "buffer_size=1\nchunk_size=1\nbitmap_chunk_size=1\nmessage_size=1\n"
                               "block_size=1\nGPU_DEVID=0\ndirect_memory=1\nadaptive_blocksize=0"),
                     WN_OK);
    ck_assert_str_eq(said(), "");
    wn_settings_warn_unneeded(&settings);
    assert_said("num_workers, num_aggregators, worker_ips, buffer_size, chunk_size, "
                "bitmap_chunk_size, message_size, block_size, gpu_devId, direct_memory, "
                "adaptive_blocksize\n");
}
END_TEST

/* Lines of @hosts names of 200 bytes each, and of every core. */
static wn_status_t read_long_lists(int hosts)
{
    static char text[16384];
    int length = sprintf(text, "# %0500d\n[omnireduce]\naggregator_ips = ", 0);

    for (int i = 0; i < hosts; i++) {
        length += sprintf(text + length, "%s%0200d", i > 0 ? "," : "", i);
    }
    length += sprintf(text + length, "\nworker_cores = 0");
    for (int i = 1; i < WN_CORES_MAX; i++) {
        length += sprintf(text + length, ",%d", i);
    }
    return read_text(text);
}

START_TEST(long_lists_are_read_whole_or_refused)
{
    ck_assert_int_eq(read_long_lists(WN_ENDPOINTS_MAX), WN_OK);
    ck_assert_uint_eq(settings.aggregators.count, WN_ENDPOINTS_MAX);
    ck_assert_str_eq(settings.aggregators.endpoint[WN_ENDPOINTS_MAX - 1].host + 197, "015");
    ck_assert_uint_eq(settings.cores.count, WN_CORES_MAX);
    ck_assert_int_eq(settings.cores.core[WN_CORES_MAX - 1], WN_CORES_MAX - 1);

    ck_assert_int_eq(read_long_lists(WN_ENDPOINTS_MAX + 1), WN_ERR_INVALID);
    ck_assert_int_eq(read_long_lists(2 * WN_ENDPOINTS_MAX), WN_ERR_INVALID);
    assert_said("at most 16");
}
END_TEST

static const struct {
    const char *text;
    const char *message; /* after the file's name */
} mistakes[] = {
    {"\r\n\r\nlog = loud", ":3: log=loud is not valid: expected error|"},
    {"log = info\nWINNOW_LOG = info", ":2: WINNOW_LOG is already set, by log on line 1"},
    {"threads = 1\n[omnireduce]\nnum_threads = 1", ":3: num_threads is already set, by threads"},
    {"[omnireduce]\nblock_size = 1\nBLOCK_SIZE = 2", ":3: BLOCK_SIZE is already set, on line 2"},
    {"min-bytes = 1", ":1: min-bytes is not a setting: did you mean MIN_BYTES?"},
    {"favourite_colour = 1", ":1: favourite_colour is not a setting: 'winnow info'"},
    {"\n[winow]\n\nlog = info", ":2: [winow] is not a section: did you mean [winnow]?"},
    {"[omni_reduce]\nsl = 1", ":1: [omni_reduce] is not a section: did you mean [omnireduce]?"},
    {"[omnireduce]\ngid_index = 1",
     ":2: gid_index is not a key of OmniReduce's: did you mean gid_"},
    {"[omnireduce]\ntoken_file = t", ":2: token_file is Winnow's: put it under [winnow]"},
    {"ib_hca = mlx5_0", ":1: ib_hca is OmniReduce's: put it under [omnireduce]"},
    {"UCX_TLS = tcp", ":1: UCX_TLS is UCX's"},
    {"config = other.ini", ":1: one settings file cannot name another"},
    {"[omnireduce]\naggregator_ips = a\ntcp_port = 65536", ":3: tcp_port=65536 is not valid"},
    {"[omnireduce]\naggregator_ips = a:1", ":2: aggregator_ips=a:1 is not valid"},
    {"[omnireduce]\naggregator_ips = a b", ":2: aggregator_ips=a b is not valid"},
    {"[omnireduce]\naggregator_ips = a,", ":2: aggregator_ips=a, is not valid"},
    {"cores = 1\n  2\n", ":2: expected NAME = VALUE"},
    {"= 1", ":1: expected NAME = VALUE"},
    {"[winnow\nlog = info", ":1: expected NAME = VALUE"},
    {"[winnow] log = info", ":1: a [section] heading needs a line of its own"},
    {"job_name = \"a", ":1: a quote is not closed"},
    {"\xff\xfeL", ":1: the file is in UTF-16"},
    {"\n\177ELF\2", ":2: byte 0x02 is not text"},
};

START_TEST(a_mistake_gets_file_line_and_cause)
{
    char expected[256];

    ck_assert_int_eq(read_text(mistakes[_i].text), WN_ERR_INVALID);
    snprintf(expected, sizeof expected, "%s%s", path, mistakes[_i].message);
    assert_said(expected);
    ck_assert_str_eq(strchr(said(), '\n'), "\n");
}
END_TEST

START_TEST(what_is_no_settings_file_is_refused)
{
    static char text[WN_INIFILE_BYTES_MAX + 1];

    memset(text, '\n', sizeof text);
    ck_assert_int_eq(read_bytes(text, sizeof text - 1, NULL), WN_OK);
    ck_assert_int_eq(read_bytes(text, sizeof text, NULL), WN_ERR_INVALID);
    assert_said("larger than 1 MiB");
    ck_assert_int_eq(read_bytes("l\0o\0g\0", 6, NULL), WN_ERR_INVALID);
    assert_said(":1: byte 0x00 is not text");

    ck_assert_int_eq(wn_settings_read(&settings, (char *const[]){"WINNOW_CONFIG=/", NULL}),
                     WN_ERR_INVALID);
    assert_said("settings file /: Is a directory");
    unlink(path);
    ck_assert_int_eq(wn_settings_read(&settings, (char *const[]){variable, NULL}), WN_ERR_INVALID);
    assert_said("No such file");
    ck_assert_uint_eq(settings.init_timeout, 30);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("settings file");
    TCase *tcase = unit_case(suite, "file");

    tcase_add_checked_fixture(tcase, capture_begin, capture_end);
    tcase_add_checked_fixture(tcase, file_begin, file_end);
    tcase_add_loop_test(tcase, every_spelling_reads_like_a_clean_file, 0, WN_COUNT_OF(spellings));
    tcase_add_test(tcase, a_value_may_hold_what_starts_a_comment);
    tcase_add_test(tcase, the_programs_own_inih_options_neither_matter_nor_change);
    tcase_add_test(tcase, the_environment_wins_and_sources_are_told);
    tcase_add_test(tcase, omnireduce_keys_reach_their_settings);
    tcase_add_test(tcase, unneeded_keys_are_named_in_one_line);
    tcase_add_test(tcase, long_lists_are_read_whole_or_refused);
    tcase_add_loop_test(tcase, a_mistake_gets_file_line_and_cause, 0, WN_COUNT_OF(mistakes));
    tcase_add_test(tcase, what_is_no_settings_file_is_refused);
    return suite;
}
