#include "image_file.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "pnm.hpp"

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

image decode_with_stb(std::string_view file, const std::string& format) {
    int width = 0;
    int height = 0;
    int stored = 0;  // grey or RGB, then alpha if the count is even
    const std::unique_ptr<stbi_us, decltype(&stbi_image_free)> decoded(
        stbi_load_16_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), static_cast<int>(file.size()),
                                 &width, &height, &stored, 0),
        stbi_image_free);
    if (!decoded)
        throw std::runtime_error("the " + format + " file is damaged, or of a kind that stb cannot decode");

    image picture{height, width, stored < 3 ? 1 : 3, {}, {}};
    const stbi_us* next = decoded.get();
    for (std::ptrdiff_t pixel = 0; pixel < picture.height * picture.width; ++pixel) {
        for (int c = 0; c < picture.channels; ++c) picture.samples.push_back(to_byte(*next++, 65535));
        if (stored > picture.channels) picture.alpha.push_back(to_byte(*next++, 65535));
    }
    return picture;
}

image decode(std::string_view file) {
    if (file.starts_with("\x89PNG")) return decode_with_stb(file, "PNG");
    if (file.starts_with("\xff\xd8")) return decode_with_stb(file, "JPEG");
    if (is_pnm(file)) return decode_pnm(file);
    throw std::runtime_error(file.empty() ? "the file is empty" : "not a PNG, JPEG or PNM file");
}

std::string encode_png(const image& picture) {
    std::vector<std::uint8_t> pixels;
    const std::uint8_t* next = picture.samples.data();
    for (std::ptrdiff_t pixel = 0; pixel < picture.height * picture.width; ++pixel) {
        for (int c = 0; c < picture.channels; ++c) pixels.push_back(*next++);
        if (!picture.alpha.empty()) pixels.push_back(picture.alpha[pixel]);
    }
    // stb counts in int, and its output buffer grows by doubling.
    if (pixels.size() + picture.height > INT_MAX / 4)
        throw std::runtime_error("the picture is too large for stb");

    std::string png;
    const auto append = [](void* to, void* bytes, int count) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), count);
    };
    const int stored = picture.channels + (picture.alpha.empty() ? 0 : 1);
    if (stbi_write_png_to_func(append, &png, static_cast<int>(picture.width),
                               static_cast<int>(picture.height), stored, pixels.data(), 0) == 0)
        throw std::runtime_error("out of memory");
    return png;
}

}  // namespace

image read_image(const std::string& path) {
    try {
        return decode(read_file(path));
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot read " + path + ": " + error.what());
    }
}

void write_png(const std::string& path, const image& picture) {
    try {
        write_file(path, encode_png(picture));
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot write " + path + ": " + error.what());
    }
}

}  // namespace photo
