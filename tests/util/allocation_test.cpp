// Sorting and packing run inside kernel calls that promise not to allocate.
#include <vector>

#include "kiln/util/pack_buffers.hpp"
#include "kiln/util/simultaneous_sort.hpp"
#include "support/allocations.hpp"
#include "support/test.hpp"

namespace {

kiln::lifetime tangled(kiln::index i) {
    return {i * i % 23, i * i % 23 + 1 + i % 11, static_cast<std::size_t>(100 + i * i * i % 997)};
}

}  // namespace

TEST_CASE("sorting and packing do not allocate for up to 64 elements, and greedy packing never does") {
    for (const int count : {3, 64, 65}) {
        std::vector<kiln::lifetime> buffers(count);
        for (int i = 0; i < count; ++i) buffers[i] = tangled(i);
        std::vector<std::size_t> offsets(count);
        std::vector<int> scratch(count);

        CHECK(support::allocations_in([&] { kiln::detail::pack_greedily(buffers, offsets, scratch); }) == 0);
        const long made = support::allocations_in([&] {
            kiln::pack_buffers(buffers, offsets);
            kiln::simultaneous_sort([](std::size_t a, std::size_t b) { return a < b; }, offsets, buffers);
        });
        CHECK((made == 0) == (count <= 64));
    }
}
