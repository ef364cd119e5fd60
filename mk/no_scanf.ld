/* Removes scanf() and its four floating-point parsers, about 100 KiB. Only libdrm's device discovery refers to
 * them. compile.mk checks that the command calls neither. */
__isoc99_fscanf = abort;
__isoc99_sscanf = abort;
__isoc23_fscanf = abort;
__isoc23_sscanf = abort;

/* A second -T option would replace the linker's default script. */
INCLUDE mk/no_unwind.ld
