/* Closing a remote net, as a daemon does for each lane, while its peer has stopped. Both nets are
 * in this process, and talk over loopback. */
#include "net/ucx/remote.h"
#include "net/ucx/state.h"
#include "unit_tests/unit.h"

#include <glob.h>
#include <stdlib.h>

enum { PACKETS = 200, ADDRESS_MAX = 4096 };

static size_t count_descriptors(void)
{
    glob_t found;

    ck_assert_int_eq(glob("/proc/self/fd/*", 0, NULL, &found), 0);

    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static wn_remote_t end_open(void)
{
    static wn_settings_t settings;
    wn_cause_t cause;
    wn_remote_t end = {0};

    ck_assert_int_eq(wn_settings_read(&settings, (char *[]){NULL}), WN_OK);
    ck_assert_msg(wn_remote_open(&end, (wn_net_options_t){.settings = &settings}, ADDRESS_MAX,
                                 &cause) == WN_OK,
                  "%s", cause.text);
    return end;
}

static void end_connect(wn_remote_t from, wn_remote_t to)
{
    wn_contact_t contact = {0};
    wn_cause_t cause;

    contact.address = to.channel->ops->address(to.channel, &contact.size);
    ck_assert_int_eq(from.channel->ops->connect(from.channel, &contact, &cause), WN_OK);
}

static void end_progress(wn_remote_t end)
{
    ck_assert_int_eq(end.channel->ops->progress(end.channel), WN_OK);
}

/* Sends more than the sockets can hold. With @is_rendezvous it goes as it would over RDMA. */
static void end_flood(wn_remote_t end, bool is_rendezvous)
{
    end.net->super.eps->has_rdma = is_rendezvous;
    for (int i = 0; i < PACKETS; i++) {
        wn_packet_t *packet = end.channel->ops->allocate(end.channel);

        packet->size = WN_PACKET_MAX;
        memset(packet->data, 1, packet->size);
        ck_assert_int_eq(end.channel->ops->send(end.channel, 0, "", 0, packet), WN_OK);
        wn_packet_release(packet);
    }
    end_progress(end);
}

typedef enum {
    STUCK_IN_WIREUP,
    STUCK_SENDING,
    STUCK_SENDING_BY_RENDEZVOUS,
    STUCK_RECEIVING_BY_RENDEZVOUS,
    STUCK_RECEIVING_ON_UCXS_OWN_ENDPOINT, /* which we cannot close, to cancel the transfer */
    STUCK_COUNT
} stuck_t;

static void close_when_stuck(stuck_t stuck)
{
    wn_remote_t ours = end_open();
    wn_remote_t peer = end_open();

    if (stuck != STUCK_RECEIVING_ON_UCXS_OWN_ENDPOINT) {
        end_connect(ours, peer);
    }
    if (stuck != STUCK_IN_WIREUP) {
        end_connect(peer, ours);
        while (wn_remote_count_wireups(&ours) == 0 || wn_remote_count_transfers(&ours) > 0) {
            end_progress(peer);
            end_progress(ours);
        }
    }
    end_flood(stuck >= STUCK_RECEIVING_BY_RENDEZVOUS ? peer : ours, stuck > STUCK_SENDING);
    while (wn_remote_count_transfers(&ours) == 0) {
        end_progress(ours);
    }
    wn_remote_close(&ours);
    wn_remote_close(&peer);
}

/* UCX keeps a few descriptors for the whole process, which the first net opens. */
START_TEST(a_net_that_is_closed_with_transfers_under_way_leaves_nothing_open)
{
    setenv("UCX_NET_DEVICES", "lo", true);
    setenv("UCX_TLS", "tcp", true);
    setenv("UCX_RNDV_THRESH", "8k", true);

    wn_remote_t first = end_open();
    size_t before = count_descriptors();
    close_when_stuck(_i);
    ck_assert_uint_eq(count_descriptors(), before);
    wn_remote_close(&first);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("remote nets");

    tcase_add_loop_test(unit_case(suite, "closing"),
                        a_net_that_is_closed_with_transfers_under_way_leaves_nothing_open, 0,
                        STUCK_COUNT);
    return suite;
}
