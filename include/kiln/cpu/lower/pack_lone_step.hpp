// A recurrence with no long axes, such as one track's filter, would use one lane. Instructions that do like
// work on the rows of its small matrices then share a vector, and shuffles bring their sources together.
#pragma once

#include "kiln/cpu/lower/hoist_prologue.hpp"

namespace kiln::KILN_DETAIL {

class step_packer {
public:
    /// The sources in `code` are still instructions. `carried` are the stage's.
    constexpr step_packer(const list<instruction>& code, const list<bool>& repeats,
                          const carried_value* carried, int lanes)
        : code_(code), repeats_(repeats), carried_(carried), lanes_(lanes), places_(code.count) {}

    /// Returns the code for vectors of so many lanes, or nothing if it would be no quicker.
    constexpr list<instruction> pack() {
        using enum instruction_kind;
        list<list<int>> kinds;
        if (!sort_into_kinds(kinds)) return {};
        for (int n = 0; n < code_.count; ++n)
            if (code_.items[n].kind == carried && places_.items[n].vector == none)
                add(state_row(n));
            else if (code_.items[n].kind == load || (!repeats_.items[n] && code_.items[n].kind != start))
                add(alone(n));
        for (const list<int>& alike : kinds)
            for (int i = 0; i < alike.count; ++i)
                if (places_.items[alike.items[i]].vector == none) add(with_partners(alike, i));
        add_effects();
        if (8 * cycles_of(packed_, packed_repeats_) >= 7 * cycles_of(code_, repeats_)) return {};
        return packed_;
    }

private:
    /// An instruction for each lane. Spare lanes repeat the last, so that none holds a stray subnormal.
    struct group {
        int of[most_packed_lanes] = {};
        constexpr bool operator==(const group&) const = default;
    };

    struct place {
        int vector = none, lane = 0;
        bool is_alone = false;  // so it is in every lane
    };

    static constexpr group alone(int n) { return {{n, n, n, n}}; }

    /// Instructions of one kind apply one operation to sources of the same kinds. So none of them needs
    /// another, and the kinds come in an order in which they can run.
    constexpr bool sort_into_kinds(list<list<int>>& kinds) const {
        constexpr int unchanging = -2, given = -3;
        list<int> kind_of(code_.count, unchanging);
        list<instruction> patterns;
        list_index known;
        for (int n = 0; n < code_.count; ++n) {
            instruction i = code_.items[n];
            if (i.kind == instruction_kind::look_up && (!i.is_even || i.joined > 0)) return false;
            if (!repeats_.items[n] || has_effect(i.kind)) continue;
            kind_of.items[n] = given;
            if (i.kind == instruction_kind::carried || i.kind == instruction_kind::load) continue;
            for (int k = 0; k < 3 && i.sources[k] != none; ++k) i.sources[k] = kind_of.items[i.sources[k]];
            if (i.kind != instruction_kind::compute) i.target = n;  // a kind of its own
            const int kind = known.intern(patterns, i);
            if (kind == kinds.count) kinds.push_back({});
            kinds.items[kind].push_back(n), kind_of.items[n] = kind;
        }
        return true;
    }

    /// The states come first in the code, row by row.
    constexpr group state_row(int first) const {
        group g = alone(first);
        for (int lane = 1, n = first + 1; lane < lanes_ && code_.items[n].kind == instruction_kind::carried &&
                                          !carried_[code_.items[n].operand].starts_row;
             ++lane, ++n)
            fill(g, lane, n);
        return g;
    }

    static constexpr void fill(group& g, int first, int n) {
        for (int lane = first; lane < most_packed_lanes; ++lane) g.of[lane] = n;
    }

    /// How much the sources of two like instructions have in common. It is 0 if they are better kept apart.
    constexpr int affinity(const instruction& a, const instruction& b) const {
        int total = row_of(a.code).cost >= least_gathered_cost ? 1 : 0;
        for (int k = 0; k < 3 && a.sources[k] != none; ++k) {
            const place &x = places_.items[a.sources[k]], &y = places_.items[b.sources[k]];
            if (x.vector != y.vector && !(x.is_alone && y.is_alone)) return 0;
            if (x.vector == y.vector) total += x.lane != y.lane ? 4 : repeats_.items[a.sources[k]] ? 2 : 1;
        }
        return total;
    }

    /// An instruction, and the nearest that have most in common with it. Those are the rest of its row.
    constexpr group with_partners(const list<int>& alike, int first) const {
        constexpr int reach = 24;
        const int own = alike.items[first];
        group g = alone(own);
        for (int i = first + 1, best = 1, lane = 1; i < alike.count && i <= first + reach; ++i) {
            const int other = alike.items[i];
            const int found =
                places_.items[other].vector == none ? affinity(code_.items[own], code_.items[other]) : 0;
            if (found > best) best = found, lane = 1;
            if (found == best && lane < lanes_) fill(g, lane++, other);
        }
        return g;
    }

    constexpr int append(const instruction& i, const group& g, bool repeats) {
        held_.push_back(g), packed_repeats_.push_back(repeats);
        return packed_.push_back(i);
    }

    constexpr void add(const group& g) {
        instruction next = code_.items[g.of[0]];
        for (int k = 0; k < 3 && next.sources[k] != none; ++k) next.sources[k] = vector_of(sources_of(g, k));
        const int vector = append(next, g, repeats_.items[g.of[0]]);
        for (int lane = lanes_ - 1; lane >= 0; --lane)
            places_.items[g.of[lane]] = {vector, lane, g.of[0] == g.of[1]};
    }

    constexpr group sources_of(group g, int k) const {
        for (int& n : g.of) n = code_.items[n].sources[k];
        return g;
    }

    /// A vector that holds just these values, which have all been computed.
    constexpr int vector_of(const group& g) {
        const int first = places_.items[g.of[0]].vector;
        if (held_.items[first] == g) return first;
        const auto hash =
            static_cast<std::uint64_t>(((g.of[0] * word{2053} + g.of[1]) * 2053 + g.of[2]) * 2053 + g.of[3]);
        const auto holds = [&](int id) { return held_.items[id] == g; };
        if (const int known = shuffles_.find_or_add(hash, none, holds); known != none) return known;
        const int made = add_shuffle(g);
        return shuffles_.find_or_add(hash, made, holds);
    }

    constexpr int add_shuffle(const group& g) {
        const element e = code_.items[g.of[0]].type;
        instruction next{.kind = instruction_kind::shuffle, .type = e, .source_type = e};
        int *const from = next.sources, lane = 0;
        from[0] = from[1] = places_.items[g.of[0]].vector;
        for (; lane < lanes_; ++lane) {
            const place& own = places_.items[g.of[lane]];
            if (own.vector != from[0] && own.vector != from[1] && from[0] != from[1]) break;
            if (own.vector != from[0]) from[1] = own.vector;
            next.bits |= (own.lane + (own.vector == from[0] ? 0 : lanes_)) << 4 * lane;
        }
        // They lie in more than two vectors, so each half is put together first.
        if (lane < lanes_) {
            from[0] = vector_of({{g.of[0], g.of[1], g.of[1], g.of[1]}});
            from[1] = vector_of({{g.of[2], g.of[3], g.of[3], g.of[3]}});
            next.bits = 0x5410;
        }
        return append(next, g, packed_repeats_.items[from[0]] || packed_repeats_.items[from[1]]);
    }

    /// A row's first state carries the whole row. Another is carried only if it is a result, which is taken
    /// from the first lane.
    constexpr void add_effects() {
        using enum instruction_kind;
        list<int> states(code_.count), starts(code_.count), nexts(code_.count);
        for (int n = 0; n < code_.count; ++n)
            if (const instruction& i = code_.items[n]; i.kind >= carried)
                (i.kind == carried ? states : i.kind == start ? starts : nexts).items[i.operand] = n;
        for (int n = 0; n < code_.count; ++n) {
            instruction next = code_.items[n];
            if (!has_effect(next.kind)) continue;
            group g = alone(n);
            if (next.kind >= carry && places_.items[states.items[next.operand]].lane == 0) {
                g = held_.items[places_.items[states.items[next.operand]].vector];
                for (int& own : g.of)
                    own = (next.kind == start ? starts : nexts).items[code_.items[own].operand];
            } else if (next.kind >= carry && carried_[next.operand].operand == none) {
                continue;
            }
            next.sources[0] = vector_of(sources_of(g, 0));
            append(next, alone(none), repeats_.items[n]);
        }
    }

    /// Of one step, roughly: its longest chain, or else its work on two pipes and its shuffles on two more.
    static constexpr index cycles_of(const list<instruction>& code, const list<bool>& repeats) {
        list<index> ready(code.count);
        index longest = 0, work = 0, shuffles = 0;
        for (int n = 0; n < code.count; ++n) {
            const instruction& i = code.items[n];
            if (!repeats.items[n]) continue;
            const bool is_shuffle = i.kind == instruction_kind::shuffle;
            const index cost = i.kind == instruction_kind::compute ? row_of(i.code).cost : 0;
            index start = 0;
            for (int k = 0; k < 3 && i.sources[k] != none; ++k)
                start = greater_of(start, ready.items[i.sources[k]]);
            ready.items[n] = start + (is_shuffle ? 2 : cost > 0 ? cost + 2 : 0);
            longest = greater_of(longest, ready.items[n]), work += cost, shuffles += is_shuffle ? 1 : 0;
        }
        // The two limits never overlap perfectly.
        const index issuing = greater_of(work, shuffles) / 2;
        return greater_of(longest, issuing) + lesser_of(longest, issuing) / 2;
    }

    const list<instruction>& code_;
    const list<bool>& repeats_;
    const carried_value* carried_;
    int lanes_;
    list<place> places_;
    list<instruction> packed_;
    list<group> held_;  // by each of those
    list<bool> packed_repeats_;
    hash_table shuffles_;
};

}  // namespace kiln::KILN_DETAIL
