// The functions of one float, computed in double for a block of consecutive floats at a time.
#pragma once

#include <array>
#include <string_view>

namespace sweep {

inline constexpr int block_size = 1024;

template <class T>
struct alignas(64) block : std::array<T, block_size> {};

using reference = void (*)(const block<float>& arguments, block<double>& results);

/// Null if there is none.
reference reference_for(std::string_view name);

}  // namespace sweep
