# Builds and runs the tests.

# Debian's interpreter, which sees the packages that `make deps` installs.
PYTHON ?= /usr/bin/python3
PYTEST_FLAGS ?= --numprocesses auto
pytest = BARECUBE=$(BUILD)/barecube BARECUBE_FEATURES='$(features)' BARECUBE_MATH=$(MATH) \
	OPENBLAS_NUM_THREADS=1 $(PYTHON) -B -m pytest -q $(PYTEST_FLAGS)
test_cflags := -Wall -Itests/unit

unit_tests := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
examples := $(patsubst %.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
unit_runs := $(addprefix run-,$(notdir $(unit_tests)))
# Patterns, such as test_drm_%, that limit test-unit.
UNIT_TESTS ?= %
# For the builds in which rendering is at least ten times slower.
fewer_iterations = ITERATION_PERCENT=$(or $(ITERATION_PERCENT),25)
selected_unit_tests := $(filter $(addprefix $(BUILD)/tests/unit/,$(UNIT_TESTS)),$(unit_tests))

.PHONY: build-tests build-minimal test test-unit test-cli test-vm test-allocation test-minimal test-packaging $(unit_runs)
build-tests: $(BUILD)/barecube $(selected_unit_tests)
test: test-unit test-cli
test-unit: $(addprefix run-,$(notdir $(selected_unit_tests)))

# Output is buffered so that parallel tests do not interleave their lines.
$(unit_runs): run-%: $(BUILD)/tests/unit/% | $(helper:$(BUILD)/%=$(BUILD)/tests/unit/%)
	@$(EMULATOR) $< >$<.log 2>&1 </dev/null; status=$$?; cat $<.log; exit $$status

# The library looks for its helper in the executable's directory.
$(BUILD)/tests/unit/barecube-assimp: $(helper)
	$(call step,LINK) ln -sf ../../$(@F) $@

test-cli: $(BUILD)/barecube
	$(pytest) $(if $(MAX_CASES),--max-cases $(MAX_CASES)) tests/cli

# A module's tests share a guest, so each module stays in one process.
test-vm: $(BUILD)/barecube deb
	$(pytest) --dist loadfile tests/vm

# test-abi uses the same objects, whose debug information it needs only for types.
# tests/packaging/shell.py uses the same flags, for ccache.
minimal_build = BUILD=$(BUILD)/minimal FEATURES= MATH=fixed variants=scalar_fixed \
	CFLAGS='-O1 -g -fno-var-tracking' LDFLAGS=
build-minimal:
	$(MAKE) $(minimal_build) all build-tests

test-minimal: build-minimal
	$(MAKE) $(minimal_build) MAX_CASES=$(or $(MAX_CASES),1) PYTEST_FLAGS=$(call quote,$(PYTEST_FLAGS) -m 'not slow') test

test-packaging:
	$(pytest) --dist loadfile tests/packaging

test-allocation: $(BUILD)/barecube $(examples) $(BUILD)/tests/failing_allocator.so
	$(pytest) tests/allocation

$(BUILD)/docs/%.o: docs/%.c $(configuration)
	$(call step,CC) $(call compile,$(warnings))

$(examples): %: %.o $(BUILD)/libbarecube.a
	$(call step,LINK) $(link) $(library_libs)

# Without CFLAGS, since it runs before a sanitizer's runtime is initialized.
$(BUILD)/tests/failing_allocator.so: tests/allocation/failing_allocator.c $(configuration)
	$(call step,LINK) $(CC) -O1 -fno-builtin -fPIC -shared $(bc_cppflags) -o $@ $< -ldl

$(BUILD)/tests/%.o: tests/%.c $(configuration)
	$(call step,CC) $(call compile,$(test_cflags))

$(BUILD)/tests/libsupport.a: $(call objects,$(wildcard tests/unit/support/*.c))
	$(call step,AR) $(archive)

# These run against the fake kernel in tests/unit/fake.
display_tests := test_console test_drm_changes test_drm_choice test_drm_running test_drm_scaling \
	test_fbdev test_input
faked_calls := access bind calloc clock_gettime close epoll_create1 eventfd fork isatty madvise malloc \
	mmap64 munmap open64 poll pread64 pwrite64 readlink signalfd socket strdup timerfd_create timerfd_settime \
	inotify_add_watch opendir udev_device_get_property_value udev_device_new_from_devnum udev_device_unref
$(foreach t,$(display_tests),$(eval ldflags.$t := $(faked_calls:%=-Wl,--wrap=%)))
$(addprefix $(BUILD)/tests/unit/,$(display_tests)): $(call objects,$(wildcard tests/unit/fake/*.c))
$(BUILD)/tests/unit/test_drm_scaling: $(call objects,$(filter-out src/app/main.c,$(command_sources)))

# ldflags.NAME holds one test program's additional linker flags.
ldflags.test_overlay := -Wl,--wrap=malloc,--wrap=calloc
$(unit_tests): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libbarecube.a
	$(call step,LINK) $(link) $(ldflags.$(@F)) $(command_libs) -lcmocka

-include $(wildcard $(addprefix $(BUILD)/,tests/*/*.d tests/*/*/*.d docs/*/*.d))
