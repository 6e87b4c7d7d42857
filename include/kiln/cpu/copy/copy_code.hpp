#pragma once

#include "kiln/cpu/copy/cell_blocks.hpp"
#include "kiln/cpu/copy/copy_block.hpp"
#include "kiln/cpu/copy/copy_channels.hpp"
#include "kiln/cpu/copy/copy_pixels.hpp"
#include "kiln/cpu/copy/copy_scattered.hpp"
#include "kiln/cpu/copy/pick_cells.hpp"
#include "kiln/cpu/reach.hpp"

namespace kiln::KILN_DETAIL {

constexpr run locate_by_chain(const locator& at, const coordinate& c, index i, index n) {
    return at.locate(c, i, n);
}

/// Names only the copies that are reached, so no others are compiled.
template <reached_copies Reached, class Isa>
constexpr copy_code copy_code_for() {
    copy_code own;
    if constexpr ((Reached.element_bytes & 1) != 0) own.elements[0] = copy_block<1, Isa>;
    if constexpr ((Reached.element_bytes & 2) != 0) own.elements[1] = copy_block<2, Isa>;
    if constexpr ((Reached.element_bytes & 4) != 0) own.elements[2] = copy_block<4, Isa>;
    if constexpr ((Reached.element_bytes & 8) != 0) own.elements[3] = copy_block<8, Isa>;
    if constexpr (Reached.permutes && lanewise::permutes_at_run_time<1, Isa>)
        own.permute = permute_pixels<Isa>;
    if (Reached.is_irregular) own.locate = locate_by_chain, own.irregular = copy_irregular;
    if (Reached.is_scattered) own.scattered = copy_scattered, own.needs_offsets = needs_offsets;
    if (Reached.has_channels) own.channels = copy_channels;
    if constexpr (Reached.has_cells) {
        own.cells = cell_blocks::run, own.word_cells = lanewise::cell_picker_for<4, Isa>();
        if constexpr ((Reached.element_bytes & 3) != 0 || !lanewise::permutes_at_run_time<4, Isa>)
            own.byte_cells = lanewise::cell_picker_for<1, Isa>();
    }
    return own;
}

}  // namespace kiln::KILN_DETAIL
