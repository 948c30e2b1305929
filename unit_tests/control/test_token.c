#include "agg/control/auth.h"
#include "unit_tests/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECRET "0123456 89abcdef"

static wn_status_t read_text(const char *text, wn_token_t *token, wn_cause_t *cause)
{
    char path[] = "/tmp/winnow-token-XXXXXX";
    int file = mkstemp(path);

    ck_assert_int_eq(write(file, text, strlen(text)), strlen(text));
    close(file);

    wn_status_t status = wn_token_read(path, token, cause);
    unlink(path);
    return status;
}

START_TEST(an_editors_additions_are_ignored)
{
    static const char *const texts[] = {SECRET, (SECRET "\n"), (" \t\n" SECRET " \r\n\r\n"),
                                        ("\xEF\xBB\xBF" SECRET "\r\n")};
    wn_token_t token;
    wn_cause_t cause;

    for (size_t i = 0; i < WN_COUNT_OF(texts); i++) {
        ck_assert_int_eq(read_text(texts[i], &token, &cause), WN_OK);
        ck_assert_uint_eq(token.size, strlen(SECRET));
        ck_assert_mem_eq(token.bytes, SECRET, token.size);
    }
}
END_TEST

START_TEST(lengths_are_bounded)
{
    static const size_t sizes[] = {0, WN_TOKEN_MIN - 1, WN_TOKEN_MAX, WN_TOKEN_MAX + 1, 9000};
    wn_token_t token;
    wn_cause_t cause;

    for (size_t i = 0; i < WN_COUNT_OF(sizes); i++) {
        char text[10000] = "\n";

        memset(text + 1, 'x', sizes[i]);
        if (sizes[i] == WN_TOKEN_MAX) {
            ck_assert_int_eq(read_text(text, &token, &cause), WN_OK);
            continue;
        }
        ck_assert_int_eq(read_text(text, &token, &cause), WN_ERR_INVALID);
        ck_assert_ptr_nonnull(strstr(cause.text, sizes[i] < WN_TOKEN_MIN ? "under" : "over"));
        ck_assert_ptr_nonnull(strstr(cause.text, "make one with"));
    }
}
END_TEST

START_TEST(what_is_no_file_is_explained)
{
    static const char *const cases[][2] = {
        {"", "WINNOW_TOKEN_FILE"}, {"/", "not a regular file"}, {"/nonexistent", "No such file"}};
    wn_token_t token;
    wn_cause_t cause;

    for (size_t i = 0; i < WN_COUNT_OF(cases); i++) {
        ck_assert_int_ne(wn_token_read(cases[i][0], &token, &cause), WN_OK);
        ck_assert_ptr_nonnull(strstr(cause.text, cases[i][1]));
    }
}
END_TEST

static void check_each_byte_counts(uint8_t *part, size_t size, const wn_auth_t *auth,
                                   const uint8_t *frame, size_t frame_size)
{
    for (size_t i = 0; i < size; i++) {
        part[i] ^= 1;
        ck_assert(!wn_auth_verify(auth, WN_PARTY_CLIENT, frame, frame_size));
        part[i] ^= 1;
    }
}

START_TEST(a_mac_covers_everything)
{
    wn_token_t token = {strlen(SECRET), SECRET};
    wn_auth_t auth = {.token = &token};
    uint8_t frame[20 + WN_MAC_SIZE] = "a frame";
    wn_cause_t cause;

    ck_assert_int_eq(wn_auth_load(&cause), WN_OK);
    wn_auth_make_nonce(auth.nonces[0]);
    wn_auth_make_nonce(auth.nonces[1]);
    ck_assert_mem_ne(auth.nonces[0], auth.nonces[1], WN_NONCE_SIZE);
    wn_auth_sign(&auth, WN_PARTY_CLIENT, frame, sizeof frame);
    ck_assert(wn_auth_verify(&auth, WN_PARTY_CLIENT, frame, sizeof frame));
    ck_assert(!wn_auth_verify(&auth, WN_PARTY_DAEMON, frame, sizeof frame));
    check_each_byte_counts(frame, sizeof frame, &auth, frame, sizeof frame);
    check_each_byte_counts(token.bytes, token.size, &auth, frame, sizeof frame);
    check_each_byte_counts((uint8_t *)auth.nonces, sizeof auth.nonces, &auth, frame, sizeof frame);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("tokens");
    TCase *tcase = unit_case(suite, "files and MACs");

    tcase_add_test(tcase, an_editors_additions_are_ignored);
    tcase_add_test(tcase, lengths_are_bounded);
    tcase_add_test(tcase, what_is_no_file_is_explained);
    tcase_add_test(tcase, a_mac_covers_everything);
    return suite;
}
