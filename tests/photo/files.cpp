// The photo example's reading and writing of files.
#include <stb_image_write.h>

#include <cstdio>
#include <fstream>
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

void check_refused(const std::string& content, const std::string& cause) {
    CHECK_THROWS_WITH(read_bytes(content), "cannot read photo_files_test.tmp: " + cause);
}

void append_to_string(void* to, void* data, int count) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), count);
}

}  // namespace

TEST_CASE("every kind of PNM is scaled by its maximum value") {
    CHECK(read_bytes("P1 3 1 01 0").samples == bytes{255, 0, 255});
    CHECK(read_bytes("P2\r\n# made by hand\r\n3 1\r\n15\r\n0 5 15\r\n").samples == bytes{0, 85, 255});
    CHECK(read_bytes("P3 1 1 255 1 2 3").samples == bytes{1, 2, 3});
    CHECK(read_bytes("P4 2 2\n\x80\x40").samples == bytes{0, 255, 255, 0});
    CHECK(read_bytes("P5 2 1 1023\n\x03\xff\x01\x00"s).samples == bytes{255, 64});
    CHECK(read_bytes("P6 1 1 255\n\n #").samples == bytes{'\n', ' ', '#'});
    CHECK(read_bytes("P5\r\n2 1\r\n255\r\nab").samples == bytes{'a', 'b'});
}

TEST_CASE("a damaged PNM is refused") {
    check_refused("P6 2 1 255\n12345", "the PNM file is truncated");
    check_refused("P6 4000000000 4000000000 255\n123", "the PNM file is truncated");
    check_refused("P2 2 1 255 7", "the PNM file is truncated");
    check_refused("P5 0 1 255\n", "the picture has no pixels");
    check_refused("P5 -1 1 255\n", "the PNM file has a malformed number");
    check_refused("P5 1 1 0\na", "the PNM maximum value is not from 1 to 65535");
    check_refused("P2 1 1 15 16", "a PNM sample is above the file's maximum value");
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
    std::string jpeg;
    std::string png;
    stbi_write_jpg_to_func(append_to_string, &jpeg, 64, 64, 3, noise.data(), 90);
    stbi_write_png_to_func(append_to_string, &png, 64, 64, 3, noise.data(), 0);
    CHECK(read_bytes(jpeg).samples.size() == noise.size());
    CHECK(read_bytes(png).samples == noise);
    check_refused(jpeg.substr(0, jpeg.size() / 2),
                  "the JPEG file is damaged, or of a kind that stb cannot decode");
    check_refused(png.substr(0, png.size() / 2),
                  "the PNG file is damaged, or of a kind that stb cannot decode");
}
