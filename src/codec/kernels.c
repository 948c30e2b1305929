#include "codec/kernels.h"

const wn_codec_t WN_KERNEL(kernels) = {
    .name = WN_ISA_NAME,
    .scan = WN_KERNEL(scan),
    .measure = WN_KERNEL(measure),
    .pack = WN_KERNEL(pack),
    .pack_shared = WN_KERNEL(pack_shared),
    .check = WN_KERNEL(check),
    .sum = WN_KERNEL(sum),
    .sum_dense = WN_KERNEL(sum_dense),
    .unpack = WN_KERNEL(unpack),
    .drop = WN_KERNEL(drop),
    .compress = WN_KERNEL(compress),
    .decompress = WN_KERNEL(decompress),
};
