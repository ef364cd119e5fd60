/* Removes glibc's unwind tables and the unwinder, about 100 KiB, from the static command. Only
 * pthread_cancel(), pthread_exit() and C++ exceptions need them, and the command uses none. */
SECTIONS { /DISCARD/ : { *(EXCLUDE_FILE(*crtbegin*.o *crtend*.o) .eh_frame .gcc_except_table*) } }
INSERT AFTER .text;

EXTERN(abort)
_Unwind_Resume = abort;
_Unwind_ForcedUnwind = abort;
_Unwind_GetCFA = abort;
__gcc_personality_v0 = abort;
