#include "harness.h"

#include <barecube/environment.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bc_environment *environment;
	struct bc_error error = {};
	const int err =
		bc_environment_load(fuzz_write_file("light.hdr", data, size), &environment, &error);
	if ((err == 0) != (environment != nullptr))
		abort();
	if (err)
		fuzz_check_result(err, nullptr, &error);
	bc_environment_destroy(environment);
	return 0;
}
