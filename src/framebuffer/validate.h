#ifndef BC_FRAMEBUFFER_VALIDATE_H
#define BC_FRAMEBUFFER_VALIDATE_H

#include <barecube/frame.h>

/* These return 0, or -EINVAL with a message that names the field and its value. */
int bc_format_validate(struct bc_format format, struct bc_error *error);
int bc_frame_validate_layout(const struct bc_frame *frame,
			     struct bc_error *error); /* size, rotation */
int bc_frame_validate(const struct bc_frame *frame, struct bc_error *error);

#endif
