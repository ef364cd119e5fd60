#include "base/utf8.h"

#define MAX_CODE_POINT 0x10ffff

static bool is_surrogate(int32_t code_point)
{
	return code_point >= 0xd800 && code_point <= 0xdfff;
}

int32_t bc_utf8_decode(const char **text)
{
	static const int32_t min_for_length[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*text)++;
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return -1;
	int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	int32_t code_point = bytes[0] & (0x7f >> length);
	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return -1;
		code_point = code_point << 6 | (bytes[i] & 0x3f);
	}
	if (code_point < min_for_length[length] || code_point > MAX_CODE_POINT ||
	    is_surrogate(code_point))
		return -1;
	*text += length - 1;
	return code_point;
}

bool bc_utf8_is_valid(const char *text)
{
	while (*text)
		if (bc_utf8_decode(&text) < 0)
			return false;
	return true;
}
