/* Helpers for the fuzz targets. Inputs are written to a temporary directory that is removed at
 * exit. It also holds texture.png, and model.mtl, whose material "skin" uses that image. */
#ifndef BC_FUZZ_HARNESS_H
#define BC_FUZZ_HARNESS_H

#include <barecube/model.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern const uint8_t fuzz_png[];
extern const size_t fuzz_png_size;
/* One thread, and cancels loads that are legitimately slow, such as a million instances. */
struct bc_load_options fuzz_get_load_options(void);

/* Returns the file's path, which is valid until the next call. */
const char *fuzz_write_file(const char *name, const void *data, size_t size);
/* Aborts unless the result is a non-empty model, or an error with a one-line message. */
void fuzz_check_result(int err, struct bc_model *model, const struct bc_error *error);
int fuzz_load(const char *path);
/* Loads a square that uses the material "skin". */
int fuzz_load_square(void);

#endif
