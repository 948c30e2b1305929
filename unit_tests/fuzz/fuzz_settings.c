/* Any bytes as a settings file. Even a refused one must leave settings that are safe to use. */
#include "base/settings.h"
#include "base/settings/table.h"
#include "unit_tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_write_seeds(void)
{
    static const char *const texts[] = {
        "\xef\xbb\xbf; a comment\r\n[winnow]\r\nmin_bytes = 2M # another\r\njob_name = \"a b\"\r\n",
        "aggregators = a:1,[::1]:2\ncores = 0-3,7\nreport = 1\n",
        "[omnireduce]\nnum_workers = 2\naggregator_ips = 192.0.2.1,192.0.2.2\ntcp_port = 19875\n"
        "ib_hca = mlx5_0\nib_port = 1\ngid_idx = 2\nsl = 2\nnum_threads = 2\n"
        "worker_cores = -1,-1\naggregator_cores = 1,2\nthreshold = 0.0\ngpu_devId = 0\n"};

    for (size_t i = 0; i < WN_COUNT_OF(texts); i++) {
        FILE *seed = fuzz_seed();

        fputs(texts[i], seed);
        fclose(seed);
    }
    for (const wn_setting_t *it = wn_setting_table; it < wn_setting_table + wn_setting_count;
         it++) {
        FILE *seed = fuzz_seed();

        fprintf(seed, "%s = %s\n", it->name, *it->preset != '\0' ? it->preset : it->syntax);
        fclose(seed);
    }
}

#define ends_in_time(text) (memchr(text, '\0', sizeof(text)) != NULL)

static void expect_usable(const wn_settings_t *settings)
{
    const wn_endpoints_t *aggregators = &settings->aggregators;

    fuzz_require(ends_in_time(settings->unneeded) && ends_in_time(settings->kernels) &&
                 ends_in_time(settings->token_file) && ends_in_time(settings->job_name));
    fuzz_require(settings->threshold >= 0 && aggregators->count <= WN_ENDPOINTS_MAX);
    for (size_t i = 0; i < aggregators->count; i++) {
        fuzz_require(ends_in_time(aggregators->endpoint[i].host));
    }
}

static wn_status_t read_file(wn_settings_t *settings, fuzz_input_t input)
{
    int file = memfd_create("settings", 0);
    char variable[64];

    fuzz_require(file >= 0 && write(file, input.next, input.left) == (ssize_t)input.left);
    snprintf(variable, sizeof variable, "WINNOW_CONFIG=/proc/self/fd/%d", file);

    wn_status_t status = wn_settings_read_and_print(settings, (char *[]){variable, NULL}, stdout);
    close(file);
    return status;
}

void fuzz_try(fuzz_input_t input)
{
    static const uint8_t sound[] = "threads = 3";
    static wn_settings_t settings;
    static bool can_parse;

    /* Without its parser, the reader would refuse every file unread. */
    can_parse = can_parse || read_file(&settings, (fuzz_input_t){sound, sizeof sound - 1}) == WN_OK;
    fuzz_require(can_parse);
    read_file(&settings, input);
    wn_settings_warn_unneeded(&settings);
    expect_usable(&settings);
}
