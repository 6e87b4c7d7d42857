// A `pow` whose exponent is a small constant, such as 3 or -1.5, takes a few products.
#pragma once

#include "kiln/cpu/lower/known_entries.hpp"
#include "kiln/cpu/tuning.hpp"

namespace kiln::KILN_DETAIL {

/// Twice the float whose bytes these are, if that is whole and small.
constexpr std::optional<word> halves_in(element e, word bytes) {
    const word number =
        e == element::f32 ? encode(std::bit_cast<float>(static_cast<std::uint32_t>(bytes))) : bytes;
    if (magnitude_of(number) > word_of(most_constant_exponent)) return {};
    const double twice = 2 * real_of(number);
    const auto halves = static_cast<word>(twice);
    if (static_cast<double>(halves) != twice) return {};
    return halves;
}

/// The sources in `code` are still instructions.
constexpr void mark_powers(const program_view& p, const stage& s, list<instruction>& code) {
    for (instruction& i : code) {
        if (i.kind != instruction_kind::compute || i.code != ir::opcode::pow) continue;
        const instruction& exponent = code[i.sources[1]];
        word bytes = exponent.bits;
        if (exponent.kind != instruction_kind::constant && !reads_known_entry(p, s, exponent, bytes))
            continue;
        const std::optional<word> halves = halves_in(i.type, bytes);
        if (halves == 0)
            i = {.kind = instruction_kind::constant,
                 .type = i.type,
                 .bits = static_cast<word>(bytes_in_memory(i.type, word_of(1.0)))};
        else if (halves)
            i.bits = *halves;
    }
}

}  // namespace kiln::KILN_DETAIL
