# Writes the compilation database for clangd and other tools. Kernel files appear with the first variant.

json_string = "$(subst ",\",$(subst \,\\,$1))"
# $(call database_entry,SOURCE,FLAGS)
database_entry = {"directory": $(call json_string,$(CURDIR)), "file": "$1", "command": $(call json_string,$(strip \
	$(call compiler_command,$1,$2) -c $1))}
database_sources = $(filter-out $(kernel_sources),$(sources)) $(wildcard docs/examples/*.c)
comma := ,
database_entries = $(foreach f,$(database_sources),$(call database_entry,$f,$(warnings))$(comma)$(newline)) \
	$(foreach f,$(kernel_sources),\
		$(call database_entry,$f,$(warnings) $(call kernel_flags,$(firstword $(variants)),$f))$(comma)$(newline)) \
	$(foreach f,$(shell find tests -name '*.c'),$(call database_entry,$f,$(test_cflags))$(comma)$(newline))

# JSON allows no comma after the last element.
.PHONY: compile_commands.json
compile_commands.json: $(configuration)
	$(file >$(BUILD)/$@.entries,$(database_entries))
	$(call step,WRITE) { echo '['; grep . $(BUILD)/$@.entries | sed '$$s/,$$//'; echo ']'; } >$@
