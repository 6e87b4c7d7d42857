// expect: kiln: into: the output's element type is not the result's; cast or saturate in the body
#include <kiln/kiln.hpp>

using namespace kiln::literals;

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

void run(kiln::view_of<float, 2> floats, [[maybe_unused]] kiln::view_of<double, 2> doubles) {
#if KILN_BAD == 1
    kiln::kernel([](kiln::value x) { return std::tuple{x, -x}; }).into(doubles, doubles)(floats);
#elif KILN_BAD == 2
    kiln::copy(floats, doubles);
#elif KILN_BAD == 3  // expect: kiln: into: the output's rank is not the result's
    twice.into(kiln::select(floats, 0, 0)).plan(floats).workspace_bytes();
#elif KILN_BAD == 4  // expect: kiln: into: a constant extent of the output's shape is not the result's
    twice.into(kiln::view(floats.data(), kiln::shape(2_c)))(kiln::view(floats.data(), kiln::shape(3_c)));
#else
    twice.into(floats)(floats);
#endif
}
