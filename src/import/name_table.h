/* Interns byte strings: each distinct name gets the next index, starting from 0. */
#ifndef BC_IMPORT_NAME_TABLE_H
#define BC_IMPORT_NAME_TABLE_H

#include "base/array.h"
#include "import/text/string_view.h"

/* Zero-initialized means empty. */
struct bc_name_table {
	void *tree;
	struct bc_array entries;
};

/* Sets *index. Returns 1 if name was added, 0 if it was already present, or -ENOMEM. */
int bc_name_table_intern(struct bc_name_table *table, struct bc_string_view name, uint32_t *index,
			 struct bc_error *error);
bool bc_name_table_find(const struct bc_name_table *table, struct bc_string_view name,
			uint32_t *index);
/* Returns the table's NUL-terminated copy of the name. */
const char *bc_name_table_get(const struct bc_name_table *table, uint32_t index);
void bc_name_table_finish(struct bc_name_table *table);

#endif
