# Builds the fuzzers in $(OUT), from the top of the tree. They need another compiler than the rest,
# and neither MPI nor UCX, so configure has no part in it.
OUT = build/fuzz
CC = clang
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS = -std=gnu11 -gline-tables-only -pthread -Wall -Werror -ffp-contract=off -D_GNU_SOURCE \
    -I. -Isrc $(SANITIZE) -fsanitize=fuzzer-no-link

# With sanitizers, optimizing the kernels would take most of a short run's time.
CFLAGS += -O0 -DWN_SANITIZED -DWN_ENABLE_ASSERTIONS

objects = $(patsubst %.c,$(OUT)/objects/%.o,$(wildcard $(1)))
base = $(call objects,src/base/assert.c src/base/log.c src/base/status.c unit_tests/fuzz/fuzz.c)
codec = $(call objects,src/codec/*.c)
kernels = $(shell grep -l -w WN_KERNEL src/codec/*.c)

ifeq ($(shell uname -m),x86_64)
CFLAGS += -DHAVE_AVX2 -DHAVE_AVX512
codec += $(kernels:%.c=$(OUT)/avx2/%.o) $(kernels:%.c=$(OUT)/avx512/%.o)
endif
BITS = -mbmi -mbmi2 -mpopcnt -mprfchw

all: $(addprefix $(OUT)/,aggregator codec frame plans settings)

$(OUT)/aggregator: $(codec) $(call objects,src/base/workers.c src/base/json.c src/base/library.c \
    unit_tests/agg/support/network.c \
    agg/client/lane_request.c agg/daemon/aggregator.c agg/coll/*.c agg/mem/*.c agg/proto/*.c \
    agg/topo/*.c)
$(OUT)/codec: $(codec)
$(OUT)/frame: $(call objects,agg/control/stats.c agg/control/frame.c \
    src/base/json.c src/base/library.c tools/winnow/status/format.c)
$(OUT)/plans: $(call objects,agg/topo/plan_file.c agg/topo/plan_mapping.c agg/topo/plan.c src/base/json.c src/base/library.c \
    tools/planner/topology.c)
$(OUT)/settings: $(call objects,src/base/inifile.c src/base/settings.c src/base/settings/*.c \
    src/base/inih.c src/base/library.c src/base/value.c)

$(OUT)/%: $(OUT)/objects/unit_tests/fuzz/fuzz_%.o $(base)
	$(CC) $(SANITIZE) -fsanitize=fuzzer -pthread -o $@ $^ -lm

compile = mkdir -p $(@D) && $(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/objects/%.o: %.c unit_tests/fuzz/fuzz.mk
	$(compile)

$(OUT)/avx2/%.o: %.c unit_tests/fuzz/fuzz.mk
	$(compile) -DWN_BUILD_AVX2 -mavx2 -mf16c $(BITS)

$(OUT)/avx512/%.o: %.c unit_tests/fuzz/fuzz.mk
	$(compile) -DWN_BUILD_AVX512 -mavx512f -mavx512bw -mavx512dq -mavx512vl $(BITS)

.PHONY: all
.SECONDARY:
-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
