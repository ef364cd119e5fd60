# Compares the shared library's ABI with packaging/libbarecube.abi, which is recorded on x86-64.

# The ABI depends on neither features nor optimization, so the minimal build serves.
abi_library := $(BUILD)/minimal/libbarecube.so.$(version)
abi_tool = $(PYTHON) -B mk/abi.py

.PHONY: test-abi update-abi $(abi_library)
test-abi: $(abi_library)
	$(abi_tool) check $< include/barecube packaging/libbarecube.abi

update-abi: $(abi_library)
	$(abi_tool) update $< include/barecube packaging/libbarecube.abi

# Never concurrently with build-minimal, which writes the same objects.
$(abi_library): | $(filter build-minimal test-minimal,$(goals))
	$(MAKE) $(minimal_build) $@
