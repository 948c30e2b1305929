/* Checks that each daemon answers and accepts our token. It asks only for stats, which reserves no
 * lane. */
#include "agg/control/client.h"
#include "tools/winnow/doctor/doctor.h"

#include <string.h>

static void say_answer(void *context, size_t index, const wn_daemon_stats_t *stats,
                       const wn_cause_t *cause)
{
    wn_doctor_t *doctor = context;
    wn_endpoint_text_t address = wn_endpoint_text(&doctor->settings.aggregators.endpoint[index]);

    if (stats == NULL) {
        wn_doctor_say(doctor, WN_FINDING_FAULT,
                      "run winnow-aggd there with the token in WINNOW_TOKEN_FILE, or take it off "
                      "WINNOW_AGGREGATORS",
                      "%s: %s", address.text, cause->text);
        return;
    }
    wn_doctor_say(doctor, WN_FINDING_OK, NULL,
                  "%s accepts the token: %u job(s), %.0f of %.0f MiB reserved", address.text,
                  stats->job_count, (double)stats->memory_reserved / WN_MIB,
                  (double)stats->memory_limit / WN_MIB);
    if (strcmp(stats->version, PACKAGE_VERSION) != 0) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "install one version on all hosts",
                      "%s is of version %s, and this is " PACKAGE_VERSION, address.text,
                      stats->version);
    }
}

void wn_doctor_check_aggregators(wn_doctor_t *doctor)
{
    if (doctor->settings.aggregators.count == 0) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "none is named, so the ranks do all the adding");
    } else {
        wn_stats_query(&doctor->settings, say_answer, doctor);
    }
}
