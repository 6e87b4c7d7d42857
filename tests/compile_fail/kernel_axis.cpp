#include <kiln/kiln.hpp>
#include <ostream>

#if KILN_BAD == 1  // expect: sum: axis -1 is repeated
constexpr kiln::kernel total{[](kiln::value x) { return sum(x, {2, -1}); }};
#elif KILN_BAD > 1
constexpr kiln::kernel total{[](kiln::value x) { return sum(x, -4); }};
#else
constexpr kiln::kernel total{[](kiln::value x) { return sum(x, -3); }};
#endif
inline constexpr kiln::kernel both{[](kiln::value x) { return std::tuple{total(x), x}; }};

// What is done with the result adds no errors.
void run(std::ostream& out, kiln::view_of<float, 3> x) {
#if KILN_BAD == 2  // expect: sum: axis -4 is out of range for rank 3
    const auto [sums, same] = both(x);
    out << sums(0, 0) << total(same) << x.size();
#elif KILN_BAD == 3
    constexpr auto plan = total.plan(kiln::spec<float>(kiln::shape(2, 3, 4)));
    static_assert(plan.sweeps() == 1 && plan.workspace_bytes() <= 4096);
    out << plan.explain() << x.size();
#else
    const auto sums = total(x);
    out << sums << sums(0, 0) + sums.data()[sums.size() - sums.extent(0)];
#endif
}
