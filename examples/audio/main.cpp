// Draws the spectrogram of a sound file, or of a sweep of its own.
#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <sndfile.hh>
#include <stdexcept>
#include <string>
#include <vector>

#include "spectrogram.hpp"

namespace {

using namespace kiln::literals;
using std::numbers::pi;

struct sound {
    int rate, channels;
    std::vector<float> samples;  // interleaved
};

sound read_sound(const std::string& path) {
    const auto failure = [&](const char* cause) {
        return std::runtime_error("cannot read " + path + ": " + cause);
    };
    SndfileHandle file(path);
    if (file.error() != 0) throw failure(file.strError());
    sound result{file.samplerate(), file.channels(), {}};
    // A stream's header does not know its length.
    std::vector<float> block(4096 * result.channels);
    while (const sf_count_t count = file.read(block.data(), std::ssize(block)))
        result.samples.insert(result.samples.end(), block.begin(), block.begin() + count);
    if (file.error() != 0) throw failure(file.strError());
    if (result.samples.empty()) throw failure("it has no samples");
    if (!std::ranges::all_of(result.samples, [](float x) { return std::isfinite(x); }))
        throw failure("a sample is infinite or NaN");
    return result;
}

/// From 50 Hz to 7.5 kHz, with a faint third harmonic for as long as the rate can hold it.
sound make_sweep() {
    constexpr int rate = 16000, seconds = 6;
    sound result{rate, 1, {}};
    double phase = 0;
    for (int i = 0; i < rate * seconds; ++i) {
        const double hertz = 50 * std::pow(150, double(i) / (rate * seconds));
        phase += 2 * pi * hertz / rate;
        result.samples.push_back(0.8 * std::sin(phase) + (6 * hertz < rate ? 0.05 * std::sin(3 * phase) : 0));
    }
    return result;
}

/// A low pass, a band pass and a high pass, each the bilinear transform of a second-order section.
auto design_filters(int rate) {
    constexpr double corners[] = {400, 1500, 5000}, qualities[] = {0.707, 2, 0.707};
    auto filters = kiln::empty<float>(kiln::shape(5_c, 3_c));
    for (int band = 0; band < 3; ++band) {
        const double t = std::tan(pi * std::min(corners[band] / rate, 0.45)), width = t / qualities[band];
        const double above[3][3] = {{t * t, 2 * t * t, t * t}, {width, 0, -width}, {1, -2, 1}};
        const double below[3] = {1 + width + t * t, 2 * (t * t - 1), 1 - width + t * t};
        for (int i = 0; i < 5; ++i) filters(i, band) = (i < 3 ? above[band][i] : below[i - 2]) / below[0];
    }
    return filters;
}

/// Hann's, scaled so that a sine's bin has the sine's amplitude.
std::array<float, audio::frame_length> make_window() {
    std::array<float, audio::frame_length> window{};
    for (int i = 0; i < audio::frame_length; ++i)
        window[i] = 2 * (1 - std::cos(2 * pi * i / audio::frame_length)) / audio::frame_length;
    return window;
}

void write_png(const std::string& path, const std::uint8_t* rgb, png_uint_32 height, png_uint_32 width) {
    const auto failure = [&](const char* cause) {
        return std::runtime_error("cannot write " + path + ": " + cause);
    };
    png_image image{};
    image.version = PNG_IMAGE_VERSION, image.format = PNG_FORMAT_RGB, image.flags = PNG_IMAGE_FLAG_FAST;
    image.height = height, image.width = width;
    std::FILE* const file = std::fopen(path.c_str(), "wb");
    if (file == nullptr) throw failure(std::strerror(errno));
    const bool is_written = png_image_write_to_stdio(&image, file, 0, rgb, 0, nullptr) != 0;
    if (std::fclose(file) != 0) throw failure(std::strerror(errno));
    if (!is_written) throw failure(image.message);
}

void run(const sound& in, const std::string& out_path) {
    const kiln::index length = std::ssize(in.samples) / in.channels;
    const auto window = make_window();
    const auto filters = design_filters(in.rate);
    const auto picture =
        audio::spectrogram(kiln::view(in.samples.data(), kiln::shape(length, in.channels)), filters, window);
    write_png(out_path, picture.data(), picture.extent(0), picture.extent(1));
    std::printf("wrote %s: %td x %td, %.2f s across and 0 to %g Hz upwards\n", out_path.c_str(),
                picture.extent(1), picture.extent(0), double(length) / in.rate, in.rate / 2.0);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc > 3) {
        std::fputs("usage: audio [SOUND [OUT.png]]\n", stderr);
        return 2;
    }
    try {
        run(argc > 1 ? read_sound(argv[1]) : make_sweep(), argc > 2 ? argv[2] : "spectrogram.png");
    } catch (const std::exception& error) {
        std::fprintf(stderr, "audio: %s\n", error.what());
        return 1;
    }
    return 0;
}
