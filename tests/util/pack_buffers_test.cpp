#include "kiln/util/pack_buffers.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/test.hpp"

namespace {

using lifetimes = std::vector<kiln::lifetime>;

std::size_t most_live_bytes(const lifetimes& buffers) {
    std::map<kiln::index, std::size_t> change;
    for (const auto& buffer : buffers) {
        change[buffer.begin] += buffer.bytes;
        change[buffer.end] -= buffer.bytes;
    }
    std::size_t live = 0;
    std::size_t most = 0;
    for (const auto& step : change) most = std::max(most, live += step.second);
    return most;
}

bool is_packing(const lifetimes& buffers, const std::vector<std::size_t>& offsets, std::size_t total) {
    std::size_t top = 0;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const auto& a = buffers[i];
        if (a.begin < a.end) top = std::max(top, offsets[i] + a.bytes);
        for (std::size_t j = 0; j < i; ++j) {
            const auto& b = buffers[j];
            if (std::max(a.begin, b.begin) < std::min(a.end, b.end) &&
                std::max(offsets[i], offsets[j]) < std::min(offsets[i] + a.bytes, offsets[j] + b.bytes))
                return false;
        }
    }
    return top == total;
}

/// Reads `id,lower,upper,size` rows. Gives none if the file is absent.
lifetimes read_problem(const std::string& name) {
    std::ifstream file(KILN_SHARED_DIR "/data/lifetimes/" + name + ".csv");
    std::string id;
    std::getline(file, id);
    lifetimes buffers;
    kiln::lifetime row;
    char comma = 0;
    while (std::getline(file, id, ',') && file >> row.begin >> comma >> row.end >> comma >> row.bytes)
        buffers.push_back(row);
    return buffers;
}

void check_problem(const std::string& name, double limit) {
    const lifetimes buffers = read_problem(name);
    CAPTURE(name);
    REQUIRE(!buffers.empty());
    std::vector<std::size_t> offsets(buffers.size());
    const std::size_t total = kiln::pack_buffers(buffers, offsets);
    const double ratio = static_cast<double>(total) / static_cast<double>(most_live_bytes(buffers));
    CHECK(is_packing(buffers, offsets, total));
    CHECK(ratio <= limit);
}

/// Tangled enough that the search runs to the end of its budget.
template <std::size_t Count>
constexpr std::array<std::size_t, Count> pack_tangle() {
    std::array<kiln::lifetime, Count> buffers{};
    for (std::size_t i = 0; i < Count; ++i) {
        const auto begin = static_cast<kiln::index>(i * i * 7 % 23);
        buffers[i] = {begin, begin + 1 + static_cast<kiln::index>(i * 5 % 11), 100 + i * i * i % 997};
    }
    std::array<std::size_t, Count> offsets{};
    kiln::pack_buffers(buffers, offsets);
    return offsets;
}

}  // namespace

TEST_CASE("pack_buffers reuses the room of a dead buffer") {
    // [pack]
    const kiln::lifetime buffers[] = {{0, 2, 100}, {1, 3, 50}, {2, 4, 100}};  // begin, end, bytes
    std::size_t offsets[3];
    CHECK(kiln::pack_buffers(buffers, offsets) == 150);
    CHECK(offsets[2] == offsets[0]);
    // [/pack]
    CHECK(kiln::pack_buffers({}, {}) == 0);
}

TEST_CASE("random packings are valid, aligned and never worse than greedy") {
    std::mt19937 random(2);
    int improved = 0;
    for (int trial = 0; trial < 600; ++trial) {
        lifetimes buffers(trial % 100 == 99 ? 80 : trial % 40);
        for (auto& buffer : buffers) {
            buffer.begin = static_cast<kiln::index>(random() % 20) - 5;
            buffer.end = buffer.begin + static_cast<kiln::index>(random() % 8);
            buffer.bytes = (random() % 30) << 32;
        }
        std::vector<std::size_t> offsets(buffers.size(), 1);
        std::vector<int> scratch(buffers.size());
        const std::size_t greedy = kiln::detail::pack_greedily(buffers, offsets, scratch);
        REQUIRE(is_packing(buffers, offsets, greedy));
        const std::size_t total = kiln::pack_buffers(buffers, offsets);
        REQUIRE(is_packing(buffers, offsets, total));
        REQUIRE(total <= greedy);
        REQUIRE(std::all_of(offsets.begin(), offsets.end(),
                            [](std::size_t at) { return at % (1ULL << 32) == 0; }));
        improved += total < greedy;
    }
    CHECK(improved > 0);
}

TEST_CASE("pack_buffers gives the same offsets in a constant expression") {
    constexpr auto few = pack_tangle<24>();
    constexpr auto many = pack_tangle<64>();
    auto* const pack_few = pack_tangle<24>;
    auto* const pack_many = pack_tangle<64>;
    CHECK(few == pack_few());
    CHECK(many == pack_many());
}

TEST_CASE("pack_buffers refuses a malformed problem") {
    std::vector<std::size_t> two(2);
    CHECK_THROWS_WITH(kiln::pack_buffers(lifetimes{{0, 1, 8}}, two),
                      "pack_buffers: 1 lifetimes, but 2 offsets");
    CHECK_THROWS_WITH(kiln::pack_buffers(lifetimes{{0, 1, 8}, {5, 3, 8}}, two),
                      "pack_buffers: lifetime 1 begins at 5, after its end at 3");
    CHECK_THROWS_WITH(kiln::pack_buffers(lifetimes{{0, 1, SIZE_MAX}, {0, 1, 1}}, two),
                      "pack_buffers: the sizes overflow 64 bits");
}

// Hidden, since it needs outside data. extra.cmake runs it as a test of its own.
TEST_CASE("pack_buffers comes close to the bound on published problems", "[.published]") {
    check_problem("resnet50", 1.01);
    for (char letter = 'A'; letter <= 'K'; ++letter) check_problem(std::string("minimalloc-") + letter, 1.2);
}
