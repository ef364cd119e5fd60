#include "import/paths.h"

#include "base/common.h"
#include "import/text/scanner.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_STRIPPED_COMPONENTS 32

/* Where downloaded models keep the images that they reference by basename. */
static const char *const texture_directories[] = { "textures/", "../textures/" };

/* Sorted by compare_entries(). */
struct listing {
	struct dirent **entries;
	size_t count;
};

struct search {
	struct bc_directory_cache *cache;
	char *path; /* the candidate, of PATH_MAX bytes */
};

const char *bc_path_get_basename(const char *path)
{
	const char *base = path + strlen(path);
	while (base > path && base[-1] != '/' && base[-1] != '\\')
		base--;
	return base;
}

const char *bc_path_get_extension(const char *path)
{
	const char *dot = strrchr(bc_path_get_basename(path), '.');
	return dot ? dot + 1 : "";
}

bool bc_path_decode_uri(const char *uri, char path[PATH_MAX])
{
	for (size_t length = 0; length < PATH_MAX; length++) {
		uint32_t byte = 0;
		bool is_escaped = *uri == '%' && bc_parse_hex(uri + 1, 2, &byte) && byte;
		path[length] = is_escaped ? (char)byte : *uri;
		if (!path[length])
			return true;
		uri += is_escaped ? 3 : 1;
	}
	return false;
}

/* Unlike strcasecmp(), independent of the locale. */
static int compare_ignoring_case(const char *a, const char *b)
{
	for (; *a && bc_to_lower(*a) == bc_to_lower(*b); b++)
		a++;
	return (unsigned char)bc_to_lower(*a) - (unsigned char)bc_to_lower(*b);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	const int order = compare_ignoring_case((*a)->d_name, (*b)->d_name);
	return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

void bc_directory_cache_finish(struct bc_directory_cache *cache)
{
	struct listing *listings = cache->listings.data;
	for (size_t i = 0; i < cache->listings.count; i++) {
		while (listings[i].count)
			free(listings[i].entries[--listings[i].count]);
		free((void *)listings[i].entries);
	}
	bc_array_finish(&cache->listings);
	bc_name_table_finish(&cache->directories);
}

/* The listing is empty if the directory cannot be read. */
static struct listing get_listing(struct bc_directory_cache *cache, const char *directory)
{
	struct stat status;
	uint32_t index;
	if (stat(directory, &status) ||
	    !bc_array_reserve(&cache->listings, cache->listings.count + 1, sizeof(struct listing)))
		return (struct listing){};
	const uint64_t key[] = { status.st_dev, status.st_ino };
	const int is_new = bc_name_table_intern(
		&cache->directories, (struct bc_string_view){ (const char *)key, sizeof key },
		&index, nullptr);
	if (is_new < 0)
		return (struct listing){};
	struct listing *listing = (struct listing *)cache->listings.data + index;
	if (is_new) {
		const int count = scandir(directory, &listing->entries, nullptr, compare_entries);
		listing->count = (size_t)BC_MAX(count, 0);
		cache->listings.count++;
	}
	return *listing;
}

/* Replaces name, the candidate's last component, by the directory entry that matches it ignoring
 * case. Of several matches, the first in byte order wins. */
static bool correct_case(const struct search *search, char *name)
{
	char directory[PATH_MAX + 1];
	snprintf(directory, sizeof directory, "%.*s.", (int)(name - search->path), search->path);
	const struct listing listing = get_listing(search->cache, directory);
	size_t low = 0;
	for (size_t high = listing.count; low < high;) {
		const size_t middle = (low + high) / 2;
		if (compare_ignoring_case(listing.entries[middle]->d_name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == listing.count || compare_ignoring_case(listing.entries[low]->d_name, name))
		return false;
	memcpy(name, listing.entries[low]->d_name, strlen(name) + 1);
	return true;
}

/* Returns whether the candidate is a regular file, after correcting its case from name onward. */
static bool find_ignoring_case(const struct search *search, char *name)
{
	for (bool is_last = false; !is_last;) {
		char *end = strchrnul(name, '/');
		is_last = !*end;
		*end = 0;
		if (end > name && access(search->path, F_OK) && !correct_case(search, name))
			return false;
		*end = is_last ? 0 : '/';
		name = end + 1;
	}
	struct stat status;
	return stat(search->path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool try_candidate(const struct search *search, struct bc_string_view directory,
			  const char *subdirectory, const char *name)
{
	const int length = snprintf(search->path, PATH_MAX, "%.*s%s%s", (int)directory.length,
				    directory.start, subdirectory, name);
	return length < PATH_MAX && find_ignoring_case(search, search->path + directory.length);
}

static bool try_candidates(const struct search *search, const char *referrer, const char *name)
{
	if (name[0] == '/' && try_candidate(search, bc_make_string_view(""), "", name))
		return true;
	const char *slash = strrchr(referrer, '/'), *suffix = name;
	const struct bc_string_view directory = { referrer,
						  slash ? (size_t)(slash + 1 - referrer) : 0 };
	for (int stripped = 0; *suffix && stripped < MAX_STRIPPED_COMPONENTS; stripped++) {
		if (*suffix != '/' && try_candidate(search, directory, "", suffix))
			return true;
		suffix += strcspn(suffix, "/");
		suffix += strspn(suffix, "/");
	}
	for (size_t i = 0; i < BC_COUNT(texture_directories); i++)
		if (try_candidate(search, directory, texture_directories[i],
				  bc_path_get_basename(name)))
			return true;
	return false;
}

bool bc_path_resolve(struct bc_directory_cache *cache, const char *referrer,
		     struct bc_string_view name, char resolved[PATH_MAX])
{
	if (name.length >= 2 && name.start[0] == '"' && name.start[name.length - 1] == '"')
		name = (struct bc_string_view){ name.start + 1, name.length - 2 };
	char normalized[PATH_MAX];
	if (name.length >= sizeof normalized)
		return false;
	for (size_t i = 0; i < name.length; i++)
		normalized[i] = name.start[i] == '\\' ? '/' : name.start[i];
	normalized[name.length] = 0;

	struct bc_directory_cache temporary_cache = {};
	const struct search search = { cache ? cache : &temporary_cache, resolved };
	const bool exists = try_candidates(&search, referrer, normalized);
	bc_directory_cache_finish(&temporary_cache);
	return exists;
}
