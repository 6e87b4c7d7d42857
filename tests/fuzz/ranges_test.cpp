// The ranges that let `take` skip its checks, against every value of the random programs.
#include <cmath>

#include "fuzz/oracle.hpp"
#include "fuzz/traced.hpp"
#include "kiln/ir/print.hpp"
#include "kiln/passes/simplify.hpp"
#include "support/test.hpp"

namespace fuzz {
namespace {

/// The limits of `index` stand for no bound.
bool lies_within(const ir::array& values, index i, index low, index high) {
    if (detail::is_float(values.type().element)) {
        const auto x = values.get<double>(i);
        return !(x < static_cast<double>(low) && low > detail::lowest_constant) &&
               !(x > static_cast<double>(high) && high < INT64_MAX);
    }
    const bool is_huge = values.type().element == element::u64 && word_at(values, i) < 0;
    const index n = is_huge ? INT64_MAX : word_at(values, i);
    return (n >= low || low <= detail::lowest_constant) && n <= high;
}

/// Makes every value a result, and gives them. Those in a loop are its last step's, but its index is past
/// that.
std::vector<ir::value> return_everything(ir::function f) {
    f.terminator().erase();
    std::vector<ir::value> all;
    for (const ir::operation op : f.body().operations())
        if (op.result_count() == 1 && op.code() != ir::opcode::loop_index) all.push_back(op.result());
    ir::builder(f.body()).ret(all);
    return all;
}

/// Gives the number of values whose range is narrower than their type.
int check_ranges(const trial& t) {
    const reference expected(t);
    if (expected.indices.may_fail()) return 0;
    traced made(t.program);
    kiln::passes::simplify(made.module);
    detail::ir_store& store = store_of(made.module);
    const std::vector<ir::value> all = return_everything(made.module.entry());
    const std::vector<ir::array> values = ir::interpret(made.module, expected.arguments, made.integers);
    int narrowed = 0;
    for (std::size_t k = 0; k < all.size(); ++k) {
        const detail::value_range range = detail::range_finder(store).of(all[k]);
        detail::list<index> known(store.sizes.size());
        const detail::size_values size =
            detail::evaluate_sizes(store.sizes, made.integers.data(), known.data());
        const index low = std::max(range.fixed.low, size(range.bottom));
        const index high = std::min(range.fixed.high, size(range.top));
        for (index i = 0; i < values[k].size(); ++i)
            if (!lies_within(values[k], i, low, high))
                FAIL(describe(t) << ir::print(all[k].defining_op()) << " gives " << show(values[k], i)
                                 << ", not " << low << " to " << high);
        narrowed += high < detail::bounds_of_type(all[k].element()).high ? 1 : 0;
    }
    return narrowed;
}

}  // namespace

TEST_CASE("every element lies in its value's range") {
    int narrowed = 0;
    for (std::uint64_t seed = 0; seed < 1000; ++seed) narrowed += check_ranges(generate(seed));
    CHECK(narrowed > 1000);
}

}  // namespace fuzz
