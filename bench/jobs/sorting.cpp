// Sorts of a million floats, in one line and in many. ../numpy_sorting.py times NumPy on the same shapes.
#include <numeric>

#include "job.hpp"

constexpr kiln::kernel sorted{[](value x) { return sort(x, -1); }};
constexpr kiln::kernel order{[](value x) { return argsort(x, -1); }};
constexpr kiln::kernel best{[](value x, kiln::size k) { return std::get<0>(top_k(x, k, -1)); }};

constexpr int count = 1'000'000;

void sort_rows(const char* name, floats& in, auto n) {
    floats ours(count), theirs(count);
    const auto plain = [&] {
        theirs = in;
        for (float* row = theirs.data(); row != theirs.data() + count; row += long(n))
            std::sort(row, row + long(n));
    };
    race(name, 0, [&] { sorted.into(shaped(ours, count / long(n), n))(shaped(in, count / long(n), n)); },
         {{"plain", plain, [&] { return max_diff(ours, theirs); }}});
}

int main() {
    floats in = noise(count, -1, 1, 1);
    sort_rows("sort a million", in, count);
    sort_rows("sort rows of 1,000", in, 1000);
    sort_rows("sort rows of 40", in, 40);
    sort_rows("sort rows of 8", in, 8);
    sort_rows("sort rows of a constant 8", in, 8_c);

    std::vector<std::int64_t> ours(count), theirs(count);
    const auto plain_order = [&] {
        std::iota(theirs.begin(), theirs.end(), 0);
        std::stable_sort(theirs.begin(), theirs.end(), [&](auto a, auto b) { return in[a] < in[b]; });
    };
    race("argsort a million", 0, [&] { order.into(shaped(ours, count))(shaped(in, count)); },
         {{"plain", plain_order, [&] { return max_diff(ours, theirs); }}});

    const int k = 100;
    floats our_best(k), their_best(k);
    race("top 100 of a million", 0, [&] { best.into(shaped(our_best, k))(shaped(in, count), k); },
         {{"plain",
           [&] {
               std::partial_sort_copy(in.begin(), in.end(), their_best.begin(), their_best.end(),
                                      std::greater{});
           },
           [&] { return max_diff(our_best, their_best); }}});
    return failures;
}
