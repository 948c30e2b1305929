#include "codec/kernels.h"

const wn_codec_t WN_KERNEL(kernels) = {
    .name = WN_ISA_NAME,
    .scan = WN_KERNEL(scan),
    .measure = WN_KERNEL(measure),
    .pack = WN_KERNEL(pack),
    .stream = WN_KERNEL(stream),
    .check = WN_KERNEL(check),
    .sum = WN_KERNEL(sum),
    .unpack = WN_KERNEL(unpack),
    .drop = WN_KERNEL(drop),
    .compress = WN_KERNEL(compress),
    .decompress = WN_KERNEL(decompress),
};
