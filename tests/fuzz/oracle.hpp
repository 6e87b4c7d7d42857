// The interpreter's results, and how far from each element a right answer may lie.
#pragma once

#include <functional>

#include "fuzz/call_memory.hpp"
#include "fuzz/index_outcome.hpp"

namespace fuzz {

struct expectation {
    ir::array values;
    /// A bound on each element's error, or none if all must be exact. Infinity allows anything, as where a
    /// comparison hangs on a rounding.
    std::vector<double> slack;
};

/// The entry of `m` must have no calls. The results are those of a call that clamps bad
/// indices.
std::vector<expectation> expect(ir::module& m, const std::vector<ir::array>& arguments,
                                const std::vector<index>& integers, index_outcome& indices);

/// The first wrong element in words, or nothing. The two zeros are equal, and so are all NaNs.
std::string mismatch(const std::vector<expectation>& expected, const std::vector<ir::array>& got);

/// What a trial must give.
struct reference {
    explicit reference(const trial& t);

    /// Says what is wrong with `run(memory, threads)`, or nothing. A call that rounds is repeated with no
    /// pool and no overlap, and must give the same bits.
    std::string fault_of(const trial& t, const std::function<void(const call_memory&, int)>& run) const;

    std::vector<ir::type> types;
    std::vector<ir::array> arguments;
    std::vector<expectation> results;
    index_outcome indices;
};

}  // namespace fuzz
