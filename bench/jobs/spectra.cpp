// Batches of real FFTs, beside FFTW's measured plans. Both write each bin as a pair of floats.
#include "job.hpp"

#ifdef WITH_FFTW
#include <fftw3.h>
#endif

constexpr kiln::kernel spectra{[](value x) {
    const kiln::complex z = rfft(x, -1);
    return kiln::stack({z.re, z.im}, -1);
}};

template <class Length>
void run(const char* name, int count, Length length) {
    const int n = Length::value, bins = n / 2 + 1;
    floats x = noise(count * n, -1, 1, 1), ours(count * bins * 2);
    std::vector<peer> peers;
#ifdef WITH_FFTW
    // Its own memory is aligned. Planning writes over it.
    float* const in = fftwf_alloc_real(x.size());
    fftwf_complex* const out = fftwf_alloc_complex(count * bins);
    auto* const plan =
        fftwf_plan_many_dft_r2c(1, &n, count, in, nullptr, 1, n, out, nullptr, 1, bins, FFTW_MEASURE);
    std::copy(x.begin(), x.end(), in);
    peers.push_back(
        {"FFTW", [&] { fftwf_execute(plan); }, [&] { return max_diff(ours.data(), *out, ours.size()); }});
#endif
    EXPLAIN(spectra, shaped(x, count, length));
    race(name, 2e-5, [&] { spectra.into(shaped(ours, count, bins, 2_c))(shaped(x, count, length)); }, peers);
#ifdef WITH_FFTW
    fftwf_destroy_plan(plan), fftwf_free(in), fftwf_free(out);
#endif
}

int main() {
    run("3,000 real FFTs of 400", 3000, 400_c);
    run("3,000 real FFTs of 512", 3000, 512_c);
    return failures;
}
