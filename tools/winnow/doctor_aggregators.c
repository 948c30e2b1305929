/* Whether each daemon answers and shares our token. Asking for its census takes no lane. */
#include "agg/control/dial.h"
#include "tools/winnow/doctor.h"

#include <string.h>
#include <unistd.h>

static void say_answer(void *context, size_t index, const wn_frame_t *answer, int socket,
                       const wn_cause_t *cause)
{
    wn_doctor_t *doctor = context;
    const wn_endpoint_t *daemon = &doctor->settings.aggregators.endpoint[index];
    char address[sizeof daemon->host + sizeof "[]:4294967295"];

    snprintf(address, sizeof address, strchr(daemon->host, ':') != NULL ? "[%s]:%u" : "%s:%u",
             daemon->host, daemon->port);
    if (answer == NULL) {
        wn_doctor_say(doctor, WN_FINDING_FAULT,
                      "run winnow-aggd there with the token in WINNOW_TOKEN_FILE, or take it off "
                      "WINNOW_AGGREGATORS",
                      "%s: %s", address, cause->text);
        return;
    }
    close(socket);

    const wn_census_t *census = &answer->census;
    wn_doctor_say(doctor, WN_FINDING_OK, NULL,
                  "%s accepts the token: %u job(s), %.0f of %.0f MiB reserved", address,
                  census->job_count, (double)census->memory_reserved / WN_MIB,
                  (double)census->memory_limit / WN_MIB);
    if (strcmp(census->version, PACKAGE_VERSION) != 0) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "install one version on all hosts",
                      "%s is of version %s, and this is " PACKAGE_VERSION, address,
                      census->version);
    }
}

void wn_doctor_check_aggregators(wn_doctor_t *doctor)
{
    const wn_settings_t *settings = &doctor->settings;
    wn_frame_t query = {.kind = WN_FRAME_QUERY};
    wn_errand_t errand = {
        .token_file = settings->token_file,
        .timeout = settings->aggregator_timeout,
        .question = &query,
        .handler = say_answer,
        .context = doctor,
    };

    if (settings->aggregators.count == 0) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "none is named, so the ranks do all the adding");
    } else {
        wn_dial(&settings->aggregators, &errand);
    }
}
