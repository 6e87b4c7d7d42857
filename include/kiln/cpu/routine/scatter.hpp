#pragma once

#include "kiln/cpu/routine/routine_block.hpp"

namespace kiln::KILN_DETAIL {

template <element Update, element Place, bool Adds, class Isa>
void scatter_block(const routine_block* b);

}  // namespace kiln::KILN_DETAIL
