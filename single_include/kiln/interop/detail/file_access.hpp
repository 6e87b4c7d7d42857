// Who may use a file: its owner, its mode, and the extended attributes that hold access lists and labels.
#pragma once

#include "kiln/kiln.hpp"

#if !defined(_WIN32)
#include <sys/stat.h>
#include <unistd.h>
#if defined(__linux__)
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <map>
#include <string>

namespace kiln::KILN_DETAIL {

#if defined(__linux__)
inline std::map<std::string, std::string> attributes_of(int file) {
    std::string buffer(XATTR_SIZE_MAX, '\0');
    const auto filled = [&buffer](ssize_t length) { return buffer.substr(0, length < 0 ? 0 : length); };
    const std::string names = filled(flistxattr(file, buffer.data(), buffer.size()));
    std::map<std::string, std::string> attributes;
    for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1)
        attributes[&names[at]] = filled(fgetxattr(file, &names[at], buffer.data(), buffer.size()));
    return attributes;
}

inline bool copy_attributes(int from, int to) {
    const auto wanted = attributes_of(from);
    for (const auto& [name, content] : attributes_of(to))
        if (!wanted.contains(name)) fremovexattr(to, name.c_str());
    for (const auto& [name, content] : wanted) fsetxattr(to, name.c_str(), content.data(), content.size(), 0);
    return attributes_of(to) == wanted;
}
#else
inline bool copy_attributes(int, int) { return true; }
#endif

/// Whether `to` ends with the same access as `from`. Some file systems refuse changes that change nothing,
/// and some ignore them, so only the outcome counts.
inline bool copy_access(int from, int to) {
    struct stat wanted{};
    struct stat got{};
    if (fstat(from, &wanted) != 0) return false;
    [[maybe_unused]] const int refused = fchown(to, wanted.st_uid, wanted.st_gid);
    if (!copy_attributes(from, to)) return false;
    fchmod(to, wanted.st_mode & 07777);
    return fstat(to, &got) == 0 && got.st_uid == wanted.st_uid && got.st_gid == wanted.st_gid &&
           got.st_mode == wanted.st_mode;
}

}  // namespace kiln::KILN_DETAIL
#endif
