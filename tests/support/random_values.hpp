// The values that a random program has made so far, with a bound on each that keeps later steps exact.
#pragma once

#include <cstdint>

#include "kiln/ops/ops.hpp"
#include "support/random_call.hpp"

namespace kiln::test {

struct random_options {
    int steps = 12;
    int most_results = 3;
    /// Only whole numbers that a float holds, so that no order of evaluation changes a result. Otherwise
    /// results may differ by rounding, but no comparison or conversion depends on a rounded value.
    bool is_exact = true;
    index most_elements = 12000;
};

class random_values {
protected:
    constexpr random_values(std::uint64_t seed, const random_call& call, const random_options& options)
        : random_(seed), integers_(call.integers), options_(options) {}

    struct item {
        value x;
        double bound = 0;  // of the magnitudes
        bool is_rounded = false;
    };

    constexpr index known(const size& n) const {
        detail::list<index> values(store_->sizes.size());
        return detail::evaluate_sizes(store_->sizes, integers_.data(), values.data())(symbol_of(n));
    }
    constexpr index extent(const value& x, int axis) const { return known(x.extent(axis)); }
    /// An empty axis counts as 1, since a reduction may remove it.
    constexpr index count(const value& x) const {
        index product = 1;
        for (int axis = 0; axis < x.rank(); ++axis) product *= extent(x, axis) > 0 ? extent(x, axis) : 1;
        return product;
    }
    constexpr bool has_room(const value& x, index factor) const {
        return count(x) * factor <= options_.most_elements;
    }

    static constexpr bool is_bool(const value& x) { return x.element() == element::boolean; }
    static constexpr bool is_real(const value& x) { return detail::is_float(x.element()); }
    static constexpr value cast_to(const value& x, element e, ir::opcode how = ir::opcode::cast) {
        return detail::conversion(how, x, e);
    }

    /// Mostly the newest, so that chains are long. It is small enough for one more product or sum to be
    /// exact.
    constexpr item pick() {
        item it = pool_[random_.one_in(3) ? random_.below(pool_.size()) : pool_.size() - 1];
        if (it.bound <= 512) return it;
        return {is_real(it.x) ? clip(it.x, -15, 15) : it.x & 15, 15, it.is_rounded};
    }

    constexpr bool broadcasts(const value& a, const value& b) const {
        index elements = 1;
        for (int back = 1; back <= a.rank() || back <= b.rank(); ++back) {
            const index m = back <= a.rank() ? extent(a, -back) : 1;
            const index n = back <= b.rank() ? extent(b, -back) : 1;
            if (m != n && m != 1 && n != 1) return false;
            elements *= m > n ? m : n > 0 ? n : 1;
        }
        return elements <= options_.most_elements;
    }

    /// Another value that broadcasts with `x`, or else a small number.
    constexpr item partner(const value& x) {
        for (int tries = 0; tries < 4 && !random_.one_in(8); ++tries) {
            const item& other = pool_[random_.below(pool_.size())];
            if (other.bound <= 512 && broadcasts(x, other.x))
                return {detail::as_tensor(other.x), other.bound, other.is_rounded};
        }
        return {random_.between(1, 5), 5};
    }

    /// A number of elements, as a constant or as a size that only the call knows.
    constexpr size some_size(const value& x, index n) {
        if (x.rank() == 0 || !random_.one_in(3)) return n;
        const int axis = random_.below(x.rank());
        return x.extent(axis) + (n - extent(x, axis));
    }

    constexpr border some_border() {
        return random_.among({border::edge, border::reflect, border::symmetric, border::wrap, border::zero,
                              border::constant(3)});
    }

    constexpr void keep(const value& x, double bound, bool is_rounded) {
        const auto highest = static_cast<double>(detail::highest_of(x.element()));
        pool_.push_back(
            {detail::as_tensor(x), is_real(x) || bound <= highest ? bound : highest + 1, is_rounded});
    }
    /// For an operation that takes an unsigned integer below zero.
    constexpr void keep_wrapped(const value& x, double bound, bool is_rounded) {
        keep(x, detail::is_unsigned_integer(x.element()) ? 1e30 : bound, is_rounded);
    }
    constexpr void keep_like(const item& source, const value& x) {
        keep(x, source.bound + 3, source.is_rounded);
    }

    random_source random_;
    detail::list<index> integers_;
    random_options options_;
    const detail::ir_store* store_ = nullptr;
    detail::list<item> pool_;
};

}  // namespace kiln::test
