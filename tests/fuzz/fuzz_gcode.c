#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_load(fuzz_write_file("model.gcode", data, size));
}
