# The program that the initramfs hooks copy. It is the command without the features whose libraries
# are large, and with fewer kernels, so that it stays under 4 MiB. Only the sources that test for
# those are compiled again.

initramfs_omitted := tiff raqm meshopt input $(helper_features)
initramfs_features := $(filter-out $(initramfs_omitted),$(features))
initramfs_variants := $(filter-out avx512_% $(if $(filter float,$(MATH)),avx2_fixed sse2_fixed neon_fixed) \
	$(if $(filter __x86_64__ __aarch64__,$(predefined)),$(if $(filter-out scalar_%,$(variants)),scalar_float)),$(variants))
initramfs_macros := $(addprefix BC_HAVE_,$(shell echo $(initramfs_omitted) | tr a-z A-Z)) BC_EACH_VARIANT
initramfs_cppflags := $(addprefix -U,$(initramfs_macros)) '-DBC_EACH_VARIANT(X)=$(foreach v,$(initramfs_variants),X($v))'
initramfs_objects := $(patsubst %.c,$(BUILD)/initramfs-objects/%.o,$(initramfs_sources) \
	$(shell grep -l $(addprefix -e ,$(initramfs_macros)) $(command_sources) $(library_sources)))
initramfs_program := $(BUILD)/barecube-initramfs

# The names of open() in musl, in glibc, and in glibc with _FORTIFY_SOURCE.
initramfs_link = $(link) $(foreach f,open open64 __open64_2,-Wl,--wrap=$f,--defsym=__wrap_$f=open_traced) -s

$(BUILD)/initramfs-objects/%.o: %.c $(configuration) mk/initramfs.mk
	$(call step,CC) $(call compile,$(warnings) $(initramfs_cppflags))

# The objects take precedence over the archive's members. A static link takes only the parts of each
# library that are used, but not every distribution has static libraries.
$(initramfs_program): $(initramfs_objects) $(BUILD)/libbarecube.a \
		$(filter-out $(initramfs_objects:$(BUILD)/initramfs-objects/%=$(BUILD)/%),$(call objects,$(command_sources)))
	$(call step,LINK) $(initramfs_link) -static $(if $(filter __x86_64__,$(predefined)),-T mk/no_unwind.ld) \
		$(call libs_for,$(initramfs_features),--static) 2>/dev/null || \
		$(initramfs_link) $(call libs_for,$(initramfs_features))

all: $(initramfs_program)

-include $(initramfs_objects:.o=.d)
