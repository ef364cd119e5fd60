#include "import/assimp/protocol.h"

int bc_reply_read(struct bc_reply *reply, void *out, uint64_t size)
{
	if (size > reply->end - reply->offset)
		return bc_reply_fail_malformed(reply);
	reply->offset += size;
	return bc_file_read(reply->file, reply->offset - size, out, (size_t)size,
			    reply->import->error);
}

int bc_reply_read_rest(struct bc_reply *reply, struct bc_bytes *bytes)
{
	uint64_t offset = reply->offset;
	reply->offset = reply->end;
	return bc_import_read_range(reply->import, reply->file, offset, reply->end - offset, bytes);
}

int bc_reply_next_record(struct bc_reply *reply)
{
	struct bc_record_header header;
	char cause[400] = "";
	reply->offset = reply->end;
	reply->end = reply->file->size;
	BC_TRY(bc_import_check_canceled(reply->import));
	BC_TRY(bc_reply_read(reply, &header, sizeof header));
	if (header.size > reply->end - reply->offset || header.type > INT_MAX)
		return bc_reply_fail_malformed(reply);
	reply->end = reply->offset + header.size;
	reply->ran_out_of_memory = header.type == BC_RECORD_OUT_OF_MEMORY;
	if (reply->ran_out_of_memory)
		return bc_fail_memory(reply->import->error);
	if (header.type != BC_RECORD_FAILURE)
		return (int)header.type;
	BC_TRY(bc_reply_read(reply, cause, BC_MIN(header.size, sizeof cause - 1)));
	return *cause ? bc_import_fail_invalid(reply->import, "%s", cause)
		      : bc_reply_fail_malformed(reply);
}
