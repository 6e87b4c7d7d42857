// Lookups of the channels of one pixel, as of a point's coordinates, read it with one load for each lane.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/launch/array_layout.hpp"
#include "kiln/schedule/lookup.hpp"

namespace kiln::KILN_DETAIL {

class lookup_joiner {
public:
    /// The sources in `code` are still instructions.
    constexpr lookup_joiner(const known_layouts& known, const stage& s, list<instruction>& code)
        : known_(known), s_(s), code_(code) {}

    /// The joined lookups follow each other in the order of their channels, and all name the first's table. A
    /// pixel of narrow integers is one word instead. Returns false if there is none to try.
    constexpr bool join() {
        int first = 0;
        while (first < code_.count && channels_of(code_.items[first]) == 0) ++first;
        if (first == code_.count) return false;
        list<instruction> joined;
        list<int> moved(code_.count, none);
        const auto copy_of = [&](int n) { return with_moved_sources(code_.items[n], moved); };
        for (int n = 0; n < code_.count; ++n) {
            if (moved.items[n] != none) continue;
            int group[most_channels] = {};
            const int channels = find_group(n, group), bytes = bytes_of(code_.items[n].type);
            if (channels == 0) moved.items[n] = joined.push_back(copy_of(n));
            for (int c = 0; c < channels; ++c) {
                instruction own = copy_of(group[c]);
                own.operand = code_.items[group[0]].operand;
                if (bytes >= 4) own.channel = c, own.joined = channels;
                moved.items[group[c]] = bytes >= 4 ? joined.push_back(own)
                                                   : add_channel_of_word(joined, own, channels * bytes, c);
            }
        }
        code_ = joined;
        return true;
    }

private:
    constexpr const stage_operand& table_of(const instruction& i) const {
        return known_.p.operand(s_, i.operand);
    }

    /// Of the pixel that the instruction looks up a channel of, if one load can take them all. Else 0.
    constexpr int channels_of(const instruction& i) const {
        if (i.kind != instruction_kind::look_up || i.is_even || i.bits != 0) return 0;
        const stage_operand& o = table_of(i);
        const ir::type& t = known_.p.buffers[o.buffer].type;
        if (t.rank != 2 || t.extents[1] < 2 || t.extents[1] > most_channels || !o.at[1].is_fixed() ||
            o.at[1].offset < 0 || o.at[1].offset >= t.extents[1] ||
            known_.stride(o.buffer, 1) != bytes_of(i.type))
            return 0;
        const index pixel = t.extents[1] * bytes_of(i.type);
        const bool suits = bytes_of(i.type) >= 4 ||
                           (is_integer(i.type) && pixel <= 4 && known_.stride(o.buffer, 0) == pixel);
        return suits ? static_cast<int>(t.extents[1]) : 0;
    }

    /// Returns the number of channels if each is looked up once, from `first` on. Else 0.
    constexpr int find_group(int first, int* group) const {
        const instruction& own = code_.items[first];
        const int channels = channels_of(own);
        unsigned found = 0;
        for (int n = first; n < code_.count && channels > 0; ++n) {
            const instruction& i = code_.items[n];
            if (i.sources[0] != own.sources[0] || channels_of(i) == 0 || i.sources[1] != own.sources[1] ||
                i.counts_from_end != own.counts_from_end || table_of(i).buffer != table_of(own).buffer)
                continue;
            const index channel = table_of(i).at[1].offset;
            if ((found >> channel & 1) != 0) return 0;
            group[channel] = n, found |= 1U << channel;
        }
        return found + 1 == 1U << channels ? channels : 0;
    }

    const known_layouts& known_;
    const stage& s_;
    list<instruction>& code_;
};

}  // namespace kiln::KILN_DETAIL
