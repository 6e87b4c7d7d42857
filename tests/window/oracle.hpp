// Random windows, and the plain loops that they are compared with.
#pragma once

#include <array>
#include <random>
#include <vector>

#include "kiln/window/window.hpp"

namespace oracle {

using kiln::index;
using point = std::array<index, 3>;
using points = std::vector<point>;
using window3 = kiln::window<kiln::range<>, kiln::range<>, kiln::range<>>;

inline std::vector<index> values_of(kiln::range<> r) {
    std::vector<index> values;
    for (index i = r.start(); r.step() > 0 ? i < r.stop() : i > r.stop(); i += r.step()) values.push_back(i);
    return values;
}

inline points points_of(const window3& w) {
    points all;
    for (const index z : values_of(w[0]))
        for (const index y : values_of(w[1]))
            for (const index x : values_of(w[2])) all.push_back({z, y, x});
    return all;
}

class dice {
public:
    explicit dice(unsigned seed) : engine_(seed) {}

    /// From `least` to `most`, both included.
    index between(index least, index most) {
        return least + static_cast<index>(engine_() % (most - least + 1));
    }

    /// Runs either way within `[0, extent)`, and is sometimes empty.
    kiln::range<> range_in(index extent) {
        const index first = between(0, extent - 1);
        const index last = between(0, extent - 1);
        const index direction = (first <= last) == (between(0, 19) != 0) ? 1 : -1;
        return {first, last + direction, direction * (between(0, 1) == 0 ? 1 : between(1, 4))};
    }

    window3 window_in(const point& extents) {
        return {range_in(extents[0]), range_in(extents[1]), range_in(extents[2])};
    }

private:
    std::mt19937 engine_;
};

}  // namespace oracle
