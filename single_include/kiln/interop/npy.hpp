// NumPy's .npy files. This needs no other library.
#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "kiln/interop/detail/npy_reader.hpp"
#include "kiln/interop/detail/replace_file.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <class T, int Rank>
void write_npy(std::FILE* out, view_of<const T, Rank> from) {
    const auto write = [out](const T* first, index count) {
        if (count > 0 && std::ferror(out) == 0)
            std::fwrite(first, sizeof(T), static_cast<std::size_t>(count), out);
    };
    const bool is_c = is_contiguous(from);
    const bool is_fortran = !is_c && is_contiguous(kiln::transpose(from));
    const std::string preamble = npy_preamble(number_type_of<T>, is_fortran, from.shape().to_array());
    std::fwrite(preamble.data(), 1, preamble.size(), out);
    if (is_c || is_fortran) return write(from.data(), from.size());

    constexpr index capacity = 1 << 14;
    auto buffer = kiln::empty<T>(shape(capacity));
    index filled = 0;
    const auto gather = [&](auto, const T& x) {
        buffer(filled++) = x;
        if (filled == capacity) write(buffer.data(), std::exchange(filled, 0));
    };
    window_loop(window_of(from), gather, from);
    write(buffer.data(), filled);
}

}  // namespace KILN_DETAIL

/// Reads what `numpy.save` wrote, in either order and byte order. The element type and rank must be the
/// file's: nothing is converted.
template <element_type T, int Rank>
KILN_ABI tensor_of<T, Rank> load_npy(const std::filesystem::path& path) {
    const std::string where = "load_npy: " + path.string() + ": ";
    std::error_code problem;
    const bool is_regular = std::filesystem::is_regular_file(path, problem);
    if (problem) detail::fail(where.c_str(), problem.message().c_str());
    if (!is_regular) detail::fail(where.c_str(), "this is not a regular file");

    // The length is that of the open file, since a save may replace the path at any moment.
    std::ifstream in(path, std::ios::binary | std::ios::ate);
    const index length = in.tellg();
    if (!in.seekg(0)) detail::fail(where.c_str(), detail::stream_failure().message().c_str());
    return detail::npy_reader(in, length, where).load<T, Rank>();
}

/// Writes a view or a tensor, with any strides, for `numpy.load`. If that fails, a file that was there is
/// left as it was, unless it is one that has to be written in place.
template <class Source>
    requires(detail::is_view<Source> || detail::is_tensor<Source>)
KILN_ABI void save_npy(const std::filesystem::path& path, const Source& source) {
    using number = typename Source::value_type;
    static_assert(!std::is_same_v<number, bf16>, "kiln: a .npy file cannot hold bf16");
    const view_of<const number, Source::rank()> from = source;
    const std::error_code problem = detail::replace_file(
        path, [&from](std::FILE* out) { detail::write_npy<number, Source::rank()>(out, from); });
    if (problem) detail::fail("save_npy: ", path.string().c_str(), ": ", problem.message().c_str());
}

}  // namespace kiln
