#include "fold.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "formulas.hpp"
#include "rearrange.hpp"

namespace importer {
namespace {

/// Between operators, a kernel holds more digits of these than the type has.
bool is_16_bit_float(element type) { return is_float(type) && bytes_of(type) == 2; }

/// Whether the numbers are known, and the formulas can take them. Their integers are signed.
bool is_readable(const term& x) {
    if (!x.known || x.known->size() > small_constant) return false;
    for (index i = 0; x.type == element::u64 && i < x.known->size(); ++i)
        if (x.known->integer(i) < 0) return false;
    return true;
}

bool is_writable(const term& result) {
    return result.size() <= small_constant && !is_16_bit_float(result.type);
}

/// `T` is `double` or `index`. A number that meets floats is rounded to one.
template <class T>
T number_at(const array& numbers, index i, element meets) {
    if constexpr (std::is_same_v<T, double>) {
        return meets == element::f64 ? numbers.real(i) : static_cast<float>(numbers.real(i));
    } else {
        return numbers.integer(i);
    }
}

// Each appends a number as kiln::cast would convert it, or else gives false.
bool append_number(array& numbers, std::optional<index> n) {
    if (!n) return false;
    if (numbers.type == element::f32) {
        numbers.push_real(static_cast<float>(*n));
    } else if (numbers.type == element::f64) {
        numbers.push_real(static_cast<double>(*n));
    } else {
        numbers.push_bits(*n);
    }
    return true;
}

bool append_number(array& numbers, std::optional<double> x) {
    if (!x) return false;
    if (is_float(numbers.type)) {
        numbers.push_real(*x);
        return true;
    }
    if (!(std::abs(*x) < 0x1p63)) return false;
    numbers.push_bits(static_cast<index>(*x));
    // kiln clamps a number that the type cannot hold.
    return numbers.real(numbers.size() - 1) == std::trunc(*x);
}

/// Each operand is one number or has the shape of `result`. They are computed as `common`.
template <class T>
term elementwise(std::string_view function, const std::vector<term>& operands, element common,
                 const term& result) {
    array numbers{result.type, result.shape, {}};
    for (index i = 0; i < result.size(); ++i) {
        std::array<T, 3> at = {};
        for (std::size_t k = 0; k < operands.size(); ++k) {
            const array& known = *operands[k].known;
            at.at(k) = number_at<T>(known, known.size() == 1 ? 0 : i, common);
        }
        if (!append_number(numbers, evaluate(function, at))) return result;
    }
    return result.home->constant(std::move(numbers), operands[0].origin);
}

/// Combines the `length` numbers of each row of `rows`, and keeps each running total or only the last.
template <class T>
std::optional<array> accumulate_rows(std::string_view step, const array& rows, index length, bool keeps_all) {
    array totals{rows.type, {}, {}};
    std::optional<T> total;
    for (index i = 0; i < rows.size(); ++i) {
        const T x = number_at<T>(rows, i, rows.type);
        total = i % length == 0 ? x : evaluate(step, std::array<T, 3>{total.value_or(0), x});
        if (!total) return std::nullopt;
        if (keeps_all || (i + 1) % length == 0) append_number(totals, total);
    }
    return totals;
}

std::optional<array> accumulate(std::string_view step, const term& rows, index length, bool keeps_all) {
    return is_float(rows.type) ? accumulate_rows<double>(step, *rows.known, length, keeps_all)
                               : accumulate_rows<index>(step, *rows.known, length, keeps_all);
}

}  // namespace

term fold(std::string_view function, const std::vector<term>& operands, const term& result) {
    if (!is_writable(result) || !std::all_of(operands.begin(), operands.end(), is_readable)) return result;
    element common = result.type;
    std::vector<term> spread = operands;
    for (term& x : spread) {
        // Literals take the type of the tensors, and a condition has no say in it.
        if (x.home != nullptr && function != "where") common = x.type;
        if (x.size() != 1) x = broadcast_to(x, result.shape);
    }
    return is_float(common) ? elementwise<double>(function, spread, common, result)
                            : elementwise<index>(function, spread, common, result);
}

term fold_reduction(std::string_view function, const term& x, const dims& axes, const term& result) {
    static const std::map<std::string_view, std::string_view> steps = {
        {"sum", "+"}, {"mean", "+"}, {"prod", "*"}, {"amax", "maximum"}, {"amin", "minimum"}};
    if (!steps.contains(function) || !is_writable(result) || !is_readable(x) || x.size() == 0) return result;
    dims kept = sequence(0, x.rank());
    std::erase_if(kept, [&](index axis) { return std::count(axes.begin(), axes.end(), axis) > 0; });
    const index length = x.size() / result.size();
    // A mean is in range where a sum of floats may not be.
    const term rows = cast(transpose(x, kept + axes), function == "mean" ? element::f64 : x.type);
    if (!rows.known) return result;
    const std::optional<array> totals = accumulate(steps.at(function), rows, length, false);
    if (!totals) return result;
    const term total = x.home->constant({totals->type, result.shape, totals->bytes}, x.origin);
    return function == "mean" ? cast(total / length, x.type) : total;
}

term fold_cumsum(const term& x, index axis, const term& result) {
    if (!is_writable(result) || !is_readable(x)) return result;
    dims swapped = sequence(0, x.rank());
    std::swap(swapped[axis], swapped.back());
    const term rows = transpose(x, swapped);
    const std::optional<array> totals = accumulate("+", rows, x.shape[axis], true);
    if (!totals) return result;
    return transpose(x.home->constant({x.type, rows.shape, totals->bytes}, x.origin), swapped);
}

}  // namespace importer
