/* Tests the size that compressed bytes are said to have, before that much is allocated for them. */
#ifndef SILT_CODEC_CLAIM_H
#define SILT_CODEC_CLAIM_H

#include "codec/codec.h"

/* False if `input` cannot decompress to `size` bytes. True does not mean that it will. */
bool codec_may_hold(Codec codec, Slice input, size_t size);

#endif
