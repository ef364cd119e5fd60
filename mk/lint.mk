# Static checks. `make tidy/FILE` runs clang-tidy on one file.

c_files := $(sort $(shell find mk include src tests docs -name '*.[ch]' -o -name '*.cpp' 2>/dev/null))
shell_scripts = packaging/barecube.bash $(shell grep -rlE '^#!.*/(env )?(ba)?sh$$' .ci mk packaging tests)
python_scripts = $(sort $(shell find .ci mk packaging tests -name '*.py'; grep -rl '^#!.*python' .ci mk packaging tests))

# Every kernel file is checked once for each kind of arithmetic. The other instruction sets differ in
# their SIMD header, which any one file covers, and in the files that test BC_ISA_*.
first_isa := $(firstword $(filter avx2,$(isas)) $(isas))
isa_specific_sources = $(shell grep -l BC_ISA_ $(kernel_sources)) $(firstword $(kernel_sources))
tidy_variants = $(sort scalar_fixed $(first_isa)_$(firstword $(maths)) \
	$(if $(filter $1,$(isa_specific_sources)),$(variants)))
tidy_plain := $(addprefix tidy/,$(filter-out $(kernel_sources),$(sources)) $(filter-out src/%,$(filter %.c,$(c_files))))
tidy_kernels := $(addprefix tidy/,$(kernel_sources))
# The analyzer's search limit per function. clang-tidy's time is nearly proportional to it.
ANALYZER_NODES ?= 5000
# Also reports Clang's own warnings, outside the tests.
tidy = clang-tidy-22 --quiet $1 -- $(call source_flags,$1) -fno-caret-diagnostics $(bc_cppflags) \
	$(if $(filter tests/%,$1),$(test_cflags),$(warnings)) -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

# Layering: the directories and public headers that each directory of src may include.
uses.base := base barecube/base
uses.framebuffer := $(uses.base) framebuffer barecube/frame
uses.math := $(uses.framebuffer) math barecube/transform
uses.model := $(uses.math) model barecube/model
uses.animation := $(uses.model) animation barecube/animation
# The builder evaluates poses, to fit a model to its animation.
uses.model/build := $(uses.animation)
uses.import := $(uses.model) import
uses.render := $(uses.animation) render barecube/render barecube/environment
uses.display := $(uses.math) display barecube/display
uses.app := app base barecube
layers := $(notdir $(wildcard src/*))
join_alternatives = $(subst $() ,|,$(strip $1))
find_forbidden_includes = grep -rnE '^\s*.\s*include\s*["<](\.\.|barecube|$(call join_alternatives,$(layers)))/' src/$1 $(if $(filter model,$1),--exclude-dir=build) | \
	grep -vE 'include\s*["<]($(call join_alternatives,$(uses.$1)))[/.]'

.PHONY: lint lint-format lint-imports lint-scripts lint-tidy lint-types format $(tidy_plain) $(tidy_kernels)
lint: lint-format lint-imports lint-scripts lint-tidy lint-types
lint-tidy: $(tidy_plain) $(tidy_kernels)

lint-format:
	@clang-format-22 --dry-run --Werror $(c_files)
	@if grep -nE '[^?[:alnum:]_](0[xX][[:xdigit:]]+|[0-9][0-9.]*)[uU]?ll?[uU]?\b' $(c_files); then \
		echo 'These literals have the suffix l, which resembles 1: write L'; exit 1; fi

format:
	@clang-format-22 -i $(c_files)

lint-imports:
	@if { $(foreach f,$(layers) model/build,$(call find_forbidden_includes,$f);) } | grep .; then \
		echo 'These includes violate the layering: see uses.* in mk/lint.mk'; exit 1; fi

lint-scripts:
	@shellcheck $(shell_scripts)
	@$(PYTHON) -m flake8 $(python_scripts)

lint-types:
	@$(PYTHON) -m mypy --cache-dir=$(BUILD)/mypy --disallow-untyped-defs --ignore-missing-imports \
		mk tests/bench tests/vm/rig

$(tidy_plain): tidy/%: $(configuration)
	@$(call tidy,$*)

$(tidy_kernels): tidy/%: $(configuration)
	@$(foreach v,$(call tidy_variants,$*),$(if $(filter $*,$(call variant_sources,$v)),\
		$(call tidy,$*) $(call kernel_flags,$v,$*) &&)) true
