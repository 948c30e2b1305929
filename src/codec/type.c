#include "codec/type.h"

static const struct {
    const char *name;
    size_t size;
} types[WN_TYPE_COUNT] = {
    [WN_TYPE_INT8] = {"int8", 1},       [WN_TYPE_INT16] = {"int16", 2},
    [WN_TYPE_INT32] = {"int32", 4},     [WN_TYPE_INT64] = {"int64", 8},
    [WN_TYPE_FLOAT32] = {"float32", 4}, [WN_TYPE_FLOAT64] = {"float64", 8},
    [WN_TYPE_FLOAT16] = {"float16", 2}, [WN_TYPE_BFLOAT16] = {"bfloat16", 2},
};

size_t wn_type_size(wn_type_t type)
{
    return types[type].size;
}

/* A peer may name any type, and the error that says so must be able to print it. */
const char *wn_type_name(wn_type_t type)
{
    return (unsigned)type < WN_TYPE_COUNT ? types[type].name : "unknown";
}
