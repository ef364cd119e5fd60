#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_write_file("model.mtl", data, size);
	return fuzz_load_square();
}
