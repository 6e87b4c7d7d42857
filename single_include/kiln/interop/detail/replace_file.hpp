#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include "kiln/interop/detail/draft_file.hpp"

namespace kiln::KILN_DETAIL {

/// Streams do not say why they failed, but the system call under them does.
inline std::error_code stream_failure() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

template <class Write>
std::error_code fill(std::FILE* stream, Write& write) {
    errno = 0;
    write(stream);
    return std::fflush(stream) == 0 && std::ferror(stream) == 0 ? std::error_code{} : stream_failure();
}

/// A null stream is one that could not be opened.
template <class Write>
std::error_code fill_and_close(std::FILE* stream, Write& write) {
    if (stream == nullptr) return stream_failure();
    const auto close = [](std::FILE* file) { std::fclose(file); };
    std::unique_ptr<std::FILE, decltype(close)> owner(stream, close);
    if (const std::error_code problem = detail::fill(stream, write)) return problem;
    return std::fclose(owner.release()) == 0 ? std::error_code{} : stream_failure();
}

template <class Write>
std::error_code replace_by_draft(const std::filesystem::path& target, Write& write) {
    draft_file draft(target);
    if (const std::error_code problem = detail::fill_and_close(draft.open(), write)) return problem;
    return draft.replace_target() ? std::error_code{} : stream_failure();
}

/// Whether the path is one such as /dev/fd/3, which stands for an open file and not for its name.
inline bool names_descriptor(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::string folder = std::filesystem::canonical(path.parent_path() / ".", ignored).generic_string();
    return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

/// `stdout` or `stderr`, if the path stands for one.
inline std::FILE* standard_stream(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::equivalent(path.parent_path(), "/dev/fd", ignored)) return nullptr;
    return path.filename() == "1" ? stdout : path.filename() == "2" ? stderr : nullptr;
}

/// The file may be writable though no other can stand in for it: its owner is someone else, its folder is
/// protected, or it is a mount point.
inline bool forbids_replacing(std::error_code problem) {
    return problem == std::errc::operation_not_permitted || problem == std::errc::permission_denied ||
           problem == std::errc::read_only_file_system || problem == std::errc::device_or_resource_busy;
}

/// Has `write(std::FILE*)` fill a file that takes the place of `path` only once it is complete. Where a new
/// file would differ from the old one in more than its contents, the old one is written in place.
template <class Write>
std::error_code replace_file(std::filesystem::path path, Write write) {
    namespace fs = std::filesystem;
    std::error_code problem;
    const fs::file_status old = fs::status(path, problem);
    if (!fs::status_known(old)) return problem;
    while (fs::is_symlink(path, problem) && !names_descriptor(path)) {
        path = path.parent_path() / fs::read_symlink(path, problem);
        if (problem) return problem;
    }
    // Opening it anew would wipe what the program has sent to a redirected stream.
    if (std::FILE* const stream = standard_stream(path)) return detail::fill(stream, write);

    if (!fs::exists(old)) return detail::replace_by_draft(path, write);
    if (fs::is_regular_file(old) && !names_descriptor(path) && fs::hard_link_count(path, problem) <= 1) {
        problem = detail::replace_by_draft(path, write);
        if (!forbids_replacing(problem)) return problem;
    }
    return detail::fill_and_close(open_to_write(path), write);
}

}  // namespace kiln::KILN_DETAIL
