/* The scene in a reply of barecube-assimp. */
#include "harness.h"

#include "import/assimp/client.h"

static int read_as_reply(struct bc_import *import)
{
	struct bc_reply reply = { .import = import, .file = &import->file };
	return bc_read_scene_reply(&reply, nullptr);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bc_load_options options = fuzz_get_load_options();
	struct bc_import import;
	struct bc_model *model = nullptr;
	struct bc_error error = { "" };
	int err = bc_import_init(&import, fuzz_write_file("reply", data, size), &options, &error);
	if (err == 0)
		err = bc_file_open(&import.file, import.path, &error);
	if (err == 0)
		err = bc_import_run(&import, read_as_reply, &model);
	bc_import_finish(&import);
	fuzz_check_result(err, model, &error);
	return 0;
}
