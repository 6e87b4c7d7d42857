#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

#include "kiln/kiln.hpp"

namespace kiln::KILN_DETAIL {

/// Streams do not say why they failed, but the system call under them does.
inline std::error_code stream_failure() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

template <class Write>
std::error_code write_file(const std::filesystem::path& path, Write& write) {
    errno = 0;
    std::ofstream out(path, std::ios::binary);
    if (!out) return stream_failure();
    write(out);
    out.close();
    return out ? std::error_code{} : stream_failure();
}

/// A new folder in `parent`, removed with its contents. Making one is the portable way to claim a name.
class scratch_folder {
public:
    scratch_folder(const std::filesystem::path& parent, std::error_code& problem) {
        for (int attempt = 0; !is_made_; ++attempt) {
            path_ = parent / (".kiln-save-" + std::to_string(attempt));
            is_made_ = std::filesystem::create_directory(path_, problem);
            if (problem && problem != std::errc::file_exists) return;
        }
    }
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder() {
        std::error_code ignored;
        if (is_made_) std::filesystem::remove_all(path_, ignored);
    }

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    bool is_made_ = false;
};

/// Has `write(std::ostream&)` fill a file that takes the place of `path` only once it is complete. Symbolic
/// links and permissions are kept. A device or a pipe is written directly.
template <class Write>
std::error_code replace_file(std::filesystem::path path, Write write) {
    namespace fs = std::filesystem;
    std::error_code problem;
    const fs::file_status old = fs::status(path, problem);
    if (!fs::status_known(old)) return problem;
    if (fs::exists(old) && !fs::is_regular_file(old)) return write_file(path, write);
    // A rename would go around the file's write protection.
    if (fs::exists(old) && !std::ofstream(path, std::ios::app)) return stream_failure();
    while (fs::is_symlink(path, problem)) {
        path = path.parent_path() / fs::read_symlink(path, problem);
        if (problem) return problem;
    }

    const scratch_folder scratch(path.parent_path(), problem);
    if (problem) return problem;
    // Nobody else may read the draft of a private file. Not every file system has permissions.
    std::error_code ignored;
    fs::permissions(scratch.path(), fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    ignored);
    const fs::path draft = scratch.path() / "draft";
    problem = write_file(draft, write);
    if (problem) return problem;
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    fs::rename(draft, path, problem);
    return problem;
}

}  // namespace kiln::KILN_DETAIL
