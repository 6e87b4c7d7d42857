#pragma once

#include "kiln/cpu/routine/routine_block.hpp"

namespace kiln::KILN_DETAIL {

template <element Key, bool GivesPositions, class Isa>
void sort_block(const routine_block* b);

}  // namespace kiln::KILN_DETAIL
