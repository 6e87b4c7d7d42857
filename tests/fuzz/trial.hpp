// A random program and one call of it, as plain data that can be traced, printed and shrunk.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/raw_call.hpp"
#include "kiln/ir/type.hpp"

namespace fuzz {

namespace detail = kiln::detail;
namespace ir = kiln::ir;
using kiln::element;

inline constexpr int most_arguments = 8, most_results = 3;

/// Arguments share dimensions, so that they still fit each other when one changes.
struct extent {
    int dimension = 0;
    bool is_constant = false;
};

enum class argument_kind { strided, dense, number, named, size };

struct argument {
    argument_kind kind = argument_kind::strided;
    element type = element::f32;
    std::vector<extent> extents = {};
    int number = 1;  // the value of an integer that is not a tensor

    bool is_tensor() const { return kind <= argument_kind::dense; }
};

enum class term_kind { integer, real, argument, step, extent };

/// A literal, an argument, a step's value, or `a.extent(id) + number`.
struct term {
    term_kind kind = term_kind::integer;
    int id = 0;
    double number = 0;

    bool operator==(const term&) const = default;
};

/// The names that stand for terms in a form. generate.cpp says what each may be. `g` is a function: it has
/// two terms, and repeats on its parameter the steps that led from the first to the second.
enum class slot { a, b, c, g, axis, axes, order, offsets, taps, k, l, d, n, m, i, j, length, shape, edge, T };
inline constexpr int slot_count = static_cast<int>(slot::T) + 1;

/// One statement of a body: a row of `all_forms()`, with its slots filled.
struct step {
    int form = 0;
    std::array<std::vector<term>, slot_count> slots = {};

    std::vector<term>& operator[](slot s) { return slots[static_cast<int>(s)]; }
    const std::vector<term>& operator[](slot s) const { return slots[static_cast<int>(s)]; }
};

/// All but `dimensions` and the arguments' numbers is fixed when the kernel is compiled.
struct program {
    std::vector<index> dimensions;
    std::vector<argument> arguments;
    std::vector<step> steps;
    std::vector<term> results;
    call_style style = call_style::into;

    /// Whether some argument's type has the dimension as a constant.
    bool is_pinned(int dimension) const {
        for (const argument& x : arguments)
            for (const extent& e : x.extents)
                if (e.dimension == dimension && e.is_constant) return true;
        return false;
    }

    /// The steps that a slot `g` repeats, in order.
    std::vector<int> steps_of(const std::vector<term>& g) const;

    ir::type type_of(const argument& x) const {
        ir::type t(x.type);
        for (const extent& e : x.extents) t.extents[t.rank++] = dimensions[e.dimension];
        return t;
    }
};

// In each of these the first is the simplest, and the last counts the others.
enum class data_kind { whole, fractions, extremes, limits, count };
enum class stride_pattern { dense, padded, permuted, spread, reversed, broadcast, mixed, count };
/// An output is an input's very memory, or that moved a little, or lies over an input with strides of its
/// own, or between the elements of another output.
enum class overlap { none, exact, shifted, crossed, interleaved, count };

inline constexpr int pool_sizes[] = {0, 1, 2, 3, 7};

struct call {
    std::uint64_t seed = 0;
    data_kind data = data_kind::whole;
    std::array<stride_pattern, most_arguments> inputs = {};
    std::array<stride_pattern, most_results> outputs = {};
    std::array<overlap, most_results> overlaps = {};  // where the shapes allow
    int threads = 0;                                  // 0: no pool
};

struct trial {
    std::uint64_t seed = 0;
    fuzz::program program;
    fuzz::call call;
};

/// The same with every compiler and library.
trial generate(std::uint64_t seed);

/// Another call of the same kernel. Its values have about `most_work` elements between them, if that can be.
trial vary(const trial& t, int variant, double most_work);
call draw_call(std::uint64_t seed);

/// Drops the steps and arguments that no result needs.
void prune(program& p);

/// The kernel as a user would write it, and a `fuzz::entry` that calls it.
std::string source_of(const program& p, const std::string& name);
/// That, under a comment with the seed and the call.
std::string describe(const trial& t);

}  // namespace fuzz
