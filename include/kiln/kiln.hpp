// All of kiln. docs/guide.md is the place to start.
#pragma once

#include "kiln/util/compiler.hpp"

// Some platform headers define these names as macros. They are put back at the end.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("near")
#pragma push_macro("far")
#pragma push_macro("small")
#undef min
#undef max
#undef near
#undef far
#undef small

#include "kiln/exec/thread_pool.hpp"
#include "kiln/ir/interpret.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/kernel/copy.hpp"
#include "kiln/kernel/kernel.hpp"
#include "kiln/ops/ops.hpp"
#include "kiln/tensor/layout.hpp"
#include "kiln/tensor/subview.hpp"
#include "kiln/util/all_zero.hpp"
#include "kiln/util/axes.hpp"
#include "kiln/util/fmap.hpp"
#include "kiln/util/is_close.hpp"
#include "kiln/util/narrow.hpp"
#include "kiln/util/offsets.hpp"
#include "kiln/util/pack_buffers.hpp"
#include "kiln/util/simultaneous_sort.hpp"
#include "kiln/util/version.hpp"
#include "kiln/window/windows.hpp"

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("near")
#pragma pop_macro("far")
#pragma pop_macro("small")
