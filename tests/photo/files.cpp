// The photo example's reading and writing of files.
#include <cassert>
// Second, or it would declare the C library's part of `assert` in its own namespace.
#include <Magick++.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "image_file.hpp"
#include "support/test.hpp"

namespace {

using namespace std::string_literals;
using bytes = std::vector<std::uint8_t>;

/// A file in the working directory that lasts as long as this object.
struct scratch_file {
    std::string path = "photo_files_test.tmp";
    ~scratch_file() { std::remove(path.c_str()); }
};

photo::image read_bytes(const std::string& content) {
    const scratch_file file;
    std::ofstream(file.path, std::ios::binary) << content;
    return photo::read_image(file.path);
}

/// `cause` is how the message starts. The rest is in ImageMagick's words.
void check_refused(const std::string& content, const std::string& cause) {
    std::string said;
    try {
        read_bytes(content);
    } catch (const std::runtime_error& problem) {
        said = problem.what();
    }
    const std::string expected = "cannot read photo_files_test.tmp: " + cause;
    CHECK(said.substr(0, expected.size()) == expected);
}

std::string encode(const std::string& format, int width, int height, const std::string& channels,
                   const bytes& samples) {
    Magick::InitializeMagick(nullptr);
    Magick::Image picture(width, height, channels, Magick::CharPixel, samples.data());
    picture.quality(100);
    Magick::Blob file;
    picture.write(&file, format, 8);
    return {static_cast<const char*>(file.data()), file.length()};
}

/// Adds an EXIF segment that holds only the orientation.
std::string with_orientation(std::string jpeg, int orientation) {
    return jpeg.insert(2, "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s +
                              static_cast<char>(orientation) + std::string(6, 0));
}

}  // namespace

TEST_CASE("every kind of PNM is scaled by its maximum value") {
    CHECK(read_bytes("P1 3 1 01 0").samples == bytes{255, 0, 255});
    CHECK(read_bytes("P2\r\n# made by hand\r\n3 1\r\n15\r\n0 5 15\r\n").samples == bytes{0, 85, 255});
    CHECK(read_bytes("P3 1 1 255 1 2 3").samples == bytes{1, 2, 3});
    CHECK(read_bytes("P4 2 2\n\x80\x40").samples == bytes{0, 255, 255, 0});
    CHECK(read_bytes("P5 2 1 1023\n\x03\xff\x01\x00"s).samples == bytes{255, 64});
    CHECK(read_bytes("P6 1 1 255\n\n #").samples == bytes{'\n', ' ', '#'});
}

TEST_CASE("a damaged PNM is refused") {
    for (const char* const file : {"P6 2 1 255\n12345", "P6 4000000000 4000000000 255\n123"})
        check_refused(file, "the PPM file is damaged");
    for (const char* const file : {"P2 2 1 255 7", "P5 0 1 255\n", "P5 -1 1 255\n", "P5 1 1 0\na"})
        check_refused(file, "the PGM file is damaged");
    check_refused("", "the file is empty");
    check_refused("GIF89a", "not a PNG, JPEG or PNM file");
}

TEST_CASE("a PNG keeps its samples and its alpha") {
    for (const photo::image& picture :
         {photo::image{2, 1, 1, {1, 2}, {}}, photo::image{1, 2, 1, {1, 2}, {3, 4}},
          photo::image{1, 2, 3, {1, 2, 3, 4, 5, 255}, {}},
          photo::image{2, 1, 3, {1, 2, 3, 4, 5, 6}, {0, 255}}}) {
        const scratch_file file;
        photo::write_png(file.path, picture);
        const photo::image back = photo::read_image(file.path);
        CHECK((back.height == picture.height && back.width == picture.width &&
               back.channels == picture.channels));
        CHECK(back.samples == picture.samples);
        CHECK(back.alpha == picture.alpha);
    }
}

TEST_CASE("a JPEG or PNG is read whole or not at all") {
    bytes noise(std::size_t{64} * 64 * 3);
    for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<std::uint8_t>(i * i / 7);
    const std::string jpeg = encode("JPEG", 64, 64, "RGB", noise);
    const std::string png = encode("PNG", 64, 64, "RGB", noise);
    CHECK(read_bytes(jpeg).samples.size() == noise.size());
    CHECK(read_bytes(png).samples == noise);
    check_refused(jpeg.substr(0, jpeg.size() / 2), "the JPEG file is damaged");
    check_refused(png.substr(0, png.size() / 2), "the PNG file is damaged");

    // The last byte of the checksums of the first chunk, of the chunk before the end, and of the end.
    for (const std::size_t at : {std::size_t{32}, png.size() - 13, png.size() - 1}) {
        std::string flipped = png;
        flipped[at] ^= 1;
        check_refused(flipped, "the PNG file is damaged");
    }
    check_refused(std::string(png).insert(33, "\0\0\0\3tEXta\0b\0\0\0\0"s), "the PNG file is damaged");
    // Apple's variant, which holds blue where red belongs.
    check_refused(std::string(png).insert(8, "\0\0\0\4CgBI\x50\0\x20\x06\x2c\xb8\x77\x66"s),
                  "the PNG file is damaged or unsupported");
}

TEST_CASE("a JPEG is turned upright") {
    // Four flat blocks, 16 wide and 8 high, numbered 0 and 1 above 2 and 3.
    bytes blocks;
    for (int y = 0; y < 16; ++y)
        for (int x = 0; x < 32; ++x) blocks.push_back(static_cast<std::uint8_t>(80 * (y / 8 * 2 + x / 16)));
    const std::string jpeg = encode("JPEG", 32, 16, "I", blocks);

    // For orientations 1 to 8 of the EXIF standard: the blocks at the top left and the top right.
    constexpr std::array<std::array<int, 2>, 8> corners{
        {{0, 1}, {1, 0}, {3, 2}, {2, 3}, {0, 2}, {2, 0}, {3, 1}, {1, 3}}};
    for (int orientation = 1; orientation <= 8; ++orientation) {
        CAPTURE(orientation);
        const photo::image upright = read_bytes(with_orientation(jpeg, orientation));
        REQUIRE(upright.width == (orientation <= 4 ? 32 : 16));
        CHECK(std::abs(upright.samples[0] - 80 * corners[orientation - 1][0]) <= 2);
        CHECK(std::abs(upright.samples[upright.width * upright.channels - 1] -
                       80 * corners[orientation - 1][1]) <= 2);
    }
}
