// Everything that a kernel's body can call.
#pragma once

#include "kiln/ops/conv2d.hpp"
#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/matmul.hpp"
#include "kiln/ops/network.hpp"
#include "kiln/ops/pool.hpp"
#include "kiln/ops/rearrange.hpp"
#include "kiln/ops/reduction.hpp"
#include "kiln/ops/resize.hpp"
#include "kiln/ops/source.hpp"
#include "kiln/ops/stencil.hpp"
#include "kiln/ops/take.hpp"
#include "kiln/ops/trace.hpp"
#include "kiln/ops/views.hpp"
