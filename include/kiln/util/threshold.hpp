// Marks the sizes from which a call is tiled, streamed or copied in another way.
#pragma once

#include "kiln/util/abi.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Random programs seldom reach such a size, so the tests also build them with KILN_SHRINKS_THRESHOLDS.
constexpr index threshold(index usual) {
#if defined(KILN_SHRINKS_THRESHOLDS)
    return usual / (usual >= 1 << 20 ? 512 : usual >= 8192 ? 64 : 8);
#else
    return usual;
#endif
}

}  // namespace kiln::KILN_DETAIL
