#include "app/splash/vt_state.h"

#include "base/common.h"

#include <fcntl.h>
#include <linux/kd.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_LINE_COUNT 24
#define MAX_LOG_LINE_LENGTH 100

int open_vt(int vt)
{
	char path[32];
	snprintf(path, sizeof path, "/dev/tty%d", vt);
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool is_caps_lock_on(int vt)
{
	char flags = 0;
	int fd = open_vt(vt);
	if (fd < 0)
		return false;
	bool is_on = (ioctl(fd, KDGKBLED, &flags) == 0 && flags & K_CAPSLOCK) ||
		     (ioctl(fd, KDGETLED, &flags) == 0 && flags & LED_CAP);
	close(fd);
	return is_on;
}

/* The header of /dev/vcsaN. A 16-bit cell for each character follows. */
struct vcsa_header {
	uint8_t row_count, column_count, cursor_column, cursor_row;
};

/* Returns a descriptor and fills *header, or returns -1 with errno set. */
static int open_vcsa(int vt, struct vcsa_header *header)
{
	char path[32];
	snprintf(path, sizeof path, "/dev/vcsa%d", vt);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, header, sizeof *header) == sizeof *header)
		return fd;
	close(fd);
	return -1;
}

/* Returns the length without trailing spaces, which is at most max_length. */
static size_t read_line(int fd, const struct vcsa_header *header, int row, char *line,
			size_t max_length)
{
	uint16_t cells[UINT8_MAX];
	off_t offset = (off_t)(sizeof *header + (size_t)row * header->column_count * sizeof *cells);
	ssize_t size =
		pread(fd, cells, BC_MIN(header->column_count, max_length) * sizeof *cells, offset);
	size_t length = 0;
	for (size_t i = 0; i < (size_t)BC_MAX(size, 0) / sizeof *cells; i++) {
		uint8_t character = (uint8_t)cells[i];
		line[i] = (char)(character > ' ' && character < 0x7f ? character : ' ');
		length = line[i] == ' ' ? length : i + 1;
	}
	return length;
}

void read_vt_text(int vt, char *text, size_t size)
{
	struct vcsa_header header;
	int fd = open_vcsa(vt, &header);
	if (fd < 0) {
		snprintf(text, size, "/dev/vcsa%d: %m", vt);
	} else {
		/* Fills text from its end, newest line first. */
		char *start = text + size - 1;
		*start = '\0';
		for (int row = header.cursor_row;
		     row >= 0 && row > header.cursor_row - MAX_LINE_COUNT; row--) {
			char line[MAX_LOG_LINE_LENGTH + 1];
			size_t length = read_line(fd, &header, row, line, MAX_LOG_LINE_LENGTH);
			if (*start)
				line[length++] = '\n';
			if (length > (size_t)(start - text))
				break;
			start = memcpy(start - length, line, length);
		}
		memmove(text, start, strlen(start) + 1);
		close(fd);
	}
}

bool read_last_vt_line(int vt, char *line, size_t size)
{
	struct vcsa_header header;
	int fd = open_vcsa(vt, &header);
	line[0] = '\0';
	if (fd < 0)
		return false;
	size_t length = read_line(fd, &header, header.cursor_row, line, size - 1);
	bool is_cursor_line = length > 0;
	if (!is_cursor_line && header.cursor_row > 0)
		length = read_line(fd, &header, header.cursor_row - 1, line, size - 1);
	line[length] = '\0';
	close(fd);
	return is_cursor_line;
}
