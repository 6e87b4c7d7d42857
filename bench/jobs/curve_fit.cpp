// Gauss-Newton's normal equations for a exp(-b t) cos(c t + d) on 100,000 samples.
// The Jacobian is derived by hand.
#include "job.hpp"

constexpr kiln::kernel normal{[](value p, value t, value y) {
    const value a = select(p, 0, 0), decay = exp(-select(p, 0, 1) * t),
                phase = select(p, 0, 2) * t + select(p, 0, 3);
    const value c = decay * cos(phase), s = decay * sin(phase),
                j = kiln::stack({c, -a * t * c, -a * t * s, -a * s}, 1);
    return std::tuple{matmul(transpose(j), j), matmul(y - a * c, j)};
}};

[[gnu::noinline]] void plain(const double* p, const double* t, const double* y, double* o, int n) {
    double sums[20] = {};
    for (int i = 0; i < n; ++i) {
        const double decay = std::exp(-p[1] * t[i]), phase = p[2] * t[i] + p[3], c = decay * std::cos(phase),
                     s = decay * std::sin(phase);
        const double j[5] = {c, -p[0] * t[i] * c, -p[0] * t[i] * s, -p[0] * s, y[i] - p[0] * c};
        for (int r = 0; r < 5; ++r)
            for (int k = 0; k < 4; ++k) sums[4 * r + k] += j[r] * j[k];
    }
    std::copy_n(sums, 20, o);
}

int main() {
    const int n = 100000;
    std::vector<double> p{1, .5, 6, .1}, t(n), y(n), ours(20), theirs(20);
    for (int i = 0; i < n; ++i) t[i] = 5. * i / n, y[i] = 1.2 * std::exp(-.4 * t[i]) * std::cos(6.1 * t[i]);
    EXPLAIN(normal, p, t, y);
    race("Gauss-Newton J'J, J'r", 1e-7,
         [&] { normal.into(shaped(ours, 4, 4), kiln::view(&ours[16], kiln::shape(4)))(p, t, y); },
         {{"plain", [&] { plain(p.data(), t.data(), y.data(), theirs.data(), n); },
           [&] { return max_diff(ours, theirs); }}});
    return failures;
}
