#pragma once

#include "image.hpp"

namespace photo {

/// Draws coloured balls on a chequered table. The light is flat and warm, so there is something to correct.
image draw_still_life();

}  // namespace photo
