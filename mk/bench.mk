# `make bench BENCH='wide --math fixed'` passes arguments on; `make bench BENCH=--help` lists them.

bench := $(BUILD)/tests/bench
bench_libs.peer := -lEGL -lGLESv2 -lassimp -lstb -lm
bench_libs.assimp_load := -lassimp
bench_libs.objects := $(library_libs)
bench_programs := $(addprefix $(bench)/,peer assimp_load objects)

.PHONY: bench test-instructions update-instructions
bench: $(BUILD)/barecube $(bench_programs)
	@$(PYTHON) -B tests/bench/bench.py --build $(BUILD) $(BENCH)

test-instructions update-instructions: $(BUILD)/barecube
	@$(PYTHON) -B tests/bench/instructions.py $(if $(filter test-%,$@),check,update) $(BUILD)

$(bench)/peer: $(addprefix $(bench)/,job.o peer_model.o peer_pbr.o peer_shaders.o peer_skin.o)
$(bench)/objects: $(bench)/job.o $(BUILD)/libbarecube.a
$(bench_programs): %: %.o
	$(call step,LINK) $(link) $(bench_libs.$(@F))
