// The rule for an index that is data. One unsigned key says how far out an index lies, so the greatest key
// stands for a whole tensor of them, and still names the one at fault.
#pragma once

#include "kiln/ir/scalar.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// How a key was made, which is the second attribute of a `check_index`.
enum class index_rule : std::uint8_t { from_start, from_either_end };

constexpr index_rule rule_for(bool is_signed) { return static_cast<index_rule>(is_signed); }

/// An unsigned index is its own key. The signed 0, -1, 1, -2 and so on have the keys 0, 1, 2, 3.
constexpr unsigned_word key_of_index(word i, bool is_signed) {
    const auto bits = static_cast<unsigned_word>(i);
    return is_signed ? bits << 1 ^ static_cast<unsigned_word>(i >> 63) : bits;
}

/// Fails unless the index that has this key is in `[-n, n)`.
constexpr void require_index(unsigned_word key, index_rule rule, index n) {
    const bool is_signed = rule == index_rule::from_either_end;
    const unsigned_word reach = is_signed ? key >> 1 : key;
    if (reach < static_cast<unsigned_word>(n)) return;
    const bool is_negative = is_signed && key % 2 == 1;
    fail("take: index ", is_negative ? "-" : "", reach + (is_negative ? 1 : 0),
         " is outside an axis of extent ", n);
}

}  // namespace kiln::KILN_DETAIL
