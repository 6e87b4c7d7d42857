// The text at the start of a .npy file: a Python dictionary of 'descr', 'fortran_order' and 'shape'.
#pragma once

#include <bit>
#include <charconv>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/interop/detail/foreign.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr char npy_native_order = std::endian::native == std::endian::little ? '<' : '>';
/// For each `number_type::family`. NumPy has no bfloat, and no type string can hold a line break.
inline constexpr std::string_view npy_kinds = "biuf\nc";

struct npy_header {
    number_type type{};
    bool is_swapped = false;
    bool is_fortran = false;
    std::vector<index> shape;
};

/// Reads the subset of Python's syntax that a header needs. `where` starts each message.
class npy_parser {
public:
    npy_parser(std::string_view text, const char* where) : text_(text), where_(where) {}

    npy_header parse() {
        bool has_descr = false, has_order = false, has_shape = false;
        expect("{");
        while (!accept("}")) {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr" && !std::exchange(has_descr, true)) {
                read_type();
            } else if (key == "fortran_order" && !std::exchange(has_order, true)) {
                header_.is_fortran = accept("True");
                if (!header_.is_fortran && !accept("False")) expected("True or False");
            } else if (key == "shape" && !std::exchange(has_shape, true)) {
                read_shape();
            } else {
                fail(where_, "the header has an unknown or repeated key '", key.substr(0, 40), "'");
            }
            if (!accept(",") && !comes_next("}")) expected("',' or '}'");
        }
        skip_space();
        if (at_ < text_.size()) expected("only spaces after '}'");
        const char* missing = !has_descr   ? "descr"
                              : !has_order ? "fortran_order"
                              : !has_shape ? "shape"
                                           : nullptr;
        if (missing != nullptr) fail(where_, "the header has no '", missing, "'");
        return header_;
    }

private:
    void read_type() {
        if (comes_next("["))
            fail(where_, "the file holds records with named fields; save one field at a time");
        const std::string_view descr = quoted();
        std::string_view rest = descr;
        const bool has_order = rest.find_first_of("<>|=") == 0;
        header_.is_swapped = rest.find_first_of("<>") == 0 && rest[0] != npy_native_order;
        rest.remove_prefix(has_order ? 1 : 0);
        if (rest.starts_with('O')) fail(where_, "the file holds pickled Python objects, not numbers");

        const std::size_t kind = rest.empty() ? npy_kinds.npos : npy_kinds.find(rest[0]);
        const char* const stop = rest.data() + rest.size();
        std::uint8_t bytes = 0;
        if (kind == npy_kinds.npos || std::from_chars(rest.data() + 1, stop, bytes).ptr != stop ||
            bytes == 0) {
            fail(where_, "the file holds '", descr.substr(0, 40), "', which is not a type of number");
        }
        header_.type = {static_cast<number_type::family>(kind), 8 * bytes};
    }

    void read_shape() {
        expect("(");
        while (!accept(")")) {
            index extent = -1;
            const auto [stop, problem] =
                std::from_chars(text_.data() + at_, text_.data() + text_.size(), extent);
            if (problem != std::errc{} || extent < 0) expected("an extent from 0 to 2^63 - 1");
            at_ = static_cast<std::size_t>(stop - text_.data());
            header_.shape.push_back(extent);
            accept("L");  // as Python 2 wrote long integers
            if (!accept(",") && !comes_next(")")) expected("',' or ')'");
        }
    }

    std::string_view quoted() {
        if (!comes_next("'") && !comes_next("\"")) expected("a quoted name");
        const char quote = text_[at_];
        const std::size_t first = ++at_;
        // Printable ASCII only, since it may be shown in a message.
        while (at_ < text_.size() && text_[at_] != quote && text_[at_] >= ' ' && text_[at_] <= '~') ++at_;
        if (at_ == text_.size() || text_[at_] != quote) expected("a closing quote");
        return text_.substr(first, at_++ - first);
    }

    void skip_space() {
        while (at_ < text_.size() && std::string_view(" \t\r\n").find(text_[at_]) != text_.npos) ++at_;
    }
    bool comes_next(std::string_view token) {
        skip_space();
        return text_.substr(at_).starts_with(token);
    }
    bool accept(std::string_view token) {
        const bool found = comes_next(token);
        if (found) at_ += token.size();
        return found;
    }
    void expect(const char* token) {
        if (!accept(token)) expected((std::string("'") + token + "'").c_str());
    }
    [[noreturn]] void expected(const char* what) const {
        fail(where_, "the header is malformed: expected ", what, " at its byte ", at_);
    }

    std::string_view text_;
    const char* where_;
    std::size_t at_ = 0;
    npy_header header_;
};

/// All that comes before the elements, in version 1, which is enough for any rank that kiln has.
inline std::string npy_preamble(number_type type, bool is_fortran, std::span<const index> shape) {
    std::string text = "{'descr': '";
    text += type.bits == 8 ? '|' : npy_native_order;
    text += npy_kinds[type.kind] + std::to_string(type.bits / 8);
    text += is_fortran ? "', 'fortran_order': True, 'shape': (" : "', 'fortran_order': False, 'shape': (";
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (axis > 0) text += ", ";
        text += std::to_string(shape[axis]);
    }
    text += shape.size() == 1 ? ",), }" : "), }";

    constexpr std::size_t prefix_bytes = 10, alignment = 64;
    text.append(alignment - 1 - (prefix_bytes + text.size()) % alignment, ' ');
    text += '\n';
    const char version_and_length[] = {1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
    return std::string(npy_magic).append(version_and_length, 4).append(text);
}

}  // namespace kiln::KILN_DETAIL
