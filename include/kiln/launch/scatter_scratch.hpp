#pragma once

#include "kiln/launch/sizes.hpp"

namespace kiln::KILN_DETAIL {

/// An addition to memory waits for the last one to the same bin, so neighbouring terms go to different copies
/// of the bins. They must all stay in the nearest cache.
inline constexpr index bin_copies = 4, most_copied_bin_bytes = 8 * 1024;

/// From one copy to the next. It is no multiple of a page, or the processor would take them for each other.
constexpr index bin_copy_pitch(index bytes) { return (bytes + 127) / 128 * 128 + 64; }

/// In bytes, for any block of the stage. Its loop is the type of the updates.
constexpr index scatter_scratch(const stage& s, const ir::type& result, size_values size) {
    const index bins = size(result.extents[s.routine.axis]), bytes = bytes_of(result.element);
    if (s.routine.option == 0 || bins > most_copied_bin_bytes / bytes) return 0;
    return bin_copies * bin_copy_pitch(bins * bytes);
}

}  // namespace kiln::KILN_DETAIL
