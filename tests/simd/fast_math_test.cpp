// extra.cmake builds this file with -ffast-math. So special values stay integers until they are in a vector.
#include "harness.hpp"

using namespace harness;

namespace {

using word = std::uint32_t;
constexpr word infinity = 0x7f800000, minus = 0x80000000, not_a_number = 0x7fc00000;

consteval word bits(float x) { return std::bit_cast<word>(x); }

template <class V, class Op>
struct first_few {
    static KILN_INLINE void run(word* values, kiln::index count) {
        auto* p = reinterpret_cast<float*>(values);
        for (kiln::index i = 0; i < count; i += V::lanes) {
            const kiln::index here = count - i < V::lanes ? count - i : V::lanes;
            const V x = simd::load_first<V>(p + i, here);
            simd::store_first(p + i, Op{}(x, x), here);
        }
    }
};

struct example {
    word in, out;
    word slack = 0;  // in last places
};

bool holds_at_every_length(void (*run)(word*, kiln::index), example e) {
    for (kiln::index length = 1; length <= 131; ++length) {
        std::vector<word> values(length, e.in);
        run(values.data(), length);
        for (const word got : values)
            if (e.out == not_a_number ? got << 1 <= infinity << 1 : got - e.out + e.slack > 2 * e.slack)
                return false;
    }
    return true;
}

template <class Op>
void check(Op, std::initializer_list<example> examples) {
    for_each_isa([&]<class Isa> {
        for (const example e : examples) {
            INFO(Isa::name << ", from bits " << std::hex << e.in);
            CHECK(
                holds_at_every_length(kiln::detail::enter<Isa, first_few<simd::vec<float, 16, Isa>, Op>>, e));
        }
    });
}

}  // namespace

TEST_CASE("this file is built with -ffast-math") { CHECK(KILN_RELAXED_MATH); }

TEST_CASE("tanh and exp") {
    check(VECTOR_OP(tanh(a)), {{bits(0.65F), bits(0.57166995F), 2},
                               {infinity, bits(1)},
                               {not_a_number, not_a_number},
                               {minus, minus}});
    check(VECTOR_OP(exp(a)), {{bits(-0.5F), bits(0.60653066F), 2},
                              {infinity, infinity},
                              {minus | infinity, 0},
                              {not_a_number, not_a_number}});
}

TEST_CASE("log and erf") {
    check(VECTOR_OP(log(a)), {{bits(10), bits(2.30258509F), 2},
                              {0, minus | infinity},
                              {bits(-1), not_a_number},
                              {infinity, infinity}});
    check(VECTOR_OP(erf(a)), {{bits(0.5F), bits(0.52049988F), 4}, {not_a_number, not_a_number}});
}

TEST_CASE("sin and pow, which are called and not inlined") {
    check(VECTOR_OP(sin(a)), {{bits(100), bits(-0.50636564F), 2},
                              {bits(0x1p100F), bits(-0.87218361F), 2},
                              {infinity, not_a_number}});
    check(VECTOR_OP(pow(a, b)),
          {{bits(-3), bits(-0.037037037F), 1}, {bits(-0.5F), not_a_number}, {0, bits(1)}});
}

TEST_CASE("rounding, division and NaN") {
    check(VECTOR_OP(round(a)), {{bits(2.5F), bits(2)}, {bits(-0.25F), minus}});
    check(VECTOR_OP(1 / a), {{0, infinity}, {bits(3), 0x3eaaaaab}});
    check(VECTOR_OP(where(a < 1, -decltype(a){}, decltype(a){})), {{0, minus}, {bits(2), 0}});
    check(VECTOR_OP(a / a), {{0, not_a_number}, {bits(3), bits(1)}});
    check(VECTOR_OP(where(isnan(a), decltype(a){}, a)), {{not_a_number, 0}, {infinity, infinity}});
    check(VECTOR_OP(where(isnan(a), a - a, maximum(a * 0, b))),
          {{infinity, not_a_number}, {not_a_number, not_a_number}, {bits(2), bits(2)}});
}
