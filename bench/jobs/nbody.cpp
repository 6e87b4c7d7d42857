// All-pairs gravity for 4,096 bodies: as NumPy would say it, on (n, 3), and with one vector for each
// coordinate.
#include "job.hpp"

// [forces]
constexpr kiln::kernel forces{[](value p, value mass) {
    const value d = expand_dims(p, 0) - expand_dims(p, 1), r = rsqrt(sum(d * d, -1, kiln::keepdims) + .01F);
    return sum(d * (expand_dims(mass, 1) * r * r * r), 1);
}};
// [/forces]
constexpr kiln::kernel forces_split{[](value x, value y, value z, value mass) {
    const value dx = x - expand_dims(x, 1), dy = y - expand_dims(y, 1), dz = z - expand_dims(z, 1);
    const value r = rsqrt(dx * dx + dy * dy + dz * dz + .01F), s = mass * r * r * r;
    return kiln::stack({sum(dx * s, 1), sum(dy * s, 1), sum(dz * s, 1)}, 1);
}};

[[gnu::noinline]] void plain(const float* p, const float* mass, float* o, int n) {
    for (int i = 0; i < n; ++i) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; ++j) {
            const float dx = p[3 * j] - p[3 * i], dy = p[3 * j + 1] - p[3 * i + 1],
                        dz = p[3 * j + 2] - p[3 * i + 2];
            const float r = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + .01F), s = mass[j] * r * r * r;
            ax += dx * s, ay += dy * s, az += dz * s;
        }
        o[3 * i] = ax, o[3 * i + 1] = ay, o[3 * i + 2] = az;
    }
}

int main() {
    const int n = 4096;
    floats p = noise(3 * n, -1, 1, 1), mass = noise(n, 0, 1.F / n, 2), ours(3 * n), theirs(3 * n), x(n), y(n),
           z(n);
    for (int i = 0; i < n; ++i) x[i] = p[3 * i], y[i] = p[3 * i + 1], z[i] = p[3 * i + 2];
    const auto points = shaped(p, n, 3_c), out = shaped(ours, n, 3_c);
    const peer loop{"plain", [&] { plain(p.data(), mass.data(), theirs.data(), n); },
                    [&] { return max_diff(ours, theirs); }};
    EXPLAIN(forces, points, mass);
    EXPLAIN(forces_split, x, y, z, mass);
    race("N-body (n, 3_c)", 1e-4, [&] { forces.into(out)(points, mass); }, {loop});
    std::ranges::fill(ours, 0);
    race("N-body x, y, z", 1e-4, [&] { forces_split.into(out)(x, y, z, mass); }, {loop});
    return failures;
}
