#include "image_file.hpp"

#include <Magick++.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace photo {
namespace {

struct close_file {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string read_file(const std::string& path) {
    const std::unique_ptr<std::FILE, close_file> file(std::fopen(path.c_str(), "rb"));
    if (!file) throw std::runtime_error(std::strerror(errno));
    std::string bytes;
    char block[1 << 16];
    while (const std::size_t count = std::fread(block, 1, sizeof(block), file.get())) {
        bytes.append(block, count);
        if (bytes.size() > INT_MAX) throw std::runtime_error("the file is larger than 2 GiB");
    }
    if (std::ferror(file.get()) != 0) throw std::runtime_error(std::strerror(errno));
    return bytes;
}

void write_file(const std::string& path, std::string_view bytes) {
    std::FILE* const file = std::fopen(path.c_str(), "wb");
    if (file == nullptr) throw std::runtime_error(std::strerror(errno));
    const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
    if (std::fclose(file) == 0 && written) return;

    const std::string cause = std::strerror(errno);
    std::error_code ignored;
    if (is_regular_file(std::filesystem::symlink_status(path, ignored)))
        std::filesystem::remove(path, ignored);
    throw std::runtime_error(cause);
}

/// Which decoder to use. ImageMagick has many more, and some of them open other files or run programs.
std::string format_of(std::string_view file) {
    if (file.empty()) throw std::runtime_error("the file is empty");
    MagickCore::ExceptionInfo* const ignored = MagickCore::AcquireExceptionInfo();
    const auto* const magic =
        MagickCore::GetMagicInfo(reinterpret_cast<const unsigned char*>(file.data()), file.size(), ignored);
    MagickCore::DestroyExceptionInfo(ignored);
    for (const char* const known : {"PNG", "JPEG", "PBM", "PGM", "PPM"})
        if (magic != nullptr && std::strcmp(MagickCore::GetMagicName(magic), known) == 0) return known;
    throw std::runtime_error("not a PNG, JPEG or PNM file");
}

/// ImageMagick's message, without the program's name before it or the place in its sources after it.
std::string cause_of(const Magick::Exception& problem) {
    std::string text = problem.what();
    text.erase(0, text.find(": ") + 2);
    return text.substr(0, std::min(text.find(" `"), text.find(" @ ")));
}

/// ImageMagick only warns of a truncated JPEG or of some bad checksums, as it does of an odd colour profile.
bool is_damage(const Magick::Exception& problem) {
    return dynamic_cast<const Magick::WarningCoder*>(&problem) == nullptr ||
           cause_of(problem).ends_with("CRC error");
}

Magick::Image decode_upright(std::string file) {
    const std::string format = format_of(file);
    // ImageMagick wants white space after the last number of a text file, which editors may leave out.
    if (file.starts_with("P2") || file.starts_with("P3")) file += '\n';
    Magick::Image source;
    source.magick(format);
    try {
        source.read(Magick::Blob(file.data(), file.size()));
    } catch (const Magick::Exception& first) {
        for (const Magick::Exception* problem = &first; problem != nullptr; problem = problem->nested()) {
            if (is_damage(*problem))
                throw std::runtime_error("the " + format +
                                         " file is damaged or unsupported: " + cause_of(*problem));
        }
    }
    source.autoOrient();
    return source;
}

bool has_alpha(const Magick::Image& source) {
#if MagickLibVersion >= 0x700
    return source.alpha();
#else
    return source.matte();
#endif
}

image to_bytes(Magick::Image source) {
    const bool is_grey = source.colorSpace() == Magick::GRAYColorspace;
    if (source.colorSpace() == Magick::CMYKColorspace) source.colorSpace(Magick::sRGBColorspace);

    const auto extract = [&source](const std::string& channels) {
        std::vector<std::uint8_t> samples(channels.size() * source.rows() * source.columns());
        source.write(0, 0, source.columns(), source.rows(), channels, Magick::CharPixel, samples.data());
        return samples;
    };
    return {static_cast<std::ptrdiff_t>(source.rows()), static_cast<std::ptrdiff_t>(source.columns()),
            is_grey ? 1 : 3, extract(is_grey ? "R" : "RGB"),
            has_alpha(source) ? extract("A") : std::vector<std::uint8_t>()};
}

std::string encode_png(const image& picture) {
    std::vector<std::uint8_t> pixels;
    const std::uint8_t* next = picture.samples.data();
    for (std::ptrdiff_t pixel = 0; pixel < picture.height * picture.width; ++pixel) {
        for (int c = 0; c < picture.channels; ++c) pixels.push_back(*next++);
        if (!picture.alpha.empty()) pixels.push_back(picture.alpha[pixel]);
    }
    const bool is_grey = picture.channels == 1;
    const bool is_opaque = picture.alpha.empty();
    Magick::Image target(picture.width, picture.height,
                         std::string(is_grey ? "I" : "RGB") + (is_opaque ? "" : "A"), Magick::CharPixel,
                         pixels.data());
    // Otherwise the encoder drops whatever channels and bits these pixels happen not to need.
    target.defineValue("png", "color-type", std::to_string((is_grey ? 0 : 2) + (is_opaque ? 0 : 4)));
    target.defineValue("png", "bit-depth", "8");
    target.defineValue("png", "exclude-chunks", "all");
    Magick::Blob png;
    target.write(&png, "PNG", 8);
    return {static_cast<const char*>(png.data()), png.length()};
}

}  // namespace

image read_image(const std::string& path) {
    Magick::InitializeMagick(nullptr);
    try {
        return to_bytes(decode_upright(read_file(path)));
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot read " + path + ": " + error.what());
    }
}

void write_png(const std::string& path, const image& picture) {
    Magick::InitializeMagick(nullptr);
    try {
        write_file(path, encode_png(picture));
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot write " + path + ": " + error.what());
    }
}

}  // namespace photo
