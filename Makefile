# `make help` lists the targets and variables.

BUILD ?= build
MATH ?= float
CFLAGS ?= -O2 -g

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:%/=%)),/etc,$(PREFIX)/etc)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

define help
Targets
  all (default)   the command, as BUILD/barecube, and the libraries
  deps            install the Debian or Ubuntu packages that building and testing need
  run             show the cube on a display, else in the terminal, else in an image file
  test            test-unit and test-cli, which need no display
  test-abi, test-address, test-allocation, test-cross, test-fuzz, test-instructions,
  test-minimal, test-packaging, test-thread
                  the slower checks; .ci/run installs their dependencies and runs them all
  test-vm         tests on real kernels under QEMU
  bench           time the renderer and the importers beside Mesa's llvmpipe and Assimp
  lint            formatting, clang-tidy, the scripts' linters and the layering of includes
  update-abi      record the library's ABI as the baseline for test-abi
  update-instructions
                  record the instructions per frame as the baseline for test-instructions
  compile_commands.json
                  the compilation database, for clangd
  install, uninstall, deb, clean

Variables
  FEATURES        by default, all that are found of:
                  $(known_features)
  MATH            float, or fixed to leave floating point out of the frame loop
  BUILD           the build directory
  CC, CFLAGS, CPPFLAGS, LDFLAGS, LDLIBS, PKG_CONFIG
  PREFIX, DESTDIR, BINDIR, LIBDIR, LIBEXECDIR, INCLUDEDIR, DATADIR, SYSCONFDIR
  EMULATOR        runs a cross build's unit tests, such as qemu-aarch64
  VM_MATRIX=full, CROSS_MATRIX=full, SOAK_SCALE, FUZZ_SECONDS, ANALYZER_NODES
                  make the checks longer; see docs/building.md
  V=1             show each command
endef

include mk/features.mk

# Unless CC is given, the first of these that is recent enough.
find_compiler := for cc in cc gcc-16 clang-22; do $$cc -E mk/c23.h >/dev/null 2>&1 && echo $$cc && break; done

ifneq ($(words $(BUILD)),1)
$(error BUILD must be a directory path without whitespace, not "$(BUILD)")
endif

goals := $(or $(MAKECMDGOALS),all)
setup_goals := $(filter deps clean,$(goals))
build_goals := $(filter-out $(setup_goals) help,$(goals))

ifeq ($(build_goals),)
else ifeq ($(setup_goals),)
include $(addprefix mk/,detect.mk compile.mk integer.mk initramfs.mk install.mk test.mk bench.mk cross.mk \
	sanitize.mk abi.mk lint.mk compile_commands.mk)
else
# deps and clean invalidate feature detection and timestamps, so a second make builds the other goals.
.PHONY: $(build_goals) setup-done
$(build_goals): setup-done
	@:
setup-done: $(setup_goals)
	@$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(build_goals)
endif

.PHONY: deps clean help
deps:
	@mk/install-packages $(build_packages) $(run_packages) $(if $(filter deb,$(build_goals)),dpkg-dev) \
		$(if $(filter-out all run install deb,$(or $(build_goals),test)),$(test_packages)) \
		$(if $(filter bench lint%,$(build_goals)),$(bench_packages)) $(additional_packages)
ifeq ($(origin CC),default)
	@[ "$$($(find_compiler))" ] || mk/install-compiler
endif

clean:
	rm -rf $(BUILD)

help:
	@$(info $(help)):
