// Built once for each set of -m flags, with FUNCTION naming its copy. All the copies use the same templates.
#include <cmath>
#include <cstdint>
#include <kiln/kiln.hpp>
#include <string_view>

using namespace kiln::literals;

inline constexpr kiln::kernel smooth_softmax{[](kiln::value bytes, kiln::value gain) {
    return softmax(correlate(bytes * gain, {1, 2, 1}, 0, kiln::border::edge), -1);
}};

/// Gives the instruction set, or "wrong".
std::string_view FUNCTION(kiln::view_of<float, 2> out) {
    const kiln::index rows = out.extent(0);
    const kiln::index columns = out.extent(1);
    auto bytes = kiln::full<std::uint8_t>(kiln::shape(columns, rows), 0);
    kiln::thread_pool pool(2);
    kiln::window_loop(
        pool, kiln::window_of(bytes),
        [](auto at, std::uint8_t& x) { x = static_cast<std::uint8_t>(at[0] % 7); }, bytes);
    kiln::tensor_of<float, 2> result = smooth_softmax.on(pool)(kiln::transpose(bytes), 0.25F);
    result = kiln::copy(kiln::flip(result, 0));
    kiln::copy(kiln::slice(result, 1, 0), out);

    double total = 0;
    for (kiln::index x = 0; x < columns; ++x) total += std::exp(static_cast<double>(x % 7));
    for (kiln::index y = 0; y < rows; ++y)
        for (kiln::index x = 0; x < columns; ++x)
            if (!kiln::is_close(double{out(y, x)}, std::exp(static_cast<double>(x % 7)) / total, 1e-5, 0.0))
                return "wrong";
    try {
        smooth_softmax.into(kiln::select(kiln::expand_dims(out, 0), 0, 0))(bytes, 1.0F);
    } catch (const kiln::error&) {
        return kiln::instruction_set();
    }
    return "wrong";
}
