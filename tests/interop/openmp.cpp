#include "kiln/interop/openmp.hpp"

#include "interop/executor_checks.hpp"

TEST_CASE("OpenMP is an executor") {
    omp_set_dynamic(0);
    const kiln::openmp_executor executor(3);
    checks::check_executor(executor);
    CHECK(kiln::openmp_executor().concurrency() == omp_get_max_threads());
    CHECK_FAILS(kiln::openmp_executor(0), "needs at least 1 worker, not 0");
}

TEST_CASE("OpenMP's threads get their own floating-point mode back") {
    const kiln::openmp_executor executor(2);
    executor.run(2, [](int) {});
    std::fesetround(FE_UPWARD);
    executor.run(2, [](int) {});
    std::fesetround(FE_TONEAREST);
    std::atomic<int> changed = 0;
#pragma omp parallel num_threads(2)
    changed += std::fegetround() != FE_TONEAREST;
    CHECK(changed == 0);
}

TEST_CASE("a kernel gives the same bits on OpenMP as on one thread") {
    constexpr kiln::kernel total{[](kiln::value x) { return sum(x); }};
    const auto x = checks::counting<float>(1 << 20);
    // [use]
    kiln::openmp_executor team;
    auto y = total.on(team)(x);
    // [/use]
    CHECK(y() == total(x)());
}
