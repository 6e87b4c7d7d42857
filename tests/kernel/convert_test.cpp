// Every conversion between element types.
#include "kernel/elementwise.hpp"

namespace {

using kiln::value;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class... To>
constexpr kiln::kernel conversions{[](value a, value) {
    return std::tuple{kiln::cast<To>(a)..., kiln::cast<bool>(a), kiln::cast<float>(a), kiln::cast<double>(a),
                      kiln::saturate<To>(a)...};
}};

}  // namespace

TEMPLATE_TEST_CASE("conversions", "", bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                   uint64_t, float, double) {
    harness::check_all_pairs<TestType, bool>(
        conversions<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>);
}
