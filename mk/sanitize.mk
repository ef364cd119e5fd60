# Runs the tests under the sanitizers, and fuzzes the importers. The address tests and the fuzzers
# share one Clang build. New inputs and crash reproducers are left in BUILD/address/tests/fuzz.

FUZZ_SECONDS ?= 4
FUZZ_SEED ?= 1

# One vector and one scalar variant cover both kinds of arithmetic.
host_isa = $(if $(filter avx2,$(isas)),$(or $(shell grep -owm1 avx2 /proc/cpuinfo),sse2),$(firstword $(isas)))
address_variants = $(if $(filter float,$(MATH)),$(host_isa)_float) scalar_fixed
# Clang's ThreadSanitizer ignores accesses of more than 16 bytes.
thread_variants = $(filter $(firstword $(filter-out avx%,$(isas)))_%,$(variants))
# These builds take longer to compile than to run, so they use neither forced inlining nor the
# optimizing code generator. LLD links the sanitizers' runtimes several times faster than GNU ld.
sanitizer_build = CC=clang-22 CPPFLAGS=-Dalways_inline=unused LDFLAGS=-fuse-ld=lld
sanitizer_cflags := -O1 -g1 -mllvm -fast-isel -mllvm -optimize-regalloc=0 -Qunused-arguments
address_build = $(sanitizer_build) BUILD=$(BUILD)/address variants='$(address_variants)' \
	CFLAGS='$(sanitizer_cflags) -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
		-fsanitize-coverage-allowlist=tests/fuzz/coverage.txt'
thread_build = $(sanitizer_build) BUILD=$(BUILD)/thread variants='$(thread_variants)' \
	CFLAGS='$(sanitizer_cflags) -fsanitize=thread' \
	FEATURES='$(filter-out $(serial_features),$(features))' \
	UNIT_TESTS='$(filter-out $(serial_unit_tests:%=test_%),$(filter $(UNIT_TESTS),$(notdir $(unit_tests))))' \
	PYTEST_FLAGS=$(call quote,$(PYTEST_FLAGS) $(serial_cli_tests:%=--ignore=tests/cli/test_%.py))
# ThreadSanitizer skips these, which share no data between threads that the other tests do not.
serial_features := 3mf draco drm input meshopt raqm
serial_unit_tests := arguments base blending cgroup clips console coverage drm_% fbdev frame gltf_materials input \
	materials math nodes patches pbr_brdf polygons surfaces view
serial_cli_tests := awkward_models config exporter_cases framing gltf_models manual model_loading model_options \
	mtl_models obj_models options picture ply_models presets stl_models

fuzzers := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz_runs := $(addprefix run-,$(notdir $(fuzzers)))

.PHONY: build-address build-thread test-address test-thread test-fuzz $(fuzz_runs)
build-address:
	$(MAKE) $(address_build) build-tests

build-thread:
	$(MAKE) $(thread_build) build-tests

# A small quarantine keeps fork() fast for the console's tests, which call it thousands of times.
test-address: build-address
	ASAN_OPTIONS=quarantine_size_mb=16 UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) $(address_build) \
		MAX_CASES=$(or $(MAX_CASES),2) $(fewer_iterations) test

# The console-restore process starts a thread after fork().
test-thread: build-thread
	TSAN_OPTIONS=die_after_fork=0 $(MAKE) $(thread_build) MAX_CASES=$(or $(MAX_CASES),1) $(fewer_iterations) test

# Never concurrently with build-address, which writes the same objects.
test-fuzz: | $(filter build-address test-address,$(goals))
	UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) $(address_build) $(fuzz_runs)

$(fuzz_runs): run-fuzz_%: $(BUILD)/tests/fuzz/fuzz_%
	@mkdir -p $<.found
	@$< -seed=$(FUZZ_SEED) $(if $(filter 0,$(FUZZ_SECONDS)),-runs=0,-max_total_time=$(FUZZ_SECONDS)) \
		-artifact_prefix=$<- $<.found tests/fuzz/corpus/$* >$<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "$(<F): $$(tail -n 1 $<.log)"

$(fuzzers): %: %.o $(BUILD)/tests/fuzz/harness.o $(BUILD)/libbarecube.a
	$(call step,LINK) $(link) -fsanitize=fuzzer $(library_libs)
