#include "agg/control/auth.h"

#include "base/library.h"

#include <assert.h>
#include <pthread.h>
#include <sodium.h>
#include <string.h>

static_assert(WN_MAC_SIZE == crypto_auth_hmacsha256_BYTES, "the MAC is not truncated");

#define FUNCTIONS(X)                 \
    X(sodium_init)                   \
    X(sodium_memcmp)                 \
    X(randombytes_buf)               \
    X(crypto_auth_hmacsha256_init)   \
    X(crypto_auth_hmacsha256_update) \
    X(crypto_auth_hmacsha256_final)

#define SYMBOL(name) {#name, (void **)&sodium.name},

static struct {
    FUNCTIONS(WN_LIBRARY_FIELD)
    bool is_loaded;
    wn_cause_t cause;
} sodium;

static void sodium_load(void)
{
    static const wn_symbol_t symbols[] = {FUNCTIONS(SYMBOL)};

    if (!wn_library_load(SODIUM_SONAME, "libsodium", symbols, WN_COUNT_OF(symbols),
                         &sodium.cause)) {
        return;
    }
    sodium.is_loaded = sodium.sodium_init() >= 0;
    if (!sodium.is_loaded) {
        wn_cause_set(&sodium.cause, "libsodium failed to start");
    }
}

wn_status_t wn_auth_load(wn_cause_t *cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, sodium_load);
    return sodium.is_loaded ? WN_OK : wn_fail(cause, WN_ERR_IO, "%s", sodium.cause.text);
}

void wn_auth_make_nonce(uint8_t *nonce)
{
    sodium.randombytes_buf(nonce, WN_NONCE_SIZE);
}

static void compute_mac(const wn_auth_t *auth, wn_party_t sender, const uint8_t *frame, size_t size,
                        uint8_t *mac)
{
    static const char *const labels[] = {"winnow daemon", "winnow client"};
    crypto_auth_hmacsha256_state state;

    sodium.crypto_auth_hmacsha256_init(&state, auth->token->bytes, auth->token->size);
    sodium.crypto_auth_hmacsha256_update(&state, (const uint8_t *)labels[sender],
                                         strlen(labels[sender]));
    sodium.crypto_auth_hmacsha256_update(&state, (const uint8_t *)auth->nonces,
                                         sizeof auth->nonces);
    sodium.crypto_auth_hmacsha256_update(&state, frame, size - WN_MAC_SIZE);
    sodium.crypto_auth_hmacsha256_final(&state, mac);
}

void wn_auth_sign(const wn_auth_t *auth, wn_party_t sender, uint8_t *frame, size_t size)
{
    compute_mac(auth, sender, frame, size, frame + size - WN_MAC_SIZE);
}

bool wn_auth_verify(const wn_auth_t *auth, wn_party_t sender, const uint8_t *frame, size_t size)
{
    uint8_t mac[WN_MAC_SIZE];

    compute_mac(auth, sender, frame, size, mac);
    return sodium.sodium_memcmp(mac, frame + size - WN_MAC_SIZE, WN_MAC_SIZE) == 0;
}
