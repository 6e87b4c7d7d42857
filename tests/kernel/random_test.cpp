// Seeded programs as kernel bodies. tests/passes runs many more, but with interpreted loops.
#include "kernel/harness.hpp"
#include "passes/random_chain.hpp"
#include "support/random_program.hpp"

#ifndef KILN_FIRST_SEED
#define KILN_FIRST_SEED 0
#endif

namespace {

using namespace harness;
using kiln::value;
using kiln::test::random_call;

/// Two arguments of one rank, with run-time extents.
template <class A, class B, int Rank>
constexpr random_call call_of(const std::array<kiln::index, Rank>& extents) {
    random_call call;
    for (const kiln::element e : {kiln::element_of<A>, kiln::element_of<B>}) {
        kiln::detail::argument_info info{e, Rank};
        for (int axis = 0; axis < Rank; ++axis) info.extents[axis] = kiln::detail::dynamic;
        call.add(info, extents);
    }
    return call;
}

template <int Seed, class A, class B, kiln::index... Extents>
void check_program() {
    INFO("seed " << Seed);
    constexpr kiln::kernel program{[](value a, value b) {
        const random_call call = call_of<A, B, sizeof...(Extents)>({Extents...});
        const auto results = kiln::test::random_program(Seed, call).build({a, b});
        return std::tuple{results[0], results.back()};
    }};
    const kiln::shape shape(Extents...);
    const auto b = noise<B>(shape, 0, std::is_same_v<B, bool> ? 1 : 8);
    check_with_interpreter(program, 0, noise<A>(shape, std::is_signed_v<A> ? -9 : 0, 9), kiln::flip(b, 0));
}

template <int Seed>
void check_chain() {
    INFO("seed " << Seed);
    constexpr kiln::kernel chain{[](value image, value other) {
        const auto results = kiln::test::random_chain(Seed, image, other);
        return std::tuple{results[0], results.back()};
    }};
    constexpr auto frame = kiln::spec<std::int32_t>(kiln::shape(2160, 3840));
    constexpr std::size_t planned = chain.plan(frame, frame).workspace_bytes();
    const auto at_run_time = kiln::spec<std::int32_t>(frame.shape());
    CHECK(chain.plan(at_run_time, at_run_time).workspace_bytes() == planned);

    kiln::thread_pool pool(3);
    for (const auto& shape :
         {kiln::shape(1, 1), kiln::shape(2, 131), kiln::shape(45, 3), kiln::shape(67, 530)}) {
        auto image = noise<std::int32_t>(shape, -9, 9);
        const auto other = noise<std::int32_t>(kiln::shape(1, shape[1]), -5, 5);
        const arrays expected = interpreted(chain, image, other);
        require_same(expected, to_arrays(chain(image, other)), 0);
        require_same(expected, to_arrays(chain.on(pool)(std::move(image), other)), 0);
    }
}

constexpr int first = KILN_FIRST_SEED;

}  // namespace

TEST_CASE("random programs") {
    check_program<first, float, float, 23, 70>();
    check_program<first + 1, std::uint8_t, float, 9, 37, 3>();
    check_program<first + 2, std::int16_t, bool, 131>();
    check_program<first + 3, double, std::int32_t, 40, 19>();
    check_program<first + 4, std::int8_t, std::uint16_t, 5, 4, 67>();
    check_program<first + 5, std::int64_t, float, 17, 33>();
}

TEST_CASE("random chains of stencils, reductions and views") {
    check_chain<first>();
    check_chain<first + 1>();
    check_chain<first + 2>();
    check_chain<first + 3>();
}
