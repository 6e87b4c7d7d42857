#pragma once

#include <algorithm>
#include <istream>
#include <string>

#include "kiln/interop/detail/npy_header.hpp"

namespace kiln::KILN_DETAIL {

/// Reads one array from a stream of known length. Nothing is allocated that the length does not justify.
class npy_reader {
public:
    /// `where` starts each message.
    npy_reader(std::istream& in, index length, std::string where)
        : in_(in), left_(length), where_(std::move(where)), header_(read_header()) {}

    template <class T, int Rank>
    tensor_of<T, Rank> load() {
        check_contents(number_type_of<T>, Rank);
        std::array<index, Rank> extents{};
        std::copy_n(header_.shape.begin(), Rank, extents.begin());
        auto result = kiln::empty<T>(dynamic_shape<Rank>::from_array(extents));
        if (Rank < 2 || !header_.is_fortran || result.size() == 0) {
            read_elements(result.data(), result.size());
        } else if constexpr (Rank >= 2) {
            read_transposed<T, Rank>(result);
        }
        // numpy.save can append arrays to one file, and numpy.load then gives the first.
        if (const index extra = left_; extra > 0 && read_up_to(npy_magic.size()) != npy_magic) {
            fail(where_.c_str(), "the file has ", extra, " bytes more than shape ", extents, " needs");
        }
        return result;
    }

private:
    npy_header read_header() {
        if (left_ == 0) fail(where_.c_str(), "the file is empty");
        const std::string start = read_up_to(npy_magic.size());
        if (start.starts_with("PK\3\4"))
            fail(where_.c_str(), "this is a zip or .npz archive; unpack it first");
        if (!npy_magic.starts_with(start)) fail(where_.c_str(), "this is not a .npy file");

        const auto major = read_integer(1), minor = read_integer(1);
        if (major < 1 || major > 3 || minor != 0) {
            fail(where_.c_str(), "format version ", major, ".", minor, " is not 1.0, 2.0 or 3.0");
        }
        const index length = read_integer(major == 1 ? 2 : 4);
        if (length > left_) truncated("the header", length);
        if (length > longest_header) fail(where_.c_str(), "a header of ", length, " bytes is too long");
        const std::string text = read_up_to(length);
        npy_header header = npy_parser(text, where_.c_str()).parse();
        // Otherwise the elements do not start where the header says, as after a change of line endings.
        if (!text.ends_with('\n'))
            fail(where_.c_str(), "the header does not end in a line feed; was it copied as text?");
        return header;
    }

    void check_contents(number_type type, int rank) const {
        const std::span<const index> shape = header_.shape;
        if (header_.type != type) {
            fail(where_.c_str(), "the file holds ", header_.type.name().c_str(), ", not ",
                 type.name().c_str());
        }
        if (std::ssize(shape) != rank) {
            fail(where_.c_str(), "the file has rank ", shape.size(), ", not ", rank, ": its shape is ",
                 shape);
        }
        index bytes = type.bits / 8;
        for (const index extent : shape) {
            if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
                fail(where_.c_str(), "the size of shape ", shape, " overflows 64 bits");
            }
        }
        if (bytes > left_ && std::count(shape.begin(), shape.end(), 0) == 0) truncated("the data", bytes);
    }

    /// The file has the last axis outermost. A band of it at a time keeps the transposition in the cache.
    template <class T, int Rank>
    void read_transposed(view_of<T, Rank> to) {
        const index columns = to.extent(-1), column = to.size() / columns;
        const index band = std::clamp<index>((1 << 16) / column, 16, 1 << 16);
        auto buffer = kiln::empty<T>(shape((band < columns ? band : columns) * column));
        for (index first = 0; first < columns; first += band) {
            const view_of<T, Rank> part = kiln::slice(to, -1, first, first + band);
            read_elements(buffer.data(), part.size());
            const view from(buffer.data(), kiln::transpose(part).shape());
            window_loop(
                window_of(part), [](auto, T& out, const T& in) { out = in; }, part, kiln::transpose(from));
        }
    }

    template <class T>
    void read_elements(T* to, index count) {
        auto* const bytes = reinterpret_cast<char*>(to);
        read(bytes, count * static_cast<index>(sizeof(T)));
        if constexpr (std::is_same_v<T, bool>) {
            // NumPy takes any byte but 0 as true; in C++ such a bool is undefined.
            for (index i = 0; i < count; ++i) bytes[i] = bytes[i] != 0 ? 1 : 0;
        } else if (header_.is_swapped) {
            for (index i = 0; i < count; ++i)
                std::reverse(bytes + i * sizeof(T), bytes + (i + 1) * sizeof(T));
        }
    }

    index read_integer(int bytes) {
        if (bytes > left_) fail(where_.c_str(), "the file is truncated before its header");
        const std::string digits = read_up_to(bytes);
        index number = 0;
        for (int i = bytes - 1; i >= 0; --i) number = number * 256 + static_cast<unsigned char>(digits[i]);
        return number;
    }

    std::string read_up_to(index count) {
        std::string text(static_cast<std::size_t>(count < left_ ? count : left_), '\0');
        read(text.data(), std::ssize(text));
        return text;
    }

    void read(char* to, index count) {
        if (count > 0 && !in_.read(to, count))
            fail(where_.c_str(), "reading failed before the end of the file");
        left_ -= count;
    }

    [[noreturn]] void truncated(const char* part, index needed) const {
        fail(where_.c_str(), "the file is truncated: ", part, " needs ", needed, " bytes, and ", left_,
             " are left");
    }

    static constexpr index longest_header = 1 << 20;

    std::istream& in_;
    index left_;
    std::string where_;
    npy_header header_;
};

}  // namespace kiln::KILN_DETAIL
