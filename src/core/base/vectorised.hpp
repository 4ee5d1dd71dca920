#pragma once

// Compiles a loop for several instruction sets, and picks one when the program starts.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define RANKSWEEP_VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define RANKSWEEP_VECTORISED
#endif
