/* What it takes to compile the kernel once for each instruction set and arithmetic. */
#ifndef BC_RENDER_KERNEL_VARIANT_H
#define BC_RENDER_KERNEL_VARIANT_H

/* Gives a symbol a distinct name in each compiled variant. */
#define QUOTE(text) #text
#define VARIANT_NAME(name, variant) "bc_" #name "_" QUOTE(variant)
#define KERNEL(name) __asm__(VARIANT_NAME(name, BC_VARIANT))

#if defined(BC_HAVE_PBR) && defined(BC_REAL_FLOAT)
#define HAS_PBR_SHADER
#endif

#endif
