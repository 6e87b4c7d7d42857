// Complex numbers, transforms and small matrices in the interpreter, against std::complex and the
// definitions.
#include <complex>
#include <functional>
#include <numbers>

#include "ops/harness.hpp"
#include "support/random.hpp"

namespace {

using kiln::element;
using kiln::value;
using array = kiln::ir::array;
using values = std::vector<value>;
using number = std::complex<long double>;

array noise(const kiln::ir::type& t, int seed) {
    array a(t);
    kiln::test::random_source random(static_cast<std::uint64_t>(seed));
    for (kiln::index i = 0; i < a.size(); ++i) a.set(i, random.between(-1000, 1000) / 1000.0);
    return a;
}

/// Only the extents on `constant_axes` of each argument are constants.
std::vector<array> run(const std::function<values(const values&)>& body, const std::vector<array>& given,
                       unsigned constant_axes = ~0U) {
    kiln::ir::module m;
    kiln::detail::tracer tracer(m);
    values arguments;
    std::vector<kiln::index> integers;
    for (const array& a : given) {
        kiln::detail::argument_info info{a.type().element, a.type().rank};
        for (int axis = 0; axis < kiln::max_rank; ++axis) {
            integers.push_back(a.type().extents[axis]);
            info.extents[axis] = (constant_axes >> axis & 1) != 0 ? integers.back() : kiln::detail::dynamic;
        }
        arguments.push_back(tracer.argument(info));
    }
    tracer.finish(body(arguments));
    kiln::ir::verify(m);
    kiln::passes::simplify(m);
    kiln::ir::verify(m);
    return kiln::ir::interpret(m, given, integers);
}

/// The outcome of an expression over the harness's operands, with constant extents.
#define OUTCOME(...)                                                                                \
    harness::outcome(                                                                               \
        [](const harness::operands& in) -> value {                                                  \
            [[maybe_unused]] const value &x = in.x, &row = in.row, &d = in.d, &u = in.u, &j = in.j; \
            return __VA_ARGS__;                                                                     \
        },                                                                                          \
        true)

value parts(const kiln::complex& z) { return kiln::stack({z.re, z.im}); }

template <class T, std::size_t Count>
value matrix(int rows, const T (&entries)[Count]) {
    return reshape(kiln::constant(entries), {rows, -1});
}

long double turn(kiln::index k, kiln::index n) { return 2 * std::numbers::pi_v<long double> * (k % n) / n; }

/// The greatest error of some bins against the defining sum, in rounding errors of a bin of the usual size.
double spectrum_error(const std::function<number(kiln::index)>& term, const kiln::ir::type& t, int axis,
                      const std::vector<array>& bins) {
    const kiln::index n = t.extents[axis], inner = kiln::detail::elements_between(t, axis + 1, t.rank),
                      kept = bins[0].type().extents[axis];
    REQUIRE(bins[0].type() == kiln::detail::with_extent(t, axis, kept));
    REQUIRE(bins[1].type() == bins[0].type());
    std::vector<number> roots(n);
    for (kiln::index k = 0; k < n; ++k) roots[k] = std::polar(1.0L, -turn(k, n));
    double worst = 0;
    for (kiln::index at = bins[0].size() - 1; at >= 0; at -= 1 + bins[0].size() / 70) {
        const kiln::index k = at / inner % kept, first = at / inner / kept * n * inner + at % inner;
        number total(-bins[0].get<double>(at), -bins[1].get<double>(at));
        for (kiln::index j = 0; j < n; ++j) total += term(first + j * inner) * roots[j * k % n];
        if (const auto error = static_cast<double>(std::abs(total)); !(error <= worst)) worst = error;
    }
    return worst / std::sqrt(n) / (t.element == element::f32 ? 0x1p-24 : 0x1p-53);
}

void check_transforms(const kiln::ir::type& t, int axis, unsigned constant_axes) {
    const kiln::index n = t.extents[axis];
    INFO("length " << n << " on axis " << axis << " of rank " << t.rank);
    const array re = noise(t, 1), im = noise(t, 2);
    const std::vector<array> out = run(
        [&](const values& in) {
            const kiln::complex z = fft(kiln::complex{in[0], in[1]}, axis), half = rfft(in[0], axis - t.rank),
                                back = ifft(z, axis);
            return values{z.re, z.im, half.re, half.im, back.re, back.im, irfft(half, n, axis)};
        },
        {re, im}, constant_axes);
    const double allowed = 2 + std::log2(n),
                 tolerance = allowed * (t.element == element::f32 ? 0x1p-24 : 0x1p-53);
    CHECK(spectrum_error([&](kiln::index i) { return number(re.get<double>(i), im.get<double>(i)); }, t, axis,
                         {out[0], out[1]}) <= allowed);
    CHECK(out[2].type().extents[axis] == n / 2 + 1);
    CHECK(spectrum_error([&](kiln::index i) { return number(re.get<double>(i)); }, t, axis,
                         {out[2], out[3]}) <= allowed);
    CHECK(kiln::test::same_values(re, out[4], 2 * tolerance));
    CHECK(kiln::test::same_values(im, out[5], 2 * tolerance));
    CHECK(kiln::test::same_values(re, out[6], 2 * tolerance));
}

/// `a` times `b` for each matrix of a batch, or times the transpose of `b`.
array product(const array& a, const array& b, bool transposes = false) {
    const kiln::index n = b.type().extents[1], m = b.type().extents[2];
    array c(b.type());
    for (kiln::index at = 0; at < c.size(); ++at) {
        const kiln::index row = at / m, first = row / n * n * m, j = at % m;
        long double total = 0;
        for (kiln::index k = 0; k < n; ++k)
            total += a.get<double>(row * n + k) * b.get<double>(first + (transposes ? j * n + k : k * m + j));
        c.set(at, static_cast<double>(total));
    }
    return c;
}

/// By expansion along the rows, with one minor for each set of columns.
double determinant(const array& a, kiln::index first, int n) {
    std::vector<long double> minors(std::size_t{1} << n);
    minors[0] = 1;
    for (unsigned set = 1; set < minors.size(); ++set)
        for (int j = 0; j < n; ++j)
            if ((set >> j & 1) != 0)
                minors[set] += (std::popcount(set >> j) % 2 == 1 ? 1 : -1) * minors[set ^ 1U << j] *
                               a.get<double>(first + (std::popcount(set) - 1) * n + j);
    return static_cast<double>(minors.back());
}

}  // namespace

TEST_CASE("complex arithmetic is std::complex's") {
    const std::vector<array> in{noise({element::f64, {20}}, 1), noise({element::f64, {20}}, 2),
                                noise({element::f64, {20}}, 3), noise({element::f64, {20}}, 4)};
    const auto formula = [](auto a, auto b, auto real) {
        auto z = (a + b) * conj(a) / b - real / a + (real - b) * real - -(real + a) / real;
        z *= real * b - real, z += a + real, z -= b, z /= a;
        return z;
    };
    const std::vector<array> out = run(
        [&](const values& v) {
            const kiln::complex z = formula(kiln::complex{v[0], v[1]}, kiln::complex{v[2], v[3]}, v[1]);
            const auto [re, im] = z;
            return values{re, im, abs(z), arg(z)};
        },
        in);
    for (int i = 0; i < 20; ++i) {
        const auto at = [&](int k) { return in[k].get<double>(i); };
        const std::complex<double> z = formula(std::complex(at(0), at(1)), std::complex(at(2), at(3)), at(1));
        CHECK(std::abs(z - std::complex(out[0].get<double>(i), out[1].get<double>(i))) < 1e-12 * std::abs(z));
        CHECK(std::abs(z - std::polar(out[2].get<double>(i), out[3].get<double>(i))) < 1e-12 * std::abs(z));
    }
    GIVES("f32(2,3) 0.44 0.44 0.44 0.08 0.08 0.08",
          parts(kiln::complex{row * 1e30F, row * 2e30F} / kiln::complex{row * 3e30F, row * 4e30F}));
    GIVES("f32(2,3) inf inf inf -inf -inf -inf", parts(kiln::complex{row, -row} / kiln::complex{0, 0}));
}

TEST_CASE("transforms follow the definition") {
    for (const int n : {1, 2, 3, 4, 5, 6, 8, 9, 10, 15, 16, 30, 45, 64, 75, 128, 400, 512, 2250})
        check_transforms({n % 4 == 0 ? element::f64 : element::f32, {n}}, 0, 1);
    for (const int n : {2, 25, 36, 400, 512}) check_transforms({element::f32, {2, n}}, 1, 2);
    check_transforms({element::f64, {2430}}, 0, 1);
    check_transforms({element::f64, {2, 60, 3}}, 1, 2);
    check_transforms({element::f64, {12, 8, 2}}, 0, ~0U);
    check_transforms({element::f64, {160, 2}}, 0, ~0U);
    check_transforms({element::f32, {1080, 1}}, 0, 1);
    check_transforms({element::f32, {0, 12}}, 1, 2);
    check_transforms({element::f64, {1, 2, 1, 1, 12, 1, 1, 2}}, 4, 16);
}

TEST_CASE("transforms keep NumPy's types, ends and padding") {
    CHECK(OUTCOME(parts(rfft(u, 0))) == "f32(2,3) 458 -200 -58 0 252 0");
    CHECK(OUTCOME(parts(fft(j, 0))) == "f64(2,4) -1 1 -5 1 0 -2 0 2");
    CHECK(OUTCOME(parts(ifft(kiln::complex{1, d}, 0))) ==
          "f64(2,4) 1 2.125 0 -2.125 2.0625 -0.5625 -0.6875 -0.5625");
    CHECK(OUTCOME(parts(rfft(kiln::cast<kiln::f16>(d)))) == "f16(2,3) 8.25 -2.25 -2.75 0 8.5 0");
    CHECK(OUTCOME(select(rfft(kiln::arange(4500)).im, 0, -1) == 0) == "bool() 1");
    CHECK(OUTCOME(abs(select(rfft(kiln::cast<std::uint8_t>(kiln::arange(3))).im, 0, 1) -
                      kiln::cast<double>(0.8660254037844386)) < 1e-15) == "bool() 1");
    GIVES("f32(4) 2 -1.5 0 0.5", kiln::irfft({row, row}, 4, 0));
    GIVES("f32(2) 1.5 -0.5", kiln::irfft({row, row / 0}, 2, 0));
    GIVES("f32(3) 1.6667 -1.488 0.82137", kiln::irfft({row, row}, 3, 0));
    GIVES("f32(6) 1.8333 -1.4434 -0.37799 0.5 -0.95534 1.4434", kiln::irfft({row, row}, 6, 0));
}

TEST_CASE("matrices of every size, in batches") {
    for (const int n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16}) {
        INFO(n << " rows");
        const kiln::ir::type square(element::f64, {3, n, n});
        array a = noise(square, n), lower = a, identity(square);
        for (kiln::index at = 0; at < a.size(); ++at) {
            const kiln::index i = at / n % n, j = at % n;
            if (i == j && n > 1) a.set(at, 0);  // Nothing works without pivoting.
            if (i <= j) lower.set(at, i == j ? 2 : 0);
            identity.set(at, i == j);
        }
        const array one = noise({element::f64, {3, n, 1}}, 1), many = noise({element::f64, {3, n, 20}}, 2);
        const std::vector<array> out = run(
            [](const values& in) {
                return values{solve(in[0], in[1]), inv(in[0]), det(in[0]), cholesky(in[2])};
            },
            {a, one, product(lower, lower, true)}, 6);
        const array wide = run([](const values& in) { return values{solve(in[0], in[1])}; }, {a, many}, 6)[0];
        CHECK(kiln::test::same_values(one, product(a, out[0]), 1e-12));
        CHECK(kiln::test::same_values(many, product(a, wide), 1e-12));
        CHECK(kiln::test::same_values(identity, product(a, out[1]), 1e-12));
        array expected({element::f64, {3}});
        for (int i = 0; i < 3; ++i) expected.set(i, determinant(a, i * n * n, n));
        CHECK(kiln::test::same_values(expected, out[2], 1e-13));
        CHECK(kiln::test::same_values(lower, out[3], 1e-13));
    }
}

TEST_CASE("matrices keep NumPy's shapes and types") {
    GIVES("f32(2,3) 1.125 0 -1.5 0.5 -1 1.5", solve(matrix(2, {0, 2, 4, 0}), x));
    CHECK(OUTCOME(solve(reshape(row, {3, 1, 1}), kiln::constant({6}))) == "f32(3,1) 6 3 2");
    CHECK(OUTCOME(inv(reshape(j, {2, 2}))) == "f64(2,2) -0 -0.5 0.5 -0.25");
    CHECK(OUTCOME(det(reshape(u, {2, 2}))) == "f32() -600");
    CHECK(OUTCOME(det(kiln::full<float>({2, 0, 0}, 0))) == "f32(2) 1 1");
    CHECK(OUTCOME(inv(kiln::full<float>({2, 0, 0}, 0))) == "f32(2,0,0)");
    CHECK(OUTCOME(solve(kiln::full<float>({0, 9, 9}, 0), kiln::arange(9))) == "f32(0,9)");
    CHECK(OUTCOME(det(matrix(3, {1e30F, 0.F, 0.F, 0.F, 1e30F, 0.F, 0.F, 0.F, 1e-30F}))) == "f32() 1e+30");
    CHECK(OUTCOME(cholesky(matrix(2, {4.F, NAN, 2.F, 10.F}))) == "f32(2,2) 2 0 1 3");
}

TEST_CASE("singular and indefinite matrices") {
    for (const int n : {3, 9}) {
        const std::vector<array> out = run(
            [&](const values&) {
                const value a = kiln::full<float>({n, n}, 49), x = solve(a, kiln::arange(n)), l = cholesky(a);
                return values{det(a) == 0, all(isnan(x) | isinf(x)), isnan(select(select(l, 0, 1), 0, 1)),
                              select(select(l, 0, 1), 0, 0) == 7, isnan(det(a * NAN))};
            },
            {});
        for (const array& holds : out) CHECK(holds.get<bool>(0));
    }
}

TEST_CASE("transforms and matrices name what is wrong") {
    GIVES("fft: axis 1 is out of range for rank 1", fft(row, 1).re);
    GIVES("rfft: the length 14 is not a product of 2s, 3s and 5s", rfft(kiln::arange(14), 0).im);
    GIVES("ifft: the length 0 is not a product of 2s, 3s and 5s", ifft(kiln::arange(0), 0).im);
    GIVES("irfft: the length must be a constant; give it as one, such as 512_c in a shape",
          kiln::irfft({row}, two, 0));
    GIVES("det: a matrix has rank 2 or more, not 1", det(row));
    GIVES("cholesky: the matrix has 17 rows, and the most is 16", cholesky(kiln::full<float>({17, 17}, 1)));
    GIVES("inv: the last two extents must be constants; give them as such, like 3_c in a shape",
          inv(kiln::full<float>({two, two}, 1)));
    GIVES("solve: shapes (2, 2) and (3) differ in their rows", solve(matrix(2, {1, 2, 3, 4}), row));
    CHECK(OUTCOME(inv(x)) == "inv: a matrix of 2 x 3 is not square");
}

TEST_CASE("a large matrix that is only numbers can be traced by the compiler") {
    STATIC_REQUIRE([] { return inv(kiln::eye<float>(10)).rank(); }() == 2);
}
