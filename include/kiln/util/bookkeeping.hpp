// Around code that runs once for a call, a tile or a block. Every file that calls a kernel compiles it, and
// optimising it fully would take a seventh of that time for little gain.
#pragma once

#if !defined(__OPTIMIZE__) || defined(__OPTIMIZE_SIZE__)
#define KILN_BEGIN_BOOKKEEPING
#define KILN_END_BOOKKEEPING
#elif defined(__clang__)
#define KILN_BEGIN_BOOKKEEPING _Pragma("clang attribute push(__attribute__((minsize)), apply_to = function)")
#define KILN_END_BOOKKEEPING _Pragma("clang attribute pop")
#else
#define KILN_BEGIN_BOOKKEEPING _Pragma("GCC push_options") _Pragma("GCC optimize(\"O1\")")
#define KILN_END_BOOKKEEPING _Pragma("GCC pop_options")
#endif
