# Builds for ARM64, for ARMv7 with NEON and for ARMv5 without an FPU, runs unit tests of each
# under QEMU, and compares their fixed-point frames with the host's. To save time, each builds only
# the kernel variants that the others do not cover, and only ARM64 is optimized fully.

# Emulation is slow, so each runs the tests of what it changes: NEON, or 32 bits and soft float.
simd_tests := test_math test_output test_pbr_brdf

compiler.arm64 := aarch64-linux-gnu
emulator.arm64 := qemu-aarch64
settings.arm64 := MATH=float CFLAGS=-O2 variants='neon_float neon_fixed'
features.arm64 = $(cross_features)
tests.arm64 := $(simd_tests) test_blending test_coverage test_inline_normals test_pbr_scenes test_render \
	test_workers
compiler.armhf := arm-linux-gnueabihf
emulator.armhf := qemu-arm -cpu cortex-a8
# Its scalar kernel only has to be selectable: ARMv5 checks that code's warnings and frames.
settings.armhf := MATH=float CFLAGS=-O1 variants='neon_float neon_fixed scalar_fixed' \
	flags.scalar_fixed='-Og -Dalways_inline=unused -w'
features.armhf := png jpeg pbr
tests.armhf := $(simd_tests)
compiler.armel := arm-linux-gnueabi
emulator.armel := qemu-arm -cpu arm926
settings.armel := MATH=fixed CFLAGS=-O1
features.armel = $(filter-out pbr,$(cross_features))
tests.armel := test_arguments test_base test_cgroup test_clips test_drm_% test_fbdev test_frame test_gltf_% \
	test_input test_math test_mesh test_output test_overlay test_pick test_textures test_view test_workers

architectures := arm64 armhf armel
# An emulated program cannot start the helper, and raqm would add GLib and ICU to every sysroot.
cross_features := $(filter-out $(helper_features) raqm,$(known_features))
sysroot = $(abspath $(BUILD)/sysroot/$1)
emulate = $(emulator.$1) -L $(call sysroot,$1)
cross_variables = BUILD=$(BUILD)/$1 $(settings.$1) FEATURES='$(features.$1)' UNIT_TESTS='$(tests.$1)' \
	CC='$(compiler.$1)-gcc --sysroot=$(call sysroot,$1)' EMULATOR='$(call emulate,$1)' \
	PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(call sysroot,$1) \
		PKG_CONFIG_LIBDIR=$(call sysroot,$1)/usr/lib/$(compiler.$1)/pkgconfig pkg-config'

cross_builds := $(addprefix cross-,$(architectures))
cross_tests := $(addprefix test-unit-,$(architectures))
.PHONY: build-cross test-cross test-same-bytes $(cross_builds) $(cross_tests)
build-cross: $(cross_builds)
test-cross: test-same-bytes $(cross_tests)

test-same-bytes: $(BUILD)/barecube $(cross_builds)
	BARECUBE_ARM64='$(call emulate,arm64) $(abspath $(BUILD)/arm64/barecube)' \
	BARECUBE_ARMV7='$(call emulate,armhf) $(abspath $(BUILD)/armhf/barecube)' \
	BARECUBE_ARMV5='$(call emulate,armel) $(abspath $(BUILD)/armel/barecube)' $(pytest) tests/cross

$(cross_builds): cross-%: | $(BUILD)/sysroot/%
	$(MAKE) $(call cross_variables,$*) all build-tests

$(cross_tests): test-unit-%: cross-%
	$(MAKE) $(call cross_variables,$*) $(fewer_iterations) test-unit

$(foreach a,$(architectures),$(eval sysroot_packages.$a := libcmocka-dev $(call field,packages,$(features.$a)))\
	$(eval $(call record_value,$(BUILD)/sysroot/$a.packages,sysroot_packages.$a)))
$(addprefix $(BUILD)/sysroot/,$(architectures)): %: %.packages
	rm -rf $@ && mk/fetch-sysroot $@ $(@F) $(sysroot_packages.$(@F)) && touch $@
