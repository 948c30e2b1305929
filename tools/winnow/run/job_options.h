/* The options of the subcommands that start a job. A setting goes into our own environment, so
 * that it reaches the ranks as any other WINNOW_ variable does. */
#ifndef WN_WINNOW_RUN_JOB_OPTIONS_H
#define WN_WINNOW_RUN_JOB_OPTIONS_H

#include "base/status.h"
#include "tools/common/cli.h"

#include <stdbool.h>

typedef struct {
    bool dry_run;
    bool report;
    unsigned aggregators;
    const char *token_directory;
    unsigned trials; /* 0: the job runs once, and nothing is recorded */
    const char *log_directory;
    unsigned runs; /* for `winnow compare` */
    bool has_seed;
    unsigned seed;  /* the first trial's; drawn if none was given */
    char **command; /* the rest of argv; never empty */
} wn_job_options_t;

wn_option_parser_t wn_job_option_set;

#define WN_JOB_OPTION_SET                                                                     \
    {                                                                                         \
        "set", "NAME=VALUE", "set WINNOW_NAME; 'winnow info' lists the settings",             \
            wn_job_option_set, .expected = "NAME=VALUE, with a NAME that 'winnow info' lists" \
    }

/* The options of `winnow run`. */
enum { WN_JOB_OPTION_COUNT = 8 };

extern const wn_option_t wn_job_option_table[WN_JOB_OPTION_COUNT];

/* @cli must have options for this struct. Also checks every setting in the environment. */
wn_status_t wn_job_options_parse(wn_job_options_t *options, const wn_cli_t *cli, int argc,
                                 char **argv);

#endif
