// What with_numpy.py calls, through ctypes. Each function returns an error's text, or null.
#include <string>

#include "kiln/interop/npy.hpp"
#if defined(KILN_HAS_DLPACK)
#include "kiln/interop/dlpack.hpp"
#endif

namespace {

const char* error_of(auto f) {
    static std::string text;
    try {
        f();
        return nullptr;
    } catch (const kiln::error& problem) {
        text = problem.what();
        return text.c_str();
    }
}

/// Saves the array as it is, then transposed, then with its last axis flipped.
template <class T, int Rank>
void resave(const std::string& path) {
    const auto t = kiln::load_npy<T, Rank>(path);
    kiln::save_npy(path + ".same", t);
    if constexpr (Rank > 0) {
        kiln::save_npy(path + ".transposed", kiln::transpose(t));
        kiln::save_npy(path + ".flipped", kiln::flip(t, -1));
    }
}

}  // namespace

/// `kind` is NumPy's letter, the element's bytes and the rank, such as "f4/2".
extern "C" const char* resave(const char* kind, const char* path) {
    const std::pair<std::string_view, void (*)(const std::string&)> kinds[] = {
        {"b1/1", resave<bool, 1>},          {"i1/1", resave<std::int8_t, 1>},
        {"u1/3", resave<std::uint8_t, 3>},  {"i2/2", resave<std::int16_t, 2>},
        {"u2/1", resave<std::uint16_t, 1>}, {"i4/1", resave<std::int32_t, 1>},
        {"u4/1", resave<std::uint32_t, 1>}, {"i8/1", resave<std::int64_t, 1>},
        {"u8/0", resave<std::uint64_t, 0>}, {"f2/2", resave<kiln::f16, 2>},
        {"f4/2", resave<float, 2>},         {"f8/8", resave<double, 8>}};
    for (const auto& [name, function] : kinds)
        if (name == kind) return error_of([&, run = function] { run(path); });
    return "no such kind";
}

#if defined(KILN_HAS_DLPACK)
/// Sets each element to 10 * row + column.
extern "C" const char* number_cells(const DLManagedTensor* managed) {
    return error_of([&] {
        const auto v = kiln::from_dlpack<float, 2>(*managed);
        kiln::window_loop(kiln::window_of(v), [](auto at, float& x) { x = 10 * at[0] + at[1]; }, v);
    });
}

extern "C" DLManagedTensor* give_tensor() {
    return kiln::to_dlpack(kiln::tensor_of<std::int16_t, 2>{{1, 2, 3}, {4, 5, 6}}).release();
}
#endif
