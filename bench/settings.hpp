// The settings that a workload runs in. Each changes one thing from `standard`.
#pragma once

#include <array>
#include <cstdint>

#include "buffer.hpp"

namespace bench {

struct standard {
    static constexpr const char* group = "";
    static constexpr int size = 0;    // which argument of `sized`
    static constexpr int offset = 0;  // elements past a 64-byte boundary
    using element = float;
};

/// No extent is a multiple of a vector or a tile.
struct odd : standard {
    static constexpr const char* group = "odd/";
    static constexpr int size = 1;
};

/// All the data takes about 256 KiB or less.
struct cached : standard {
    static constexpr const char* group = "cached/";
    static constexpr int size = 2;
};

/// Ten times the work.
struct tenfold : standard {
    static constexpr const char* group = "tenfold/";
    static constexpr int size = 3;
};

struct unaligned : standard {
    static constexpr const char* group = "unaligned/";
    static constexpr int offset = 1;
};

struct of_double : standard {
    static constexpr const char* group = "double/";
    using element = double;
};

struct of_f16 : standard {
    static constexpr const char* group = "f16/";
    using element = _Float16;
};

struct of_u8 : standard {
    static constexpr const char* group = "u8/";
    using element = std::uint8_t;
};

template <class Setting>
constexpr int sized(int if_standard, int if_odd, int if_cached, int if_tenfold) {
    return std::array{if_standard, if_odd, if_cached, if_tenfold}[Setting::size];
}

template <class Setting, class T = typename Setting::element>
using data_in = buffer<T, Setting::offset>;

template <class Workload>
using element_of = typename Workload::setting::element;

}  // namespace bench
