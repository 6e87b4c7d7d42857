// Workloads that are not one of the 18 in another setting: strided views, and small calls.
#pragma once

#include <array>

#include "settings.hpp"

namespace bench::workload {

struct strided : standard {
    static constexpr const char* group = "strided/";
};

struct small : standard {
    static constexpr const char* group = "small/";
};

/// Where element (i, j) of a view lies in its buffer.
struct layout {
    static constexpr int rows = 1000, cols = 1500;
    static constexpr int reach = 2 * rows * cols;
    const char *axpy_name, *sum_name;
    int start, row_step, column_step;

    constexpr int at(int i, int j) const { return start + i * row_step + j * column_step; }
};

inline constexpr layout cropped{"axpy_cropped", "sum_cropped", 7 * 2048 + 5, 2048, 1};
inline constexpr layout every_other{"axpy_every_other", "sum_every_other", 0, 2 * layout::cols, 2};
inline constexpr layout mirrored{"axpy_mirrored", "sum_mirrored", layout::cols - 1, layout::cols, -1};
inline constexpr layout transposed{"axpy_transposed", "sum_transposed", 0, 1, layout::rows};

/// x * 1.5 + y, where only x is strided.
template <const layout& Layout>
struct strided_axpy {
    using setting = strided;
    static constexpr const char* name = Layout.axpy_name;
    static constexpr int rows = layout::rows, cols = layout::cols;
    static constexpr std::array shape{rows, cols};
    static constexpr double work = 12.0 * rows * cols;
    buffer<> x{layout::reach, 1, -1, 1}, y{rows * cols, 2, -1, 1}, out{rows * cols};
    double result() const { return checksum(out); }
};

/// The sum of each row.
template <const layout& Layout>
struct strided_sum {
    using setting = strided;
    static constexpr const char* name = Layout.sum_name;
    static constexpr int rows = layout::rows, cols = layout::cols;
    static constexpr std::array shape{rows, cols};
    static constexpr double work = 4.0 * rows * (cols + 1);
    buffer<> x{layout::reach, 1, -1, 1}, out{rows};
    double result() const { return checksum(out); }
};

/// x * 1.5 + y
template <int... Extents>
struct small_axpy {
    using setting = small;
    static constexpr int n = (Extents * ...);
    static constexpr const char* name = n == 16 ? "axpy_4x4" : "axpy_1024";
    static constexpr std::array shape{Extents...};
    static constexpr double work = 12.0 * n;
    buffer<> x{n, 1, -1, 1}, y{n, 2, -1, 1}, out{n};
    double result() const { return checksum(out); }
};

}  // namespace bench::workload
