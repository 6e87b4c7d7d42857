// Where a pixel's channels are all computed alike, as a small matrix product's elements are, they need not be
// parted into vectors of their own. The lanes then run over channels too, and a load is one permute of
// neighbouring registers, or is repeated over each pixel.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/cpu/tuning.hpp"

namespace kiln::KILN_DETAIL {

class channel_roller {
public:
    constexpr channel_roller(const list<instruction>& code, const list<loop_operand>& operands)
        : code_(code), operands_(operands), channels_(operands.back().channels) {}

    /// Returns the code for all the channels at once, or nothing if there is none.
    constexpr list<instruction> roll() {
        suits_ = channels_ > 1;
        list<instruction> stores;
        for (int n = 0; n < code_.count && suits_; ++n) {
            instruction store = code_[n];
            if (store.kind != instruction_kind::store || store.channel > 0) continue;
            if (operands_[store.operand].channels != channels_) return {};
            group stored;
            for (int c = 0; c < channels_; ++c) stored.of[c] = code_[n + c].sources[0];
            store.sources[0] = add(stored, 0);
            stores.push_back(store);
        }
        for (const instruction& store : stores) rolled_.push_back(store);
        if (!suits_) rolled_.clear();
        return rolled_;
    }

private:
    /// An instruction for each channel.
    struct group {
        int of[most_channels * most_channels] = {};
        constexpr bool operator==(const group&) const = default;
    };

    constexpr bool is_unchanging(int n) const {
        const instruction& i = code_[n];
        return i.kind == instruction_kind::constant || i.kind == instruction_kind::uniform;
    }

    constexpr int add(const group& g, int depth) {
        if (const int known = groups_.find(g); known != none) return made_[known];
        suits_ = suits_ && depth < deepest && groups_.count < most_rolled_instructions;
        if (!suits_) return none;
        const int made = is_unchanging(g.of[0]) ? add_numbers(g) : add_alike(g, depth);
        groups_.push_back(g), made_.push_back(made);
        return made;
    }

    /// The C++ compiler makes these choices once.
    constexpr int add_numbers(const group& g) {
        int made = rolled_.intern(code_[g.of[0]]);
        const element e = code_[g.of[0]].type;
        for (int c = 1; c < channels_; ++c) {
            suits_ = suits_ && is_unchanging(g.of[c]) && !is_half(e);
            if (g.of[c] == g.of[0] || !suits_) continue;
            const int is_own =
                rolled_.intern({.kind = instruction_kind::channel, .type = element::boolean, .channel = c});
            const int own = rolled_.intern(code_[g.of[c]]);
            made = rolled_.push_back({.code = ir::opcode::where,
                                      .type = e,
                                      .source_type = e,
                                      .sources = {is_own, own, made},
                                      .is_hoisted = true});
        }
        return made;
    }

    constexpr int add_alike(const group& g, int depth) {
        instruction next = code_[g.of[0]];
        for (int c = 0; c < channels_; ++c) {
            instruction other = code_[g.of[c]];
            for (int k = 0; k < 3; ++k) other.sources[k] = other.sources[k] == none ? none : next.sources[k];
            other.channel = next.channel;
            suits_ = suits_ && other == next;
        }
        if (next.kind == instruction_kind::load) return add_load(g, next);
        suits_ = suits_ && next.kind == instruction_kind::compute;
        for (int k = 0; k < 3 && next.sources[k] != none && suits_; ++k) {
            group sources;
            for (int c = 0; c < channels_; ++c) sources.of[c] = code_[g.of[c]].sources[k];
            next.sources[k] = add(sources, depth + 1);
        }
        return rolled_.push_back(next);
    }

    constexpr int add_load(const group& g, instruction next) {
        if (const loop_operand& o = operands_[next.operand]; o.channels == 1) {
            suits_ = suits_ && (o.how == access::scalar || (o.how == access::dense && o.step == 1));
            return rolled_.push_back(next);
        }
        std::uint64_t order = 0;
        for (int c = 0; c < channels_; ++c)
            order |= static_cast<std::uint64_t>(code_[g.of[c]].channel) << 4 * c;
        next.channel = 0, next.bits = static_cast<word>(order);
        return rolled_.push_back(next);
    }

    static constexpr int deepest = 48;

    const list<instruction>& code_;
    const list<loop_operand>& operands_;
    int channels_;
    bool suits_ = true;
    list<group> groups_;
    list<int> made_;
    list<instruction> rolled_;
};

/// Parting or joining `2^n` channels takes `n` shuffles for each, and a factor of 3 takes two more.
constexpr int parted_shuffles(const list<instruction>& code, const list<loop_operand>& operands) {
    int count = 0;
    for (const instruction& i : code) {
        if (i.kind != instruction_kind::load && i.kind != instruction_kind::store) continue;
        const loop_operand& o = operands[i.operand];
        if (o.channels > 1)
            count += o.step != 1 ? o.channels * static_cast<int>(distance_from_zero(o.step))
                                 : __builtin_ctz(o.channels) + (o.channels % 3 == 0 ? 2 : 0);
    }
    return count;
}

/// A rolled load takes about one for each further register that its lanes may come from.
constexpr int rolled_shuffles(const list<instruction>& code, const list<loop_operand>& operands) {
    const int channels = operands.back().channels;
    const int cut = (channels & (channels - 1)) != 0 ? 1 : 0;  // Some pixels lie across two registers.
    int count = cut == 0 ? operands.size() - 1 : 0;
    for (const instruction& i : code) {
        if (i.kind != instruction_kind::load) continue;
        const loop_operand& o = operands[i.operand];
        if (o.channels == 1)
            count += cut;
        else if (!is_in_order(o, channels, i.bits))
            count +=
                static_cast<int>(parts_of(o.channels * distance_from_zero(o.step), channels)) - 1 + 2 * cut;
    }
    return count;
}

}  // namespace kiln::KILN_DETAIL
