#include "import/name_table.h"

#include "base/message.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct name_entry {
	struct bc_string_view name;
	uint32_t index;
	char copy[];
};

static int compare_names(const void *left, const void *right)
{
	const struct bc_string_view *a = left, *b = right;
	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(a->start, b->start, a->length);
}

bool bc_name_table_find(const struct bc_name_table *table, struct bc_string_view name,
			uint32_t *index)
{
	struct name_entry **found = tfind(&name, &table->tree, compare_names);
	if (found)
		*index = (*found)->index;
	return found;
}

int bc_name_table_intern(struct bc_name_table *table, struct bc_string_view name, uint32_t *index,
			 struct bc_error *error)
{
	if (bc_name_table_find(table, name, index))
		return 0;
	struct name_entry *entry = calloc(1, sizeof *entry + name.length + 1);
	if (!entry)
		return bc_fail_memory(error);
	memcpy(entry->copy, name.start, name.length);
	entry->name = (struct bc_string_view){ entry->copy, name.length };
	entry->index = *index = (uint32_t)table->entries.count;
	if (!BC_ARRAY_PUSH(&table->entries, const char *, entry->copy) ||
	    !tsearch(entry, &table->tree, compare_names)) {
		table->entries.count = entry->index;
		free(entry);
		return bc_fail_memory(error);
	}
	return 1;
}

const char *bc_name_table_get(const struct bc_name_table *table, uint32_t index)
{
	return ((const char **)table->entries.data)[index];
}

void bc_name_table_finish(struct bc_name_table *table)
{
	tdestroy(table->tree, free);
	table->tree = nullptr;
	bc_array_finish(&table->entries);
}
