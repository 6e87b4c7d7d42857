#include "fuzz/call_memory.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <sstream>

#include "kiln/schedule/program.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace fuzz {
namespace {

using detail::word;
using kiln::test::random_source;

const support::guarded_memory& arena_at(int i) {
    static std::deque<support::guarded_memory> arenas;
    while (std::ssize(arenas) <= i) arenas.emplace_back(std::size_t{1} << 29);
    return arenas[i];
}

/// Infinities and the largest finite numbers, with enough small ones that each often has those beside it.
word draw_near_limits(element e, random_source& random) {
    if (random.one_in(2))
        return detail::convert(ir::opcode::saturate, random.between(-3, 3), element::i64, e);
    if (!detail::is_float(e))
        return random.one_in(2) ? detail::lowest_of(e) + random.below(2)
                                : static_cast<word>(detail::highest_of(e) - random.below(2));
    const double most = e == element::f16    ? 65504
                        : e == element::bf16 ? 0x1.FEp127
                        : e == element::f32  ? std::numeric_limits<float>::max()
                                             : std::numeric_limits<double>::max();
    const double magnitude =
        random.among({most, most, 0.75 * most, 1 / most, std::numeric_limits<double>::infinity()});
    return detail::round_to(e, detail::word_of(random.one_in(2) ? magnitude : -magnitude));
}

word draw_element(element e, data_kind kind, random_source& random) {
    const auto rounded = [&](double x) { return detail::round_to(e, detail::word_of(x)); };
    if (e == element::boolean) return random.below(2);
    if (kind == data_kind::limits) return draw_near_limits(e, random);
    if (!detail::is_float(e)) {
        if (kind == data_kind::whole) return random.between(detail::is_signed_integer(e) ? -9 : 0, 9);
        if (kind == data_kind::fractions)
            return detail::wrap_to(e, random.between(detail::is_signed_integer(e) ? -300 : 0, 300));
        const std::uint64_t near_power = (std::uint64_t{1} << random.below(64)) + random.between(-2, 1);
        return detail::wrap_to(e,
                               near_power * random.among<std::uint64_t>({1, UINT64_MAX, 0x9E3779B97F4A7C15}));
    }
    if (kind == data_kind::whole) return rounded(random.between(-9, 9));
    const double fraction = random.between(-100000000, 100000000) / 25000001.0;
    if (kind == data_kind::fractions || !random.one_in(12)) return rounded(fraction);
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return rounded(random.among({0.0, -0.0, infinity, -infinity, std::nan(""), 0.5, 2.5, 0x1p31, -0x1p63,
                                 1e-40, std::ldexp(fraction, random.between(-140, 126))}));
}

void draw_strides(placed_array& x, stride_pattern pattern, bool is_input, random_source& random) {
    using enum stride_pattern;
    const int rank = x.type.rank;
    int order[kiln::max_rank] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (rank > 1 && (pattern == permuted || (pattern == mixed && random.one_in(2)))) {
        const int axis = random.below(rank - 1);
        std::swap(order[axis], order[random.between(axis + 1, rank - 1)]);
    }
    const int chosen = random.below(std::max(rank, 1));
    index step = pattern == spread || (pattern == mixed && random.one_in(3)) ? random.between(2, 4) : 1;
    for (int i = rank - 1; i >= 0; --i) {
        const auto has = [&](stride_pattern wanted) {
            return pattern == mixed ? random.one_in(4) : pattern == wanted && i == chosen;
        };
        const bool repeats = has(broadcast) && is_input;
        x.strides[order[i]] = repeats ? 0 : has(reversed) ? -step : step;
        if (!repeats) step *= x.type.extents[order[i]];
        if (has(padded) || (pattern == padded && i == 1)) step += random.between(1, 3);
    }
}

bool can_share_elements(const placed_array& host, const ir::type& t) {
    return host.type.same_shape(t) && detail::bytes_of(host.type.element) == detail::bytes_of(t.element) &&
           std::count(host.strides, host.strides + t.rank, 0) == 0;
}

}  // namespace

void store(void* at, element e, word w) {
    const std::uint64_t bits = detail::bytes_in_memory(e, w);
    std::memcpy(at, &bits, detail::bytes_of(e));
}

std::string show(const ir::array& values, index i) {
    const element e = values.type().element;
    if (e == element::u64) return std::to_string(values.get<std::uint64_t>(i));
    if (!detail::is_float(e)) return std::to_string(word_at(values, i));
    std::ostringstream out;
    out.precision(e == element::f64 ? 17 : 9);
    out << values.get<double>(i);
    return out.str();
}

std::vector<std::byte*> placed_array::addresses() const {
    std::vector<std::byte*> all{data};
    for (int axis = 0; axis < type.rank; ++axis) {
        std::vector<std::byte*> inner;
        inner.reserve(all.size() * type.extents[axis]);
        for (std::byte* const first : all)
            for (index i = 0; i < type.extents[axis]; ++i)
                inner.push_back(first + i * strides[axis] * detail::bytes_of(type.element));
        all.swap(inner);
    }
    return all;
}

ir::array placed_array::read() const {
    ir::array values(type);
    index i = 0;
    for (const std::byte* const at : addresses()) word_at(values, i++) = load(at, type.element);
    return values;
}

std::byte* call_memory::workspace_end() { return arena_at(most_arguments + most_results).end(); }

/// `shift` elements away from one end of the array's arena.
void call_memory::place(placed_array& x, index shift) {
    constexpr index margin = 256;
    const index bytes = detail::bytes_of(x.type.element);
    index below = 0, span = bytes;
    for (int axis = 0; axis < x.type.rank; ++axis) {
        const index reach = std::max<index>(x.type.extents[axis] - 1, 0) * x.strides[axis] * bytes;
        below -= std::min<index>(reach, 0), span += std::abs(reach);
    }
    const support::guarded_memory& arena = arena_at(x.arena);
    const index taken = span + shift * bytes;
    x.data = below + (is_at_end_ ? arena.end() - taken : arena.begin() + shift * bytes);
    zone& z = zones_[x.arena];
    const index size = std::max(z.stop - z.first, taken + margin);
    z.first = is_at_end_ ? arena.end() - size : arena.begin();
    z.stop = z.first + size;
}

call_memory::call_memory(const program& p, const call& c, const std::vector<ir::type>& results)
    : is_at_end_(c.seed % 4 != 0) {
    random_source random(c.seed + 77);
    std::vector<index> shifts;
    for (int k = 0; k < std::ssize(p.arguments); ++k) {
        placed_array& x = inputs.emplace_back(placed_array{.type = p.type_of(p.arguments[k]), .arena = k});
        draw_strides(x, p.arguments[k].kind == argument_kind::strided ? c.inputs[k] : stride_pattern::dense,
                     true, random);
        place(x, shifts.emplace_back(random.one_in(2) ? 0 : random.between(1, 20)));
    }
    const bool is_returned = p.style == call_style::returned;
    for (int i = 0; i < std::ssize(results); ++i) {
        placed_array x{.type = results[i], .arena = most_arguments + i};
        draw_strides(x, is_returned ? stride_pattern::dense : c.outputs[i], false, random);
        index shift = random.one_in(2) ? 0 : random.between(1, 20);
        const overlap wanted = is_returned ? overlap::none : c.overlaps[i];
        const int start = random.below(std::ssize(inputs));
        for (int n = 0; n < std::ssize(inputs) && wanted > overlap::none && wanted < overlap::interleaved;
             ++n) {
            const int k = (start + n) % static_cast<int>(inputs.size());
            if (!p.arguments[k].is_tensor() || std::ranges::count(outputs, k, &placed_array::arena) > 0 ||
                (wanted != overlap::crossed && !can_share_elements(inputs[k], x.type)))
                continue;
            x.arena = x.host = k, x.overlap = wanted;
            if (wanted != overlap::crossed) std::ranges::copy(inputs[k].strides, x.strides);
            if (wanted == overlap::exact) shift = shifts[k];
            if (wanted == overlap::shifted && shift == shifts[k]) ++shift;
            break;
        }
        if (wanted == overlap::interleaved && i == 1 && outputs[0].overlap == overlap::none &&
            can_share_elements(outputs[0], x.type)) {
            for (index& stride : outputs[0].strides) stride *= 2;
            place(outputs[0], shift + 1);
            x = outputs[0], x.type = results[i], x.overlap = wanted;
        }
        place(x, shift);
        outputs.push_back(x);
    }

    for (const zone& z : zones_) std::fill(z.first, z.stop, std::byte{0x5A});
    for (int k = 0; k < std::ssize(inputs); ++k) {
        const argument& x = p.arguments[k];
        random_source data(c.seed * most_arguments + k);
        const bool is_fixed = !x.is_tensor() && !detail::is_float(x.type);
        for (std::byte* const at : inputs[k].addresses())
            store(at, x.type, is_fixed ? x.number : draw_element(x.type, c.data, data));
    }
    for (zone& z : zones_) z.before.assign(z.first, z.stop);
}

bool call_memory::are_inputs_intact() const {
    for (const placed_array& x : inputs) {
        const zone& z = zones_[x.arena];
        for (const std::byte* const at : x.addresses())
            if (std::memcmp(at, &z.before[at - z.first], detail::bytes_of(x.type.element)) != 0) return false;
    }
    return true;
}

bool call_memory::is_otherwise_intact() const {
    for (int arena = 0; arena < std::ssize(zones_); ++arena) {
        const zone& z = zones_[arena];
        std::vector<std::byte> expected = z.before;
        for (const placed_array& x : outputs)
            if (x.arena == arena)
                for (const std::byte* const at : x.addresses())
                    std::copy_n(at, detail::bytes_of(x.type.element), expected.begin() + (at - z.first));
        if (!std::equal(expected.begin(), expected.end(), z.first)) return false;
    }
    return true;
}

}  // namespace fuzz
