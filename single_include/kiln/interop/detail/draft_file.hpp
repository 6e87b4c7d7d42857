// A file that is written beside another, and then takes its place.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <utility>

#include "kiln/interop/detail/file_access.hpp"

#if !defined(_WIN32)
#include <fcntl.h>
#include <sys/file.h>
#endif

namespace kiln::KILN_DETAIL {

/// Names come from the target's, so that the next save finds what a killed one left. Each save that is under
/// way takes a slot.
inline std::filesystem::path draft_name(const std::filesystem::path& target, int slot) {
    const std::size_t hash = std::filesystem::hash_value(target.filename());
    return target.parent_path() / (".kiln-draft-" + std::to_string(hash) + "-" + std::to_string(slot));
}

#if !defined(_WIN32)

/// Closes a file descriptor, and leaves `errno` as it was.
class descriptor {
public:
    explicit descriptor(int number = -1) : number_(number) {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() { reset(-1); }

    int get() const { return number_; }
    bool is_open() const { return number_ >= 0; }

    void reset(int number) {
        const int cause = errno;
        if (is_open()) close(number_);
        number_ = number;
        errno = cause;
    }

    bool is_named(const std::filesystem::path& name) const {
        struct stat mine{};
        struct stat named{};
        return fstat(number_, &mine) == 0 && lstat(name.c_str(), &named) == 0 &&
               mine.st_dev == named.st_dev && mine.st_ino == named.st_ino;
    }

private:
    int number_;
};

/// Where the file system allows, a draft has no name until it is complete, and so dies with its process. One
/// that has a name is locked, which tells it from a dead one. A failure sets `errno`.
class draft_file {
public:
    explicit draft_file(std::filesystem::path target) : target_(std::move(target)) {}
    draft_file(const draft_file&) = delete;
    draft_file& operator=(const draft_file&) = delete;
    ~draft_file() {
        if (!name_.empty()) unlink(name_.c_str());
    }

    /// A stream for the caller to fill and close, or null. The draft has the access of the target, if any.
    std::FILE* open() {
        // For writing, since a rename would go around the target's write protection.
        const descriptor old(::open(target_.c_str(), O_WRONLY | O_CLOEXEC));
        if (!old.is_open() && errno != ENOENT) return nullptr;
        const mode_t mode = old.is_open() ? 0600 : 0666;
        if (!create_unnamed(mode) && !take_slot([&](const auto& name) { return create_named(name, mode); }))
            return nullptr;
        if (old.is_open() && !copy_access(old.get(), file_.get())) {
            errno = EPERM;
            return nullptr;
        }
        const int copy = fcntl(file_.get(), F_DUPFD_CLOEXEC, 0);
        return copy < 0 ? nullptr : fdopen(copy, "wb");
    }

    bool replace_target() {
        const auto give_name = [this](const std::filesystem::path& name) {
            return linkat(AT_FDCWD, unnamed_path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
        };
        if (name_.empty() && !take_slot(give_name)) return false;
        if (std::rename(name_.c_str(), target_.c_str()) != 0) return false;
        name_.clear();
        flock(file_.get(), LOCK_UN);  // closing would not do, if a child process has the descriptor too
        return true;
    }

private:
    std::string unnamed_path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

    bool create_unnamed([[maybe_unused]] mode_t mode) {
#if defined(O_TMPFILE)
        file_.reset(::open((target_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
#endif
        return file_.is_open() && ::access(unnamed_path().c_str(), F_OK) == 0 &&
               flock(file_.get(), LOCK_EX) == 0;
    }

    bool create_named(const std::filesystem::path& name, mode_t mode) {
        file_.reset(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
        if (!file_.is_open()) return false;
        const bool is_contested = flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!is_contested && file_.is_named(name)) return true;
        errno = EEXIST;  // before the lock, another save took it for dead
        return false;
    }

    /// Whether anything had the name.
    static bool remove_if_dead(const std::filesystem::path& name) {
        const descriptor other(::open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        if (other.is_open() && flock(other.get(), LOCK_EX | LOCK_NB) == 0 && other.is_named(name))
            unlink(name.c_str());
        return other.is_open();
    }

    template <class Create>
    bool take_slot(const Create& create) {
        for (int slot = 0; remove_if_dead(draft_name(target_, slot));) ++slot;
        for (int slot = 0;; ++slot) {
            std::filesystem::path name = draft_name(target_, slot);
            if (create(name)) {
                name_ = std::move(name);
                return true;
            }
            if (errno != EEXIST) return false;
        }
    }

    std::filesystem::path target_;
    std::filesystem::path name_;
    descriptor file_;
};

inline std::FILE* open_to_write(const std::filesystem::path& path) { return std::fopen(path.c_str(), "wb"); }

#else

inline std::FILE* open_to_write(const std::filesystem::path& path) { return _wfopen(path.c_str(), L"wb"); }

/// Windows removes no file that is open, which tells a live draft from a dead one.
class draft_file {
public:
    explicit draft_file(std::filesystem::path target) : target_(std::move(target)) {}
    draft_file(const draft_file&) = delete;
    draft_file& operator=(const draft_file&) = delete;
    ~draft_file() { _wremove(name_.c_str()); }

    std::FILE* open() {
        std::error_code problem;
        for (int slot = 0; slot == 0 || std::filesystem::exists(name_, problem); ++slot) {
            name_ = draft_name(target_, slot);
            _wremove(name_.c_str());
        }
        return open_to_write(name_);
    }

    bool replace_target() {
        std::error_code problem;
        std::filesystem::rename(name_, target_, problem);
        errno = problem.default_error_condition().value();
        return !problem;
    }

private:
    std::filesystem::path target_;
    std::filesystem::path name_;
};

#endif

}  // namespace kiln::KILN_DETAIL
