/* barecube-assimp reads one model with Assimp, or decodes Draco primitives, and writes the reply
 * that protocol.h describes. It frees nothing before it exits: Assimp's destructors can crash. */
#ifndef BC_IMPORT_ASSIMP_HELPER_HELPER_H
#define BC_IMPORT_ASSIMP_HELPER_HELPER_H

#include "import/assimp/protocol.h"

/* main.c. A record's header is followed by exactly size bytes from write_bytes(). */
void begin_record(enum bc_record_type type, uint64_t size);
void write_bytes(const void *bytes, size_t size);
void write_record(enum bc_record_type type, const void *bytes, size_t size);

/* These end the reply and the process. */
[[gnu::format(printf, 1, 2), gnu::noreturn]]
void exit_with_failure(const char *format, ...);
[[gnu::noreturn]] void exit_out_of_memory(void);

void *allocate_zeroed(size_t count, size_t size);

/* Assimp treats the file at path as having the extension format. */
void serve_scene(const char *path, const char *format);
void serve_draco_request(void);

#endif
