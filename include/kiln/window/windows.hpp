// Loops written by hand over views and tensors, with no IR. See docs/windows.md.
#pragma once

#include "kiln/window/cursor.hpp"
#include "kiln/window/merge.hpp"
#include "kiln/window/pieces.hpp"
#include "kiln/window/vector_loop.hpp"
#include "kiln/window/window.hpp"
#include "kiln/window/window_loop.hpp"
