#include "app/playlist/directory.h"

#include "app/config/paths.h"
#include "base/message.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static int is_model_entry(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && bc_model_has_known_extension(entry->d_name);
}

/* A dot sorts first, so that part.stl precedes part-2.stl. */
static int get_sort_key(char character)
{
	return character == '.' ? 1 : tolower((unsigned char)character);
}

/* Natural order. versionsort() is case-sensitive, and sorts 010 before 2. */
static int compare_entries(const struct dirent **first, const struct dirent **second)
{
	static const char digits[] = "0123456789";
	const char *a = (*first)->d_name, *b = (*second)->d_name;
	while (*a && *b) {
		size_t length = 1;
		int order = get_sort_key(*a) - get_sort_key(*b);
		if (strchr(digits, *a) && strchr(digits, *b)) {
			a += strspn(a, "0");
			b += strspn(b, "0");
			length = strspn(a, digits);
			order = (int)length - (int)strspn(b, digits);
			order = order ? order : strncmp(a, b, length);
		}
		if (order)
			return order;
		a += length;
		b += length;
	}
	if (*a || *b)
		return get_sort_key(*a) - get_sort_key(*b);
	return strcmp((*first)->d_name, (*second)->d_name);
}

int list_directory(struct model_list *files, const char *directory, size_t section_index,
		   struct bc_error *error)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_model_entry, compare_entries);
	if (count < 0)
		return bc_fail(error, errno == ENOMEM ? -ENOMEM : -EIO, "%s: %m", directory);
	int result =
		count ? 0 : bc_fail(error, -ENOENT, "%s: no models in this directory", directory);
	for (int i = 0; i < count; i++) {
		char *path = join_path(directory, entries[i]->d_name);
		if (!path || model_list_add(files, path, section_index) < 0)
			result = bc_fail_memory(error);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return result;
}
