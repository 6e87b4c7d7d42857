// An interpreter's array in real memory, with a seeded layout and marked gaps.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "kiln/emit/locate.hpp"
#include "support/random_call.hpp"

namespace kiln::test {

class strided_array {
public:
    /// Unless it is dense, its axes may be in any order, padded, spread out and reversed.
    strided_array(const ir::type& t, bool is_dense, random_source& random)
        : type_(t), bytes_(detail::bytes_of(t.element)) {
        int order[max_rank] = {0, 1, 2, 3, 4, 5, 6, 7};
        if (!is_dense && t.rank > 1 && random.one_in(2))
            std::swap(order[random.below(t.rank)], order[random.below(t.rank)]);
        index step = bytes_;
        index first = 0;
        for (int i = t.rank - 1; i >= 0; --i) {
            const index n = t.extents[order[i]];
            if (!is_dense && random.one_in(5)) step *= random.between(2, 3);
            const bool is_reversed = !is_dense && n > 0 && random.one_in(6);
            memory.strides[order[i]] = is_reversed ? -step : step;
            first += is_reversed ? step * (n - 1) : 0;
            step *= n + (!is_dense && random.one_in(4) ? 1 : 0);
        }
        storage_.assign(step, gap);
        memory.data = storage_.data() + (step == 0 ? 0 : first);
    }

    void write(const ir::array& values) const {
        for (index i = 0; i < values.size(); ++i) {
            const std::uint64_t bits = detail::bytes_in_memory(type_.element, word_at(values, i));
            std::memcpy(address(i), &bits, bytes_);
        }
    }

    ir::array read() const {
        ir::array values(type_);
        for (index i = 0; i < values.size(); ++i) word_at(values, i) = word_in(address(i), type_.element);
        return values;
    }

    bool has_intact_gaps() const {
        std::vector<std::byte> rest = storage_;
        for (index i = 0, count = type_.size_in_bytes() / bytes_; i < count; ++i)
            std::fill_n(rest.begin() + (address(i) - storage_.data()), bytes_, gap);
        return std::all_of(rest.begin(), rest.end(), [](std::byte b) { return b == gap; });
    }

    static detail::word word_in(const void* at, element e) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, at, detail::bytes_of(e));
        if (detail::is_half(e)) bits = detail::format_of(e).widen(static_cast<std::uint32_t>(bits));
        if (detail::computed_as(e) == element::f32)
            return detail::encode(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
        return e == element::f64 ? static_cast<detail::word>(bits) : detail::wrap_to(e, bits);
    }

    const ir::type& type() const { return type_; }

    detail::memory memory{};

private:
    static constexpr std::byte gap{0x5A};

    std::byte* address(index flat) const {
        std::byte* at = memory.data;
        for (int axis = type_.rank - 1; axis >= 0; flat /= type_.extents[axis--])
            at += flat % type_.extents[axis] * memory.strides[axis];
        return at;
    }

    ir::type type_;
    int bytes_;
    std::vector<std::byte> storage_;
};

}  // namespace kiln::test
