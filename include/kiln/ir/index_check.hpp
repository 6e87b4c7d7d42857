// The rule for an index that is data. One unsigned key says how far out an index lies, so the greatest key
// stands for a whole tensor of them, and still names the one at fault.
#pragma once

#include "kiln/ir/operation.hpp"
#include "kiln/ir/scalar.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The function that was given the indices, which is the second attribute of a `resolve_index`, if not
/// `take`.
enum class index_user : std::uint8_t {
    take,
    gather,
    take_along_axis,
    scatter,
    scatter_add,
    bincount,
    segment_sum
};

constexpr const char* name_of(index_user user) {
    constexpr const char* names[] = {"take",        "gather",   "take_along_axis", "scatter",
                                     "scatter_add", "bincount", "segment_sum"};
    return names[static_cast<int>(user)];
}

constexpr index_user user_of(ir::operation resolve) {
    return static_cast<index_user>(resolve.attribute_count() > 1 ? resolve.attribute(1) : 0);
}

/// Bins do not count from the end.
constexpr bool names_bins(index_user user) { return user >= index_user::bincount; }

/// The second attribute of a `check_index`: 16 times the user, plus the bytes of an index that has a sign.
enum class index_rule : std::uint8_t { from_start };

constexpr index_rule rule_for(int signed_bytes, index_user user = index_user::take) {
    return static_cast<index_rule>(16 * static_cast<int>(user) + signed_bytes);
}
constexpr index_user user_of(index_rule rule) { return static_cast<index_user>(static_cast<int>(rule) / 16); }
constexpr int signed_bits_of(index_rule rule) { return static_cast<int>(rule) % 16 * 8; }

/// An unsigned index is its own key, and so are the bits of a bin. Otherwise the signed 0, -1, 1, -2 and so
/// on have the keys 0, 1, 2, 3.
constexpr unsigned_word key_of_index(word i, index_rule rule) {
    const auto bits = static_cast<unsigned_word>(i);
    if (signed_bits_of(rule) == 0) return bits;
    if (names_bins(user_of(rule))) return bits & UINT64_MAX >> (64 - signed_bits_of(rule));
    return bits << 1 ^ static_cast<unsigned_word>(i >> 63);
}

/// Whether the index that has this key is in `[-n, n)`, or the bin in `[0, n)`.
constexpr bool names_element(unsigned_word key, index_rule rule, index n) {
    const int bits = signed_bits_of(rule);
    if (bits == 0) return key < static_cast<unsigned_word>(n);
    if (!names_bins(user_of(rule))) return key >> 1 < static_cast<unsigned_word>(n);
    return key >> (bits - 1) == 0 && key < static_cast<unsigned_word>(n);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_index(unsigned_word key, index_rule rule, index n) {
    const int bits = signed_bits_of(rule);
    const bool is_bin = names_bins(user_of(rule));
    const bool is_negative = bits > 0 && (is_bin ? key >> (bits - 1) : key % 2) == 1;
    unsigned_word reach = key;  // the index, or -1 less a negative one
    if (bits > 0 && !is_bin) reach = key >> 1;
    if (is_negative && is_bin) reach = ~key & UINT64_MAX >> (64 - bits);
    fail(name_of(user_of(rule)), ": index ", is_negative ? "-" : "", reach + (is_negative ? 1 : 0),
         " is outside an axis of extent ", n);
}

constexpr void require_index(unsigned_word key, index_rule rule, index n) {
    if (!names_element(key, rule, n)) refuse_index(key, rule, n);
}

}  // namespace kiln::KILN_DETAIL
