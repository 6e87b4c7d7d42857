// Reads the subscripts of `einsum`, and labels each axis of its operands and its output.
#pragma once

#include <string_view>

#include "kiln/ops/op_site.hpp"

namespace kiln::KILN_DETAIL {

/// A letter for each axis. Those of an ellipsis are -1 for its last, -2 for the one before, and so on.
using axis_labels = list<int>;

struct einsum_term {
    value x;
    axis_labels labels;

    constexpr bool has(int label) const { return labels.find(label) != none; }
    constexpr index extent(int label) const { return traced_type(x).extents[labels.find(label)]; }
};

/// What is written for one operand, or for the output.
struct subscript {
    axis_labels letters;
    int ellipsis = none;  // the letter that it stands before

    constexpr axis_labels with_unnamed(int count) const {
        axis_labels all;
        for (int k = 0; k <= letters.size(); ++k) {
            for (int label = -count; k == ellipsis && label < 0; ++label) all.push_back(label);
            if (k < letters.size()) all.push_back(letters[k]);
        }
        return all;
    }
};

class einsum_reader {
public:
    constexpr explicit einsum_reader(op_site& at) : at_(&at) {}

    /// Returns false after an error.
    constexpr bool read(std::string_view text, const list<value>& operands) {
        if (!split(text)) return refuse("\"", text, "\" is not letters, with commas, \"...\" and \"->\"");
        const int count = parts_.size() - (has_arrow_ ? 1 : 0);
        if (count != operands.size())
            return refuse("\"", text, "\" is for ", count, " operands, not ", operands.size());
        for (int k = 0; k < count; ++k) {
            const int named = parts_[k].letters.size(), unnamed = rank_in(operands[k]) - named;
            if (unnamed < 0 || (unnamed > 0 && parts_[k].ellipsis == none))
                return refuse("operand ", k, " has rank ", rank_in(operands[k]), ", but ", named, " letters");
            if (unnamed > unnamed_) unnamed_ = unnamed;
            terms.push_back({operands[k], parts_[k].with_unnamed(unnamed)});
        }
        if (!has_arrow_) parts_.push_back(implicit_output());
        return read_output(parts_.back());
    }

    list<einsum_term> terms;
    axis_labels output;

private:
    template <class... Parts>
    constexpr bool refuse(const Parts&... parts) {
        at_->report(parts...);
        return false;
    }

    constexpr bool split(std::string_view text) {
        parts_.push_back({});
        for (; !text.empty(); text.remove_prefix(1)) {
            const char c = text[0];
            subscript& part = parts_.back();
            if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
                part.letters.push_back(c);
            } else if (text.starts_with("...") && part.ellipsis == none) {
                part.ellipsis = part.letters.size();
                text.remove_prefix(2);
            } else if (!has_arrow_ && (c == ',' || text.starts_with("->"))) {
                parts_.push_back({});
                has_arrow_ = c != ',';
                if (has_arrow_) text.remove_prefix(1);
            } else if (c != ' ') {
                return false;
            }
        }
        return true;
    }

    constexpr int uses_of(int letter) const {
        int uses = 0;
        for (const einsum_term& term : terms)
            for (const int label : term.labels) uses += label == letter ? 1 : 0;
        return uses;
    }

    /// The ellipsis, and then the letters that are used once, in the order of their codes.
    constexpr subscript implicit_output() const {
        subscript part{{}, 0};
        for (int letter = 'A'; letter <= 'z'; ++letter)
            if (uses_of(letter) == 1) part.letters.push_back(letter);
        return part;
    }

    constexpr bool read_output(const subscript& part) {
        if (unnamed_ > 0 && part.ellipsis == none)
            return refuse("the output lacks the \"...\" of the operands");
        for (int k = 0; k < part.letters.size(); ++k) {
            const auto letter = static_cast<char>(part.letters[k]);
            if (uses_of(letter) == 0) return refuse("no operand has the output's letter ", letter);
            if (part.letters.find(letter) != k) return refuse("the output repeats the letter ", letter);
        }
        output = part.with_unnamed(unnamed_);
        return at_->allows_rank(output.size());
    }

    op_site* at_;
    list<subscript> parts_;
    bool has_arrow_ = false;
    int unnamed_ = 0;  // the most axes of any ellipsis
};

}  // namespace kiln::KILN_DETAIL
