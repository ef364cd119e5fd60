# Detects the compiler's target, the features that link, and the kernel variants to build.

ifneq ($(MATH),$(firstword $(filter float fixed,$(MATH)) float))
$(error MATH must be float or fixed, not "$(MATH)")
endif

ifeq ($(origin CC),default)
CC := $(or $(shell $(find_compiler)),cc)
endif
predefined := $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null 2>/dev/null | cut -d' ' -f2)
ifeq ($(predefined),)
$(error "$(CC) $(CFLAGS)" does not run. On Debian or Ubuntu, `make deps` installs a compiler)
endif
too_old := $(shell $(CC) $(CFLAGS) -E mk/c23.h 2>&1 >/dev/null | grep -om1 'barecube needs.*')
ifneq ($(too_old),)
$(error "$(CC)" is too old: $(too_old). On Debian or Ubuntu, `make deps` installs a compiler)
endif
# GCC 12 knows C23 only as gnu2x.
standard := $(shell $(CC) -std=gnu23 -E -x c /dev/null >/dev/null 2>&1 && echo gnu23 || echo gnu2x)

machine := $(shell $(CC) -dumpmachine)
static := $(filter -static -static-pie,$(LDFLAGS))
ifeq ($(origin AR),default)
AR := $(shell $(CC) -print-prog-name=ar)
endif
NM ?= $(shell $(CC) -print-prog-name=nm)
ifndef PKG_CONFIG
PKG_CONFIG := $(or $(shell command -v $(machine)-pkg-config),pkg-config)
endif

field = $(strip $(foreach f,$2,$($1.$f)))
pkg_config = $(if $(call field,modules,$2),$(shell \
	$(PKG_CONFIG) $(if $(static),--static) $1 $(call field,modules,$2) 2>/dev/null || echo --missing))
# These three take a list of features; libs_for also takes pkg-config options.
cflags_for = $(patsubst -I%,-isystem %,$(call pkg_config,--cflags,$1))
libs_for = $(call pkg_config,--libs $2,$1) $(call field,libs,$1) -lm -pthread $(LDLIBS)
# A real link also rejects host libraries in a cross build, and shared libraries in a static one.
# Headers are only looked up: parsing them would add a second to every run of make.
hash := \#
probe_source = '$(hash)include <stdio.h>' \
	$(foreach h,$(call field,headers,$1),'$(hash)if !__has_include(<$h>)' '$(hash)error' '$(hash)endif') \
	'int main(void) { return 0; }'
can_link = $(shell out=$$(mktemp) && printf '%s\n' $(call probe_source,$1) | \
	$(CC) $(call cflags_for,$1) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -w -o "$$out" -x $(firstword $(call field,language,$1) c) - -x none $(call libs_for,$1,) \
	>/dev/null 2>&1 && echo yes; rm -f "$$out")
describe_features = $(foreach f,$1,$f ($(or $(packages.$f),MATH=$(math.$f))))

FEATURES ?= auto
ifneq ($(filter-out auto $(known_features),$(FEATURES)),)
$(error FEATURES has the unknown name $(filter-out auto $(known_features),$(FEATURES)). \
	Choose from: $(known_features))
endif

incompatible := $(foreach f,$(known_features),$(if $(filter-out $(MATH),$(math.$f)),$f))
ifneq ($(filter $(incompatible),$(FEATURES)),)
$(error FEATURES has $(filter $(incompatible),$(FEATURES)), which cannot be built with MATH=$(MATH))
endif

requested := $(filter-out $(incompatible),\
	$(if $(filter auto,$(FEATURES)),$(known_features),$(filter $(FEATURES),$(known_features))))
ifneq ($(call can_link,$(requested)),)
features := $(requested)
else ifneq ($(call can_link,),)
features := $(strip $(foreach f,$(requested),$(if $(call can_link,$f),$f)))
else
$(error "$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)" cannot link a C program)
endif

missing := $(filter-out auto $(features),$(FEATURES))
ifneq ($(missing),)
$(error FEATURES asks for $(call describe_features,$(missing)), which $(PKG_CONFIG) and $(CC) cannot find$(if \
	$(static), as a static library). Install the packages in parentheses, or run `make deps`)
endif

disabled_features := $(filter-out $(features),$(known_features))
library_features := $(filter-out $(helper_features),$(features))

# A kernel variant is an instruction set with a kind of arithmetic. The fastest come first.
isas := $(if $(filter __x86_64__,$(predefined)),avx512 avx2 sse2) \
	$(if $(filter __aarch64__ __ARM_PCS_VFP,$(predefined)),neon) scalar
maths := $(filter float,$(MATH)) fixed
variants := $(foreach i,$(isas),$(foreach m,$(maths),$i_$m))
# All x86-64 variants would exceed the static build's limit of 1.5 MiB. This subset keeps opaque
# geometry at full speed with AVX2, and all other code is optimized for size.
ifneq ($(and $(static),$(filter avx2_float,$(variants))),)
variants := avx2_float sse2_float scalar_fixed
cold_kernel_objects := geometry/deform.o geometry/clip.o raster/translucent.o output/blending.o
size_optimized := $(addprefix $(BUILD)/,src/% kernel/scalar_fixed/% kernel/sse2_float/% \
	$(addprefix kernel/avx2_float/,$(cold_kernel_objects)))
# Every x86-64 CPU has a vector kernel, so the scalar one only serves --math fixed. Without its forced
# inlining it is less than half the size.
flags.scalar_fixed := -Dalways_inline=unused
# Other features' libraries may throw C++ exceptions, and other linkers may lack INSERT.
size_linker_script := $(if $(filter-out drm,$(features))$(filter -fuse-ld=%,$(LDFLAGS)),,mk/no_scanf.ld mk/no_unwind.ld)
endif
