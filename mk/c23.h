/* Included before every source file. Rejects unsupported compilers, and defines the C23 keywords
 * that GCC 12, Debian's cross compiler for ARM, lacks. */
#if defined __clang__ ? __clang_major__ < 22 : defined __x86_64__ && __GNUC__ < 16
#error barecube needs GCC 16 or Clang 22
#elif !defined __clang__ && __GNUC__ < 12
#error barecube needs GCC 12 or later for this CPU
#elif !defined __clang__ && __GNUC__ == 12
#include <stdalign.h>
#include <stdbool.h>
#define nullptr ((void *)0)
#define static_assert _Static_assert
#endif
