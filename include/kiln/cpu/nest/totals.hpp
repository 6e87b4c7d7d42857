// The values that a loop carries, as one bundle of vectors.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/cpu/nest/lane_format.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <int C, class V>
struct held_total {
    V value;
};

template <class... Held>
struct bundle : Held... {};

template <int C, class V>
KILN_INLINE V& total_at(held_total<C, V>& held) {
    return held.value;
}

template <int C, class V>
KILN_INLINE const V& total_at(const held_total<C, V>& held) {
    return held.value;
}

template <class Lowered, int Loop, class = std::make_integer_sequence<int, Lowered::lists.loops[Loop].totals>>
class loop_totals;

template <class Lowered, int Loop, int... C>
class loop_totals<Lowered, Loop, std::integer_sequence<int, C...>> {
    using isa = typename Lowered::isa;
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    template <int I>
    static constexpr loop_total total = Lowered::lists.totals[l.first_total + I];

    template <int I>
    static constexpr element folded_type = total<I>.origin == none ? total<I>.value.type : total<I>.step_type;

    /// An extreme of up to 16 bits and its position are folded as one word, which orders them both.
    static constexpr bool packs_ranks = [] {
        if constexpr (sizeof...(C) == 2)
            return l.form == loop_form::along && total<1>.origin != none &&
                   bytes_of(total<1>.step_type) == 2 && !is_float(total<0>.step_type) &&
                   total<0>.step_type != element::boolean;
        return false;
    }();

    template <class... V>
    static KILN_INLINE bundle<held_total<C, V>...> of(const V&... each) {
        return {held_total<C, V>{each}...};
    }

public:
    /// As many as one register holds of the widest that is folded.
    static constexpr int register_lanes = [] {
        index widest = packs_ranks ? 4 : 1;
        ((widest = greater_of(widest, bytes_of(folded_type<C>))), ...);
        return static_cast<int>(isa::bytes / widest);
    }();

    /// As a step holds them.
    template <int Lanes>
    static KILN_INLINE auto first() {
        return of(lane_format<isa, Lanes, 1>::template repeat<total<C>.step_type>(total<C>.value.first)...);
    }

    /// As they are folded.
    template <class Bundle>
    static KILN_INLINE auto widened(const Bundle& t) {
        if constexpr (packs_ranks)
            return packed(total_at<0>(t), total_at<1>(t));
        else
            return of(simd::cast<type_of<folded_type<C>>>(total_at<C>(t))...);
    }

    /// As they are stored. `origin(k)` is the first position of operand `k`.
    template <class Bundle, class Origin>
    static KILN_INLINE auto finished(const Bundle& t, [[maybe_unused]] Origin origin) {
        if constexpr (packs_ranks) {
            const auto word = total_at<0>(t);
            using V = std::remove_const_t<decltype(word)>;
            const auto position =
                simd::bit_and(simd::bit_xor(word, simd::splat<V>(position_flip)), simd::splat<V>(0xFFFF));
            return of(simd::cast<type_of<folded_type<0>>>(simd::shift_right(word, simd::splat<V>(16))),
                      finished_one<1>(position, origin));
        } else {
            return of(finished_one<C>(total_at<C>(t), origin)...);
        }
    }

    template <class Bundle>
    static KILN_INLINE Bundle merged(const Bundle& a, const Bundle& b) {
        return of(merged_one<C>(a, b)...);
    }

    /// `count` lanes of `first`, and the rest of `rest`.
    template <class Bundle>
    static KILN_INLINE Bundle with_first_lanes(const Bundle& first, const Bundle& rest, index count) {
        const auto choose = [&]<class V>(const V& a, const V& b) KILN_INLINE_LAMBDA {
            return simd::where(
                simd::first_lanes<simd::mask<sizeof(typename V::value_type), V::lanes, isa>>(count), a, b);
        };
        return of(choose(total_at<C>(first), total_at<C>(rest))...);
    }

    /// Merges the low half with the high half, until `Lanes` are left.
    template <int Lanes, class Bundle>
    static KILN_INLINE auto halved(const Bundle& t) {
        if constexpr (lanes_of<Bundle> <= Lanes)
            return t;
        else
            return halved<Lanes>(merged(of(lanewise::low_half(total_at<C>(t))...),
                                        of(lanewise::high_half(total_at<C>(t))...)));
    }

    /// A step's totals, halved and widened. A block's sums fit their narrow type, even several together.
    template <int Lanes, class Bundle>
    static KILN_INLINE auto folded(const Bundle& t) {
        if constexpr (packs_ranks)
            return halved<Lanes>(widened(t));
        else
            return widened(halved<Lanes>(t));
    }

    /// Halves each run of `Run` lanes in the same way, and packs the runs of `a` and then those of `b`.
    template <int Run, class Bundle>
    static KILN_INLINE Bundle paired(const Bundle& a, const Bundle& b) {
        return merged(of(halves_of<Run, 0>(total_at<C>(a), total_at<C>(b))...),
                      of(halves_of<Run, Run / 2>(total_at<C>(a), total_at<C>(b))...));
    }

    /// Lane `i` becomes lane `order[i]`.
    template <class Order, class Bundle>
    static KILN_INLINE Bundle picked(const Order& order, const Bundle& t) {
        return of(order.pick(total_at<C>(t))...);
    }

    /// From dense arrays. `at(c)` gives each one's address.
    template <int Lanes, class At>
    static KILN_INLINE auto read(At at, index count) {
        return of(read_one<simd::vec<type_of<total<C>.value.type>, Lanes, isa>>(at(C), count)...);
    }

    /// `step(c)` is each one's stride. A total with no address is dropped. `Count` is the usual `count`.
    template <int Count, class Bundle, class At, class Step>
    static KILN_INLINE void write(const Bundle& t, At at, Step step, index count) {
        (write_one<Count>(at(C), step(C), total_at<C>(t), count), ...);
    }

    /// The two cases of that, for a loop that tells them apart once for several bundles.
    template <class Bundle, class At, class Step>
    static KILN_INLINE void write_spaced(const Bundle& t, const At& at, const Step& step, index count) {
        ((at(C) != nullptr ? lanewise::write_spaced(at(C), step(C), total_at<C>(t), count) : void()), ...);
    }
    template <class Bundle, class At>
    static KILN_INLINE void write_adjacent(const Bundle& t, const At& at, index count) {
        ((at(C) != nullptr ? simd::store_first(reinterpret_cast<type_of<total<C>.value.type>*>(at(C)),
                                               total_at<C>(t), count)
                           : void()),
         ...);
    }

    /// A `loop_code::merge`.
    static KILN_INLINE void run(std::byte* to, const std::byte* from, index count, index width) {
        constexpr int lanes = isa::bytes / l.total_bytes;
        constexpr index bytes[] = {bytes_of(total<C>.value.type)...};
        // The arrays are padded to whole lines.
        for (index i = 0; i < count; i += lanes) {
            const auto in = [&](auto* base) KILN_INLINE_LAMBDA {
                return [&, base](int c) KILN_INLINE_LAMBDA { return base + c * width + i * bytes[c]; };
            };
            const auto t = from == nullptr ? finished(widened(first<lanes>()),
                                                      [](int) KILN_INLINE_LAMBDA { return index{0}; })
                                           : merged(read<lanes>(in(to), lanes), read<lanes>(in(from), lanes));
            (lanewise::write(in(to)(C), total_at<C>(t)), ...);
        }
    }

private:
    /// Of equal extremes, the earliest has to win.
    static constexpr int position_flip =
        packs_ranks && total<0>.value.merge == ir::opcode::maximum ? 0xFFFF : 0;

    /// The second of the bundle is never used.
    template <class V, class Positions>
    static KILN_INLINE auto packed(const V& extremes, const Positions& positions) {
        using word =
            std::conditional_t<std::is_signed_v<typename V::value_type>, std::int32_t, std::uint32_t>;
        const auto high = simd::cast<word>(extremes),
                   low = simd::cast<word>(simd::cast<std::uint16_t>(positions));
        using words = std::remove_const_t<decltype(high)>;
        const words both = simd::bit_or(simd::shift_left(high, simd::splat<words>(16)),
                                        simd::bit_xor(low, simd::splat<words>(position_flip)));
        return of(both, both);
    }

    template <class Bundle>
    static constexpr int lanes_of =
        std::remove_cvref_t<decltype(total_at<0>(std::declval<Bundle&>()))>::lanes;

    template <int I, class V, class Origin>
    static KILN_INLINE auto finished_one(const V& v, [[maybe_unused]] Origin origin) {
        if constexpr (total<I>.origin == none)
            return v;
        else
            return simd::add(simd::cast<index>(v),
                             simd::splat<lanewise::rebind<index, V>>(origin(total<I>.origin)));
    }

    template <int I, class Bundle>
    static KILN_INLINE auto merged_one(const Bundle& a, const Bundle& b) {
        constexpr const carried_value& own = total<I>.value;
        using V = std::remove_cvref_t<decltype(total_at<I>(a))>;
        if constexpr (packs_ranks && lanewise::lane_bytes<V> == 4) {
            return lane_format<isa, V::lanes, 1>::template apply<total<0>.value.merge>(total_at<I>(a),
                                                                                       total_at<I>(b));
        } else if constexpr (own.ranked_by == none) {
            return lane_format<isa, V::lanes, 1>::template apply<own.merge>(total_at<I>(a), total_at<I>(b));
        } else {
            constexpr ir::opcode order = total<own.ranked_by>.value.merge;
            const auto &x = total_at<own.ranked_by>(a), &y = total_at<own.ranked_by>(b);
            const auto wins = [](const auto& p, const auto& q) KILN_INLINE_LAMBDA {
                return simd::mask_cast<sizeof(typename V::value_type)>(beats<order>(p, q));
            };
            const V lesser = simd::minimum(total_at<I>(a), total_at<I>(b));
            return simd::where(wins(y, x), total_at<I>(b), simd::where(wins(x, y), total_at<I>(a), lesser));
        }
    }

    /// A NaN beats every number, and nothing beats a NaN.
    template <ir::opcode Order, class V>
    static KILN_INLINE auto beats(const V& a, const V& b) {
        const auto loses = Order == ir::opcode::maximum ? simd::less_equal(a, b) : simd::less_equal(b, a);
        if constexpr (simd::float_vector<V>)
            return simd::bit_not(simd::bit_or(loses, simd::isnan(b)));
        else
            return simd::bit_not(loses);
    }

    template <int Lanes, int Room, int Run, int First>
    static constexpr int lane_of_halves(int i) {
        const int own = i % (Lanes / 2);
        return i % Lanes / (Lanes / 2) * Room + own / (Run / 2) * Run + own % (Run / 2) + First;
    }

    template <int Run, int First, class V>
    static KILN_INLINE V halves_of(const V& a, const V& b) {
        return lanewise::shuffle<V, lane_of_halves<V::lanes, lanewise::register_lanes<V>, Run, First>>(a, b);
    }

    template <class V>
    static KILN_INLINE V read_one(const std::byte* at, index count) {
        const auto* const p = reinterpret_cast<const typename V::value_type*>(at);
        return count == V::lanes ? simd::load<V>(p) : simd::load_first<V>(p, count);
    }

    template <int Count, class V>
    static KILN_INLINE void write_one(std::byte* at, index step, const V& v, index count) {
        using T = typename V::value_type;
        if (at == nullptr) return;
        if (count == 1)
            lanewise::write_first<1>(at, v);
        else if (step != sizeof(T))
            lanewise::write_spaced(at, step, v, count);
        else if (count == Count)
            lanewise::write_first<Count>(at, v);
        else
            simd::store_first(reinterpret_cast<T*>(at), v, count);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
