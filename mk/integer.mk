# A MATH=fixed build verifies that per-frame code needs no FPU. That code is recompiled at -O0, which
# prevents constant folding, and with FPU registers disabled where the target has any. Floating point
# then either fails to compile or references a soft-float routine.

per_frame_sources := $(filter-out src/model/% src/import/%,$(sources))
integer_objects := $(per_frame_sources:%.c=$(BUILD)/integer/%.o)
no_fpu_probe = $(shell $(CC) -mgeneral-regs-only -Werror -E -x c /dev/null >/dev/null 2>&1 && \
	echo -mgeneral-regs-only)
soft_float_routines := __aeabi_(c?[df][a-z0-9]+|u?[il]2[df])|__[a-z]+[sdtxh]f([sdt]i|[0-9])?

ifeq ($(MATH),fixed)
no_fpu_flag := $(no_fpu_probe)
all: $(BUILD)/integer/routines
endif

$(BUILD)/integer/%.o: %.c $(configuration)
	@mkdir -p $(@D) && $(call compile,$(call variant_flags,scalar_fixed)) -O0 -g0 -w -fno-lto $(no_fpu_flag)

$(BUILD)/integer/routines: $(integer_objects)
	$(call step,CHECK) $(NM) -A --undefined-only $^ >$@
	@if grep -E ' ($(soft_float_routines))$$' $@; then \
		echo 'MATH=fixed, but these files use floating point'; exit 1; fi

-include $(integer_objects:.o=.d)
