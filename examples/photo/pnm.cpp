#include "pnm.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

namespace photo {
namespace {

constexpr const char* truncated = "the PNM file is truncated";

class scanner {
public:
    explicit scanner(std::string_view text) : rest_(text) {}

    std::size_t remaining() const { return rest_.size(); }

    unsigned byte() {
        if (rest_.empty()) throw std::runtime_error(truncated);
        const auto next = static_cast<unsigned char>(rest_.front());
        rest_.remove_prefix(1);
        return next;
    }

    unsigned number(std::size_t most_digits = std::string_view::npos) {
        skip_blanks();
        if (rest_.empty()) throw std::runtime_error(truncated);
        const std::string_view digits = rest_.substr(0, most_digits);
        unsigned value = 0;
        const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        if (error != std::errc{}) throw std::runtime_error("the PNM file has a malformed number");
        rest_.remove_prefix(stop - digits.data());
        return value;
    }

    /// One blank ends a header. CR LF counts as one only if a raster of this size then ends the file.
    void end_header(std::size_t raster_bytes) {
        skip_comment();
        if (rest_.starts_with("\r\n") && rest_.size() == raster_bytes + 2) byte();
        if (std::isspace(static_cast<int>(byte())) == 0)
            throw std::runtime_error("the PNM header is malformed");
    }

private:
    void skip_comment() {
        if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    }

    void skip_blanks() {
        for (skip_comment(); !rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front())) != 0;
             skip_comment())
            rest_.remove_prefix(1);
    }

    std::string_view rest_;
};

/// In a bitmap 1 is black, and a binary row is padded to whole bytes.
void read_bits(scanner& in, bool binary, image& picture) {
    if (binary) in.end_header((picture.width + 7) / 8 * picture.height);
    unsigned packed = 0;
    for (std::size_t i = 0; i < picture.samples.size(); ++i) {
        const std::size_t bit = i % picture.width % 8;
        if (binary && bit == 0) packed = in.byte();
        const unsigned black = binary ? (packed >> (7 - bit)) & 1 : in.number(1);
        if (black > 1) throw std::runtime_error("a PBM sample is neither 0 nor 1");
        picture.samples[i] = to_byte(1 - black, 1);
    }
}

void read_levels(scanner& in, bool binary, image& picture) {
    const unsigned white = in.number();
    if (white == 0 || white > 65535) throw std::runtime_error("the PNM maximum value is not from 1 to 65535");
    const bool wide = white > 255;
    if (binary) in.end_header(picture.samples.size() * (wide ? 2 : 1));
    for (std::uint8_t& sample : picture.samples) {
        unsigned level = binary ? in.byte() : in.number();
        if (binary && wide) level = 256 * level + in.byte();
        if (level > white) throw std::runtime_error("a PNM sample is above the file's maximum value");
        sample = to_byte(level, white);
    }
}

}  // namespace

bool is_pnm(std::string_view file) {
    return file.size() >= 2 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6';
}

image decode_pnm(std::string_view file) {
    const char kind = file[1];
    scanner in(file.substr(2));
    image picture;
    picture.width = in.number();
    picture.height = in.number();
    picture.channels = kind == '3' || kind == '6' ? 3 : 1;
    if (picture.width == 0 || picture.height == 0) throw std::runtime_error("the picture has no pixels");

    // A sample takes at least a bit, which bounds what a false header can make us allocate.
    const std::size_t row = picture.width * picture.channels;
    if (static_cast<std::size_t>(picture.height) > 8 * in.remaining() / row)
        throw std::runtime_error(truncated);
    picture.samples.resize(row * picture.height);

    const bool binary = kind >= '4';
    if (kind == '1' || kind == '4')
        read_bits(in, binary, picture);
    else
        read_levels(in, binary, picture);
    return picture;
}

}  // namespace photo
