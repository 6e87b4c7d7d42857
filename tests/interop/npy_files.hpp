#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include "kiln/interop/npy.hpp"

namespace npy_files {

/// A file's bytes, with the header as given.
inline std::string make(std::string header, const std::string& data, int version = 1) {
    header += '\n';
    std::string bytes = std::string("\x93NUMPY") + static_cast<char>(version) + '\0';
    for (int i = 0; i < (version == 1 ? 2 : 4); ++i) bytes += static_cast<char>(header.size() >> (8 * i));
    return bytes + header + data;
}

template <class T, int Rank>
auto load(const std::string& bytes) {
    std::istringstream in(bytes);
    return kiln::detail::npy_reader(in, std::ssize(bytes), "").load<T, Rank>();
}

/// Whatever the bytes, each load either fails with kiln::error or gives no more than they could hold.
/// Returns how many succeeded.
inline int load_every_way(const std::string& bytes) {
    const auto attempt = [&bytes](auto load_one) {
        try {
            const auto t = load_one(bytes);
            if (t.size() * sizeof(*t.data()) > bytes.size()) std::abort();
            return 1;
        } catch (const kiln::error&) {
            return 0;
        }
    };
    return attempt(load<float, 2>) + attempt(load<std::int16_t, 3>) + attempt(load<bool, 1>) +
           attempt(load<double, 0>);
}

struct folder {
    folder() { std::filesystem::create_directory(path); }
    ~folder() { std::filesystem::remove_all(path); }

    auto entries() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

    const std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("kiln-npy-" + std::to_string(std::random_device{}()));
};

}  // namespace npy_files
