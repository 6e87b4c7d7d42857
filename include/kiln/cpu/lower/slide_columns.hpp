// A stencil may compute one value at each of several neighbouring columns, as when a filter down the rows
// comes before one along them. Neighbouring lanes hold the same numbers, so only a few columns are computed.
// The others are cut from those two at a time, and have the same bits.
#pragma once

#include "kiln/cpu/lower/round_in_integers.hpp"

namespace kiln::KILN_DETAIL {

class column_slider {
public:
    constexpr column_slider(const list<instruction>& code, const loop_operand* operands)
        : code_(code), operands_(operands), members_(code.count), moved_(code.count, none) {}

    /// Empty if no value is worth cutting.
    constexpr list<instruction> slide() {
        known_.expect(code_.count);
        for (int n = 0; n < code_.count; ++n) find_family(n);
        bool cuts = false;
        for (int n = 0; n < code_.count; ++n) cuts = find_anchors(n) || cuts;
        if (!cuts) return {};
        for (int n = 0; n < code_.count; ++n) add(n);
        return without_unused(made_);
    }

private:
    static constexpr int every_column = -2;

    /// A family's members differ only in the one column that each reads.
    struct member {
        int family = none, column = none;  // The family is its first member.
        int next = none;                   // member
        int work = 0;
        int before = none, after = none;  // the members that it is cut from
    };

    constexpr void find_family(int n) {
        instruction shape = code_.items[n];
        member& own = members_.items[n];
        own.family = n, own.column = every_column;
        if (shape.kind == instruction_kind::load && operands_[shape.operand].how != access::scalar) {
            const loop_operand& o = operands_[shape.operand];
            own.column = o.how == access::dense && o.step == 1 && o.repeats == 1 ? shape.column : none;
        } else if (shape.kind == instruction_kind::compute) {
            own.work = 1;
            for (int k = 0; k < 3 && shape.sources[k] != none; ++k) {
                const member& source = members_.items[shape.sources[k]];
                if (source.column != every_column)
                    own.column =
                        own.column == every_column || own.column == source.column ? source.column : none;
                own.work = static_cast<int>(lesser_of(own.work + source.work, least_slid_work));
            }
        } else if (shape.kind > instruction_kind::uniform && shape.kind != instruction_kind::load) {
            own.column = none;
        }
        if (own.column == every_column) own.work = 0;
        if (own.column < 0) return;
        shape = shape_of(n);
        own.family =
            known_.find_or_add(hash_of(shape), n, [&](int other) { return shape_of(other) == shape; });
        if (own.family != n) own.next = std::exchange(members_.items[own.family].next, n);
    }

    constexpr instruction shape_of(int n) const {
        instruction shape = code_.items[n];
        shape.column = 0;
        for (int k = 0; k < 3 && shape.sources[k] != none; ++k)
            shape.sources[k] = members_.items[shape.sources[k]].family;
        return shape;
    }

    /// Each anchor is the furthest member that is within a slide of the last, or else the next.
    constexpr int anchor_after(int family, int column) const {
        const auto rank = [&](int n) {
            const int apart = members_.items[n].column - column;
            return apart <= widest_slide ? -apart : apart;
        };
        int best = none;
        for (int n = family; n != none; n = members_.items[n].next)
            if (members_.items[n].column > column && (best == none || rank(n) < rank(best))) best = n;
        return best;
    }

    constexpr bool find_anchors(int n) {
        member& own = members_.items[n];
        if (own.column < 0 || own.work < least_slid_work || bytes_of(code_.items[n].type) != 4) return false;
        int before = none, after = anchor_after(own.family, -widest_slide - 1);
        while (members_.items[after].column < own.column)
            before = after, after = anchor_after(own.family, members_.items[after].column);
        if (members_.items[after].column == own.column) return false;
        own.before = before, own.after = after;
        return true;
    }

    /// A load may come sooner than it did, but never later.
    constexpr int add(int n) {
        if (moved_.items[n] != none) return moved_.items[n];
        instruction next = code_.items[n];
        if (const member& own = members_.items[n]; own.before != none) {
            const int first = members_.items[own.before].column;
            next = {.kind = instruction_kind::slide,
                    .type = next.type,
                    .source_type = next.type,
                    .column = own.column - first,
                    .bits = members_.items[own.after].column - first};
            next.sources[0] = own.before, next.sources[1] = own.after;
        } else if (next.kind == instruction_kind::load && own.column >= 0) {
            next.further_columns = operands_[next.operand].column_span - own.column;
        }
        for (int k = 0; k < 3 && next.sources[k] != none; ++k) next.sources[k] = add(next.sources[k]);
        return moved_.items[n] = made_.push_back(next);
    }

    const list<instruction>& code_;
    const loop_operand* operands_;
    list<member> members_;
    list<int> moved_;
    hash_table known_;
    list<instruction> made_;
};

}  // namespace kiln::KILN_DETAIL
