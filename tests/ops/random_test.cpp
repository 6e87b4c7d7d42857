#include "harness.hpp"
#include "support/philox.hpp"

using kiln::value;
using kiln::test::philox_block;
using kiln::test::plain_draw;

namespace {

constexpr std::uint64_t seed = 0x299f31d0a4093822;

/// Interprets `make(seed, n)`, whose arguments are known only at the call.
kiln::ir::array drawn(kiln::index n, value (*make)(const value&, const kiln::size&)) {
    kiln::ir::module m;
    kiln::detail::tracer tracer(m);
    const value key = tracer.argument({.element = kiln::element::u64, .is_number = true});
    const value count = tracer.argument({.element = kiln::element::i64, .is_number = true});
    tracer.finish({make(key, kiln::size(home_of(count), state_of(count).twin))});
    kiln::passes::simplify(m);
    REQUIRE(kiln::ir::verify(m));
    kiln::ir::array first{kiln::ir::type(kiln::element::u64)}, second{kiln::ir::type(kiln::element::i64)};
    first.set(0, seed), second.set(0, n);
    std::vector<kiln::index> integers(std::size_t{2} * kiln::max_rank);
    integers[kiln::max_rank] = n;
    return kiln::ir::interpret(m, {first, second}, integers)[0];
}

template <class T>
void check_uniform(int digits) {
    constexpr int bits = sizeof(T) == 8 ? 64 : 32;
    const auto got =
        drawn(7, [](const value& key, const kiln::size& n) { return kiln::random::uniform<T>(key, {n, 3}); });
    REQUIRE(got.type() == kiln::ir::type(kiln::element_of<T>, {7, 3}));
    for (int p = 0; p < 21; ++p)
        CHECK(got.template get<double>(p) ==
              std::ldexp(plain_draw(seed, p, bits) >> (bits - digits), -digits));
}

template <class T>
void check_normal(double tolerance) {
    const auto got =
        drawn(1001, [](const value& key, const kiln::size& n) { return kiln::random::normal<T>(key, {n}); });
    double worst = 0;
    for (int p = 0; p < 1001; ++p)
        worst = std::max(
            worst, std::abs(got.template get<double>(p) - kiln::test::plain_normal(seed, p, 8 * sizeof(T))));
    CHECK(worst < tolerance);
}

}  // namespace

// From the file kat_vectors of Random123, by D. E. Shaw Research.
TEST_CASE("Philox gives its published answers") {
    const struct {
        philox_block counter;
        std::uint64_t key;
        philox_block answer;
    } cases[] = {{{0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                 {{~0U, ~0U, ~0U, ~0U}, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                 {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                  seed,
                  {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    for (const auto& c : cases) {
        CHECK(kiln::test::plain_philox(c.counter, c.key) == c.answer);
        kiln::detail::op_site at("philox");
        const auto word = [](std::uint64_t n) { return kiln::cast<std::uint64_t>(n); };
        kiln::detail::philox_words got{word(c.counter[0]), word(c.counter[1]), word(c.counter[2]),
                                       word(c.counter[3])};
        kiln::detail::philox(at, got, word(c.key));
        for (int k = 0; k < 4; ++k) CHECK(static_cast<std::uint32_t>(state_of(got[k]).bits) == c.answer[k]);
    }
    GIVES("u32(4) 1713891541 3781805453 3159862348 2600524760", kiln::random::bits<std::uint32_t>(0, {4}));
}

TEST_CASE("bits are the stream in row-major order") {
    for (const kiln::index n : {0, 1, 5, 8}) {
        const auto flat = drawn(n, [](const value& key, const kiln::size& k) {
            return kiln::random::bits<std::uint16_t>(key, {k});
        });
        const auto words =
            drawn(n, [](const value& key, const kiln::size& k) { return kiln::random::bits(key, {3, k}); });
        const auto longs = drawn(n, [](const value& key, const kiln::size& k) {
            return kiln::random::bits<std::uint64_t>(key, {k, 2, 4});
        });
        REQUIRE((flat.size() == n && words.size() == 3 * n && longs.size() == 8 * n));
        for (int p = 0; p < n; ++p) CHECK(flat.get<std::uint64_t>(p) == plain_draw(seed, p, 32) % 65536);
        for (int p = 0; p < 3 * n; ++p) CHECK(words.get<std::uint64_t>(p) == plain_draw(seed, p, 32));
        for (int p = 0; p < 8 * n; ++p) CHECK(longs.get<std::uint64_t>(p) == plain_draw(seed, p, 64));
    }
}

TEST_CASE("uniform numbers are a draw's highest bits") {
    check_uniform<float>(24);
    check_uniform<double>(53);
    check_uniform<kiln::f16>(11);
    check_uniform<kiln::bf16>(8);
}

TEST_CASE("normal numbers are Box and Muller's") {
    check_normal<float>(3e-6);
    check_normal<double>(1e-14);
}

TEST_CASE("a seed is any integer value") {
    using kiln::random::bits;
    GIVES("bool() 1", all(bits(j[0], {9}) == bits(largest, {9})));
    GIVES("bool(4) 0 1 0 0", bits(u, {4}) == bits(k3, {4}));
    GIVES("u32() 1713891541", bits(u[0], {}));
    GIVES("random::normal: the seed must be an integer, not f64", kiln::random::normal<float>(gain, {2}));
    GIVES("random::bits: cannot broadcast shape (4) to (3)", bits(u, {3}));
    GIVES("random::uniform: the extent -2 is negative", kiln::random::uniform<float>(1, {-two}));
}

TEST_CASE("a seed and a shape that are only numbers can be traced by the compiler") {
    STATIC_REQUIRE([] { return kiln::random::normal<double>(42, {2, 3}).rank(); }() == 2);
}
