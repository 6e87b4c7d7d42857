// The first few keys of a long line, found a chunk at a time. Only those under a bound are ever sorted.
#pragma once

#include "kiln/cpu/routine/sort_positions.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// A selection's progress along a line.
template <class Code>
struct selection {
    index kept, groups;
    Code *codes, *minima, *spare_minima;
    index* candidates;
    index held = 0;
    Code bound = highest_code<Code>;  // No key with a greater code can still be kept.
};

/// Adds the positions of those keys of a chunk that may be kept.
template <element Key, class Isa>
class candidate_finder {
    using code = typename key_coding<Key>::code;
    using V = full_vector<code, Isa>;
    using parting = lanewise::lane_parting<V>;

public:
    static KILN_INLINE void run(const key_run* keys, index first, index count, selection<code>* state) {
        selection<code>& s = *state;
        key_encoder<Key, Isa>::encode({keys->data + first * keys->step, keys->step, keys->flip}, count,
                                      s.codes);
        for (index i = 0; i < s.groups; i += V::lanes)
            simd::store(s.codes + count + i, simd::splat<V>(highest_code<code>));
        // Each group's least code is that of another key, so enough keys are at or under the `kept`th of
        // them.
        const index promising = find_minima(s, count);
        if (promising == 0) return;
        code bound = s.bound;
        if (promising > s.kept) {
            sort_integers<Isa>(s.minima, s.spare_minima, s.groups, s.kept);
            bound = s.minima[s.kept - 1];
        }
        collect(s, first, count, bound);
    }

private:
    static constexpr unsigned every_lane = (1U << V::lanes) - 1;

    /// Returns how many are within the bound.
    static KILN_INLINE index find_minima(const selection<code>& s, index count) {
        const code* const codes = s.codes;
        const V bound = simd::splat<V>(s.bound);
        const index groups = s.groups;
        index within = 0;
        for (index group = 0; group < groups; group += 2 * V::lanes) {
            V a = simd::splat<V>(highest_code<code>), b = a;
            for (index i = group; i < count; i += groups) {
                a = lanewise::lesser(a, simd::load<V>(codes + i));
                b = lanewise::lesser(b, simd::load<V>(codes + i + V::lanes));
            }
            simd::store(s.minima + group, a), simd::store(s.minima + group + V::lanes, b);
            within += 2 * V::lanes -
                      __builtin_popcount(parting::above(a, bound) | parting::above(b, bound) << V::lanes);
        }
        return within;
    }

    static KILN_INLINE void collect(selection<code>& s, index first, index count, code bound) {
        const code* const codes = s.codes;
        index* next = s.candidates + s.held;
        const index* const enough = next + s.kept;
        V limit = simd::splat<V>(bound);
        for (index i = 0; i < count; i += 2 * V::lanes) {
            const V a = simd::load<V>(codes + i), b = simd::load<V>(codes + i + V::lanes);
            if (parting::above(lanewise::lesser(a, b), limit) == every_lane) continue;
            unsigned hits = (parting::above(a, limit) ^ every_lane) | (parting::above(b, limit) ^ every_lane)
                                                                          << V::lanes;
            for (; hits != 0 && i + __builtin_ctz(hits) < count; hits &= hits - 1)
                *next++ = first + i + __builtin_ctz(hits);
            // A later key that only ties with the bound would lose.
            if (next < enough) continue;
            if (bound == key_coding<Key>::sign) break;
            limit = simd::splat<V>(bound - 1);
        }
        s.held = next - s.candidates;
    }
};

/// Leaves the positions of the first `job.kept` keys, in order, at the start of the scratch.
template <element Key, class Isa>
void select_positions(const key_run& keys, const sort_job& job, std::byte* scratch) {
    using coding = key_coding<Key>;
    using code = typename coding::code;
    const auto codes_at = [&](index offset) { return reinterpret_cast<code*>(scratch + offset); };
    selection<code> s{job.kept,
                      job.groups(),
                      codes_at(job.chunk_offset()),
                      codes_at(job.minima_offset()),
                      codes_at(job.spare_offset()),
                      reinterpret_cast<index*>(scratch)};
    auto* const spare = reinterpret_cast<index*>(scratch + job.spare_offset());
    for (index first = 0, chunk = job.chunk(); first < job.length; first += chunk) {
        enter<Isa, candidate_finder<Key, Isa>>(&keys, first, lesser_of(chunk, job.length - first), &s);
        if (first > 0 && first + chunk < job.length && s.held < 2 * s.kept) continue;
        position_sort<Key, Isa>(keys, job.length).run(s.candidates, spare, s.held, s.kept);
        const code last = coding::code_at(keys, s.candidates[s.kept - 1]);
        if (last == coding::sign) return;
        s.held = s.kept, s.bound = last - 1;
    }
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
