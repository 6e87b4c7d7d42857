// ONNX's images are NCHW, and kiln's convolutions are faster on NHWC. So an image may be a term that only
// transposes an NHWC one. Operations that can work on that one do, and the transposes between layers are
// never written.
#pragma once

#include "term.hpp"

namespace importer {

/// `x`, which broadcasts against an NCHW image, made to broadcast against the NHWC one.
term to_nhwc(const term& x);
std::vector<term> to_nhwc(std::vector<term> operands);
term from_nhwc(const term& image);

inline index nhwc_axis(index nchw_axis) { return nchw_axis == 0 ? 0 : nchw_axis == 1 ? 3 : nchw_axis - 1; }

/// Whether an operation on these is best done in NHWC.
bool prefer_nhwc(const std::vector<term>& operands);

}  // namespace importer
