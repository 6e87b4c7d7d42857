// One stream-and-collide step of D2Q9 on a periodic 512 x 1000 grid, stored as (9, h, w).
#include "job.hpp"

constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr float weight[9] = {4 / 9.F,  1 / 9.F,  1 / 9.F,  1 / 9.F, 1 / 9.F,
                             1 / 36.F, 1 / 36.F, 1 / 36.F, 1 / 36.F},
                omega = 1.7F;
template <class T>
[[gnu::always_inline]] constexpr void collide(std::array<T, 9>& f) {
    const T rho = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    const T ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / rho,
            uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / rho;
    const T base = 1 - 1.5F * (ux * ux + uy * uy);
    for (int i = 0; i < 9; ++i) {
        const T cu = 3.F * cx[i] * ux + 3.F * cy[i] * uy;
        f[i] += omega * (weight[i] * rho * (base + cu + .5F * cu * cu) - f[i]);
    }
}
constexpr std::array<value, 9> advance(value all) {
    std::array<value, 9> f;
    for (int i = 0; i < 9; ++i) f[i] = neighbor(select(all, 0, i), {-cy[i], -cx[i]}, kiln::border::wrap);
    collide(f);
    return f;
}
constexpr kiln::kernel step{[](value all) { return kiln::stack(advance(all), 0); }};
constexpr kiln::kernel step_planes{
    [](value all) { return std::apply([](auto... f) { return std::tuple{f...}; }, advance(all)); }};

[[gnu::noinline, gnu::flatten]] void plain(const float* __restrict s, float* __restrict o, long h, long w) {
    for (long y = 0; y < h; ++y) {
        const float* row[9];
        for (int i = 0; i < 9; ++i) row[i] = s + (i * h + (y - cy[i] + h) % h) * w;
        const auto cell = [&](long left, long x, long right) {
            std::array<float, 9> f;
            for (int i = 0; i < 9; ++i) f[i] = row[i][cx[i] > 0 ? left : cx[i] < 0 ? right : x];
            collide(f);
            for (int i = 0; i < 9; ++i) o[(i * h + y) * w + x] = f[i];
        };
        cell(w - 1, 0, 1), cell(w - 2, w - 1, 0);
        INDEPENDENT_STEPS
        for (long x = 1; x < w - 1; ++x) cell(x - 1, x, x + 1);
    }
}

int main() {
    const int h = 512, w = 1000;
    floats f = noise(9 * h * w, .1F, .12F, 1), ours(f.size()), theirs(f.size());
    const auto in = shaped(f, 9_c, h, w);
    const auto o = [&](int i) { return kiln::view(&ours[i * h * w], kiln::shape(h, w)); };
    const peer loop{"plain", [&] { plain(f.data(), theirs.data(), h, w); },
                    [&] { return max_diff(ours, theirs); }};
    EXPLAIN(step, in);
    EXPLAIN(step_planes, in);
    race("D2Q9, stack", 1e-5, [&] { step.into(shaped(ours, 9_c, h, w))(in); }, {loop});
    std::ranges::fill(ours, 0);
    race("D2Q9, nine results", 1e-5,
         [&] { step_planes.into(o(0), o(1), o(2), o(3), o(4), o(5), o(6), o(7), o(8))(in); }, {loop});
    return failures;
}
