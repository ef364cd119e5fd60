# Builds the libraries, the command and its helper.

version := $(shell sed -n 's/.*define BC_VERSION "\(.*\)"/\1/p' include/barecube/base.h)
soname := libbarecube.so.$(firstword $(subst ., ,$(version)))

quote = '$(subst ','\'',$1)'
# Recipe prefix: creates the target's directory and, unless V=1, prints a label instead of the command.
step = $(if $(V),,@printf '  %-6s %s\n' $1 $@ &&) mkdir -p $(@D) &&

# The project's flags come first, so that the user's override them. FMA contraction in an importer
# would give the fixed-point kernels different input on different CPUs.
bc_cflags := -O2 -pthread -fPIC -fvisibility=hidden -fno-semantic-interposition \
	-ffunction-sections -fdata-sections -ffp-contract=off -fno-math-errno \
	$(if $(static),-fno-asynchronous-unwind-tables)
bc_cppflags := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -include mk/c23.h -Iinclude -Isrc \
	$(addprefix -DBC_HAVE_,$(shell echo $(features) $(filter float,$(MATH)) | tr a-z A-Z)) \
	'-DBC_EACH_VARIANT(X)=$(foreach v,$(variants),X($v))' $(call cflags_for,$(features))
bc_ldflags := -Wl,--as-needed,--gc-sections,-O1,-z,relro
warnings := -Wall -Wextra -Wconversion $(WERROR)

library_libs := $(call libs_for,$(library_features))
command_libs := $(call libs_for,$(filter-out $(helper_features),$(features)))
helper_libs := $(call libs_for,$(filter-out input,$(features)))

# Each file in src/render/kernel is compiled once per variant. Variant flags override the user's.
flags.scalar := -DBC_ISA_SCALAR
flags.sse2 := -DBC_ISA_SSE2
flags.avx2 := -DBC_ISA_AVX2 -mavx2 -mbmi -mbmi2
# A few 512-bit moves, which the compiler would add to 8-lane code, slow the whole core on Intel.
flags.avx512 := -DBC_ISA_AVX512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512cd -mbmi -mbmi2 \
	-mprefer-vector-width=256
# ARMv7's NEON rounds as usual but has no denormals, so GCC uses it only if told that it may be unsafe.
flags.neon := -DBC_ISA_NEON $(if $(filter __arm__,$(predefined)),\
	$(if $(filter __ARM_ARCH_6%,$(predefined)),-march=armv7-a) -mfpu=neon \
	-funsafe-math-optimizations -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math)
flags.fixed := -DBC_REAL_FIXED
flags.float := -DBC_REAL_FLOAT
variant_flags = $(call field,flags,$(subst _, ,$1) $1) -DBC_VARIANT=$1
# PBR need not be bit-exact across instruction sets, so it may use FMA.
pbr_kernel_flags = -ffp-contract=fast $(if $(filter avx%,$1),-mfma)$(if $(filter avx512%,$1), -mprefer-vector-width=512)
# $(call kernel_flags,VARIANT,SOURCE)
kernel_flags = $(call variant_flags,$1) $(if $(call in_directories,pbr,$2),$(call pbr_kernel_flags,$1))

standard_flag = -std=$(if $(filter %.cpp,$1),gnu++23,$(standard))
# Only the helper's client includes a generated header. Other commands do not depend on BUILD, so that
# ccache can share their objects between build directories.
source_flags = $(call standard_flag,$1) $(if $(filter src/import/assimp/%,$1),-I$(BUILD)/include)
# $(call compiler_command,SOURCE,FLAGS)
compiler_command = $(CC) $(call source_flags,$1) $(bc_cflags) $(bc_cppflags) $2 $(CPPFLAGS) $(CFLAGS)
compile = $(call compiler_command,$<,$1) $(if $(filter $(size_optimized),$@),-Os) -MMD -MP -c -o $@ $<
link = $(CC) $(bc_ldflags) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^)
archive = rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))
# $(call in_directories,DIRECTORIES,FILES) selects the files under any of the directories, at any depth.
in_directories = $(sort $(foreach d,$1,$(foreach f,$2,$(if $(findstring /$d/,$f),$f))))

# C++ is only for the helper's calls into libraries that have no C interface.
all_sources := $(sort $(shell find src -name '*.c' -o -name '*.cpp'))
sources := $(filter-out $(call in_directories,$(call field,directories,$(disabled_features)),$(all_sources)),\
	$(all_sources))
kernel_sources := $(filter src/render/kernel/%,$(sources))
initramfs_sources := $(filter src/app/initramfs/%,$(sources))
command_sources := $(filter-out $(initramfs_sources),$(filter src/app/%,$(sources)))
helper_sources := $(filter src/import/assimp/helper/%,$(sources))
library_sources := $(filter-out $(kernel_sources) src/app/% $(helper_sources),$(sources))
pbr_kernel_sources := $(call in_directories,pbr,$(kernel_sources))
variant_sources = $(filter-out $(if $(filter %_fixed,$1),$(pbr_kernel_sources)),$(kernel_sources))
library_objects := $(call objects,$(library_sources)) $(foreach v,$(variants),\
	$(patsubst src/render/kernel/%.c,$(BUILD)/kernel/$v/%.o,$(call variant_sources,$v)))

helper := $(if $(filter $(helper_features),$(features)),$(BUILD)/barecube-assimp)
shared_library := $(if $(static),,$(BUILD)/libbarecube.so.$(version))

.PHONY: all run
all: $(BUILD)/barecube $(BUILD)/libbarecube.a $(shared_library)
	@echo 'barecube $(version) for $(machine) is in $(BUILD)/barecube'
	@echo '  kernels:  $(strip $(variants))'
	@echo '  features: $(or $(features),none)'
	$(if $(disabled_features),@echo '  disabled: $(call describe_features,$(disabled_features))')

cube_image := $(BUILD)/cube.$(if $(filter png,$(features)),png,ppm)
run: all
	@$(BUILD)/barecube || { $(BUILD)/barecube --output memory --save $(cube_image) && \
		echo 'No display is available, so the cube was saved as' $(call quote,$(abspath $(cube_image))); }

# $(call record_value,FILE,VARIABLE) stores the variable's value in the file, so that the file's
# dependents are rebuilt when the value changes.
define record_value
ifneq ($$(strip $$(file <$1)),$$(strip $$($2)))
.PHONY: $1
endif
$1:
	@mkdir -p $$(@D) && printf '%s\n' $$(call quote,$$(strip $$($2))) >$$@
endef

compile_settings := $(CC) $(standard) $(bc_cflags) $(bc_cppflags) $(warnings) $(CPPFLAGS) $(CFLAGS) \
	$(foreach v,$(variants),$(call variant_flags,$v) $(call pbr_kernel_flags,$v))
link_settings := $(bc_ldflags) $(LDFLAGS) $(command_libs) $(helper_libs) $(sources)
libexec_definition := \#define BC_LIBEXECDIR "$(LIBEXECDIR)"
$(eval $(call record_value,$(BUILD)/compile.settings,compile_settings))
$(eval $(call record_value,$(BUILD)/link.settings,link_settings))
$(eval $(call record_value,$(BUILD)/include/install_paths.h,libexec_definition))
configuration := $(BUILD)/compile.settings | $(BUILD)/include/install_paths.h

$(BUILD)/src/%.o: src/%.c $(configuration)
	$(call step,CC) $(call compile,$(warnings))

$(BUILD)/src/%.o: src/%.cpp $(configuration)
	$(call step,CXX) $(call compile,$(warnings))

define kernel_rule
$(BUILD)/kernel/$1/%.o: src/render/kernel/%.c $(configuration)
	$$(call step,CC) $$(call compile,$$(warnings)) $$(call kernel_flags,$1,$$<)
endef
$(foreach v,$(variants),$(eval $(call kernel_rule,$v)))

$(BUILD)/libbarecube.a: $(library_objects) $(BUILD)/link.settings
	$(call step,AR) $(archive)

$(BUILD)/libbarecube.so.$(version): $(library_objects) $(BUILD)/link.settings packaging/libbarecube.map
	$(call step,LINK) $(link) -shared -Wl,-soname,$(soname),--version-script=packaging/libbarecube.map \
		$(library_libs)

scanf_callers := [fs]scanf|drm(Available|CheckModesettingSupported|GetDevice|Open)
# The command links the archive: it starts faster and is a single file. A static build is meant for
# an initramfs, so it is stripped.
$(BUILD)/barecube: $(call objects,$(command_sources)) $(BUILD)/libbarecube.a $(size_linker_script) | $(helper)
	$(if $(size_linker_script),@if $(NM) -A --undefined-only $(filter %.o %.a,$^) | grep -E '$(scanf_callers)'; then \
		echo 'These calls need the scanf() that mk/no_scanf.ld removes'; exit 1; fi)
	$(call step,LINK) $(link) $(if $(static),-s) $(addprefix -T ,$(firstword $(size_linker_script))) $(command_libs)

$(BUILD)/barecube-assimp: $(call objects,$(helper_sources)) $(BUILD)/libbarecube.a
	$(call step,LINK) $(link) $(helper_libs)

-include $(patsubst %.o,%.d,$(library_objects) $(call objects,$(command_sources) $(helper_sources)))
