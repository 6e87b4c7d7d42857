// The functions that read a tensor at positions which are data.
#pragma once

#include "kiln/ops/coordinates.hpp"
#include "kiln/ops/map_coordinates.hpp"
#include "kiln/ops/searchsorted.hpp"
