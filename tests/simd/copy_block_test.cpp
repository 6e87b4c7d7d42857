#include "kiln/cpu/copy/copy_block.hpp"

#include <algorithm>
#include <cstring>

#include "harness.hpp"
#include "support/guarded.hpp"

using namespace harness;
using kiln::detail::block_move;

namespace {

using count = kiln::index;

/// In elements.
struct strides {
    count row, column;

    count lowest(count rows, count columns) const {
        return std::min<count>(0, (rows - 1) * row) + std::min<count>(0, (columns - 1) * column);
    }
    count extent(count rows, count columns) const {
        return (rows - 1) * std::abs(row) + (columns - 1) * std::abs(column) + 1;
    }
};

struct copier {
    void (*copy)(const block_move&);
    count bytes;
    const char* isa;
};

std::vector<copier> copiers() {
    std::vector<copier> all;
    for_each_isa([&]<class Isa> {
        using kiln::detail::copy_block;
        for (const copier& each : std::initializer_list<copier>{{copy_block<1, Isa>, 1, Isa::name},
                                                                {copy_block<2, Isa>, 2, Isa::name},
                                                                {copy_block<4, Isa>, 4, Isa::name},
                                                                {copy_block<8, Isa>, 8, Isa::name}})
            all.push_back(each);
    });
    return all;
}

class arena {
public:
    explicit arena(std::size_t bytes) : source_(bytes), target_(bytes) {
        std::uint64_t i = 0;
        for (std::byte& b : source_) b = static_cast<std::byte>(scramble(i++));
    }

    /// Copies with both sides against the page below, then against the page above.
    void check(const copier& c, count rows, count columns, strides to, strides from) {
        const count written = to.extent(rows, columns) * c.bytes, read = from.extent(rows, columns) * c.bytes;
        for (const bool above : {false, true}) {
            std::byte* out = above ? target_.end() - written : target_.begin();
            const std::byte* in = above ? source_.end() - read : source_.begin();
            const count first = -to.lowest(rows, columns) * c.bytes;
            in -= from.lowest(rows, columns) * c.bytes;
            expected_.assign(written, std::byte{0xa5});
            std::memcpy(out, expected_.data(), written);
            for (count y = 0; y < rows; ++y)
                for (count x = 0; x < columns; ++x)
                    std::memcpy(&expected_[first + (y * to.row + x * to.column) * c.bytes],
                                in + (y * from.row + x * from.column) * c.bytes, c.bytes);
            c.copy({out + first, to.row * c.bytes, to.column * c.bytes, in, from.row * c.bytes,
                    from.column * c.bytes, rows, columns});
            if (std::memcmp(out, expected_.data(), written) != 0)
                FAIL(c.isa << ", " << c.bytes << " bytes, " << rows << " by " << columns << ", to " << to.row
                           << " " << to.column << ", from " << from.row << " " << from.column);
        }
    }

private:
    support::guarded_memory source_, target_;
    std::vector<std::byte> expected_;
};

}  // namespace

TEST_CASE("every kind of stride is copied as a plain loop copies it, and nothing else is touched") {
    arena memory(1 << 20);
    const count shapes[][2] = {{1, 1},   {1, 131}, {2, 7},   {2, 64}, {2, 97},  {3, 16}, {3, 33}, {3, 64},
                               {3, 65},  {3, 131}, {4, 32},  {4, 71}, {5, 15},  {6, 8},  {8, 17}, {16, 16},
                               {17, 35}, {67, 1},  {131, 2}, {70, 3}, {300, 4}, {33, 66}};
    for (const copier& c : copiers()) {
        for (const auto& [h, w] : shapes) {
            const std::vector<strides> targets{{w, 1},  {w + 3, 1}, {-w, 1},    {w, -1},   {1, h},
                                               {-1, h}, {1, -h},    {1, h + 1}, {3 * w, 3}};
            std::vector<strides> sources = targets;
            sources.insert(
                sources.end(),
                {{0, 0}, {0, 1}, {1, 0}, {w, 0}, {1, 1}, {1, 2}, {2 * w, 2}, {4 * w, 4}, {5 * w, -5}});
            for (const strides to : targets)
                for (const strides from : sources) memory.check(c, h, w, to, from);
        }
        SUCCEED();
    }
}

TEST_CASE("a transpose larger than the cache is right at any alignment") {
    arena memory(6 << 20);
    for (const copier& c : copiers()) {
        const count long_side = 4200 / c.bytes + 1, pitch = 4352 / c.bytes;
        memory.check(c, 1101, long_side, {pitch, 1}, {1, 1101});
        memory.check(c, 1101, long_side, {-long_side, 1}, {1, 1104});
        memory.check(c, 17001, 256 / c.bytes, {256 / c.bytes, 1}, {1, 17001});
        SUCCEED();
    }
}

TEST_CASE("an empty block touches nothing") {
    std::byte target{1};
    for (const copier& c : copiers()) {
        c.copy({&target, 8, 8, nullptr, 8, 8, 0, 100});
        c.copy({&target, 8, 8, nullptr, 8, 8, 100, 0});
    }
    CHECK(target == std::byte{1});
}
