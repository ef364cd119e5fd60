#include "app/config/paths.h"

#include <stdio.h>
#include <string.h>

bool is_builtin_model(const char *name)
{
	return !strcmp(name, "cube") || !strcmp(name, "rgb-cube") || !strcmp(name, "triangle");
}

char *join_path(const char *directory, const char *path)
{
	if (!directory || !*directory || *path == '/')
		return strdup(path);
	char *joined;
	const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
	return asprintf(&joined, "%s%s%s", directory, separator, path) < 0 ? nullptr : joined;
}

bool strings_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}
