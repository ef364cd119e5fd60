#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_write_file("texture.png", data, size);
	return fuzz_load_square();
}
