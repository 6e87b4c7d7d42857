// Joins a stage's loads and stores of single channels into those of whole pixels, which its loop takes apart
// and puts together in registers.
#pragma once

#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// Whether two operands differ at most in which given channel they take.
constexpr bool share_pixel(const stage_operand& a, const stage_operand& b, axis_set channel_axes) {
    if (a.buffer != b.buffer || a.row_span != b.row_span || a.column_span != b.column_span ||
        a.fill != b.fill)
        return false;
    for (int axis = 0; axis < max_rank; ++axis)
        if (has_axis(channel_axes, axis) ? !a.at[axis].is_fixed() || !b.at[axis].is_fixed()
                                         : a.at[axis] != b.at[axis])
            return false;
    return true;
}

/// Up to two last axes of small constant extents, at which the load stands still.
constexpr pixel_layout fixed_pixel(const ir::type& t, const stage_operand& o) {
    pixel_layout pixel;
    for (int axis = t.rank - 1; axis > 0 && pixel.outer == none; --axis) {
        const index n = t.extents[axis];
        if (n == 1) continue;
        if (n < 1 || n > most_parted_elements || pixel.channels * n > most_parted_elements ||
            !o.at[axis].is_fixed())
            break;
        (pixel.inner == none ? pixel.inner : pixel.outer) = axis;
        pixel.channels *= static_cast<int>(n);
    }
    return pixel;
}

/// Where the last extent is known only at run time: the first few channels, if the stage reads just those.
constexpr pixel_layout first_channels(const program& p, const stage& s, const stage_operand& o, int last) {
    unsigned read = 0;
    for (int i = 0; i < s.loads; ++i)
        if (const index channel = p.operand(s, i).at[last].offset;
            share_pixel(o, p.operand(s, i), only_axis(last)))
            read |=
                1U << (channel >= 0 && channel < most_parted_elements ? channel : most_parted_elements + 1);
    return read > 1 && (read & (read + 1)) == 0 ? pixel_layout{count_axes(read), last} : pixel_layout();
}

/// A small matrix is better read element by element.
constexpr bool has_enough_pixels(const ir::type& t, const pixel_layout& pixel, index pixels) {
    if (pixel != pixel_of(t) && pixel.channels > most_channels) return are_many_rows(pixels);
    return !ir::is_constant(pixels) || pixels > most_channels || !ir::is_constant(t.extents[t.rank - 1]);
}

/// Whether many columns step through pixels that lie apart, and take all of each. It is then copied at once.
constexpr bool is_transposed_whole(const program& p, const stage& s, const stage_operand& o,
                                   const pixel_layout& pixel, int column) {
    if (s.kind != stage_kind::map || !has_axis(axes_covered(o), column) ||
        !are_many_rows(s.loop.extents[column]))
        return false;
    int read = 0;
    for (int i = 0; i < s.loads; ++i) read += share_pixel(o, p.operand(s, i), pixel.axes()) ? 1 : 0;
    return read == pixel.channels;
}

/// The pixel that holds load `k`'s channel.
constexpr pixel_layout pixel_around(const program& p, const stage& s, int k) {
    const stage_operand& o = p.operand(s, k);
    const buffer& b = p.buffers[o.buffer];
    const int last = b.type.rank - 1;
    const bool is_row_major =
        b.axis == none || b.is_reshaped_tile() || (b.kind == buffer_kind::tile && b.axis == 0);
    if (last < 1 || !o.at[last].is_fixed() || o.is_uniform || !is_row_major) return {};
    const pixel_layout pixel =
        ir::is_constant(b.type.extents[last]) ? fixed_pixel(b.type, o) : first_channels(p, s, o, last);
    if (pixel.inner == none) return {};
    for (const int axis : {pixel.inner, pixel.outer})
        if (axis != none && ir::is_constant(b.type.extents[axis]) &&
            (o.at[axis].offset < 0 || o.at[axis].offset >= b.type.extents[axis]))
            return {};
    // It pays where the pixels that the columns step through are neighbours.
    int before = (pixel.outer == none ? pixel.inner : pixel.outer) - 1;
    while (before > 0 && b.type.extents[before] == 1) --before;
    const int column = s.channel_axis == none ? s.column_axis : s.channel_axis;
    if (before < 0 || column == none) return {};
    if (o.at[before].axis != column)
        return is_transposed_whole(p, s, o, pixel, column) ? pixel : pixel_layout();
    return has_enough_pixels(b.type, pixel, b.type.extents[before]) ? pixel : pixel_layout();
}

/// The program's last operands are the stage's loads, and `code` has no stores yet.
constexpr void pack_pixels(program& p, stage& s, list<instruction>& code) {
    if (s.is_stencil && s.channel_axis != none) return;
    list<stage_operand> packed;
    list<int> operand_of(s.loads);
    list<index> channel_of(s.loads);
    bool has_pixels = false;
    for (int k = 0; k < s.loads; ++k) {
        stage_operand o = p.operand(s, k);
        o.pixel = pixel_around(p, s, k);
        operand_of[k] = packed.size();
        if (o.pixel.inner != none) {
            has_pixels = true;
            channel_of[k] = o.at[o.pixel.inner].offset, o.at[o.pixel.inner] = {};
            if (o.pixel.outer != none)
                channel_of[k] += o.at[o.pixel.outer].offset * p.buffers[o.buffer].type.extents[o.pixel.inner],
                    o.at[o.pixel.outer] = {};
            for (int i = 0; i < packed.size(); ++i)
                if (packed[i].pixel == o.pixel && share_pixel(packed[i], o, 0)) operand_of[k] = i;
        }
        if (operand_of[k] == packed.size()) packed.push_back(o);
    }
    if (!has_pixels) return;
    s.has_pixels = true;
    for (instruction& i : code) {
        if (i.kind == instruction_kind::load) i.channel = static_cast<int>(channel_of[i.operand]);
        if (i.operand != none) i.operand = operand_of[i.operand];
    }
    s.loads = packed.size();
    p.operands.resize(s.first_operand);
    for (const stage_operand& o : packed) p.operands.push_back(o);
}

/// The same for a map whose stores are the elements of short rows, in order. They are the program's last
/// operands, and the last of `code`.
constexpr void pack_stores(program& p, stage& s, list<instruction>& code) {
    stage_operand first = p.operand(s, s.loads);
    const buffer& b = p.buffers[first.buffer];
    if (s.kind != stage_kind::map || s.channel_axis != none || s.stores == 1 || b.is_tile() ||
        b.type.rank < 2 || first.pixel.channels > 1)
        return;
    const int last = b.type.rank - 1;
    const index rows = b.type.extents[last - 1];
    if (b.type.extents[last] != s.stores || s.stores > most_parted_elements || s.column_axis == none ||
        first.at[last - 1].axis != s.column_axis || !are_many_rows(rows))
        return;
    for (int k = 0; k < s.stores; ++k)
        if (const stage_operand& o = p.operand(s, s.loads + k);
            !share_pixel(first, o, only_axis(last)) || o.at[last].offset != k)
            return;
    for (int k = 0; k < s.stores; ++k) {
        instruction& store = code[code.size() - s.stores + k];
        store.operand = s.loads, store.channel = k;
    }
    first.pixel = {s.stores, last};
    p.operands.resize(s.first_operand + s.loads), p.operands.push_back(first);
    s.stores = 1, s.has_pixels = true;
}

}  // namespace kiln::KILN_DETAIL
