// What a save does to the file that was there, and to its folder.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#if defined(__linux__)
#include <sys/xattr.h>
#endif

#include <csignal>

#include "interop/checks.hpp"
#include "interop/npy_files.hpp"
#include "support/child.hpp"

namespace fs = std::filesystem;
using support::status_of_child;

namespace {

void save(const fs::path& path, int count) { kiln::save_npy(path, checks::counting<float>(count)); }
kiln::index count_in(const fs::path& path) { return kiln::load_npy<float, 1>(path).size(); }

std::string text_of(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

struct stat status_of(const fs::path& path) {
    struct stat status{};
    REQUIRE(stat(path.c_str(), &status) == 0);
    return status;
}

/// A folder in which one file has two elements.
struct saved_once : npy_files::folder {
    saved_once() { save(file, 2); }

    const fs::path file = path / "a.npy";
};

}  // namespace

TEST_CASE_METHOD(saved_once, "each name of a file sees a save") {
    fs::create_hard_link(file, path / "b.npy");
    save(file, 1);
    CHECK(count_in(path / "b.npy") == 1);
    CHECK(fs::equivalent(file, path / "b.npy"));
}

TEST_CASE_METHOD(saved_once, "saves to a redirected stream follow what it holds, as in a pipe") {
    const fs::path log = path / "log";
    const auto save_twice = [&] {
        if (std::freopen(log.c_str(), "w", stdout) == nullptr) return false;
        std::fputs("before", stdout);
        save("/dev/stdout", 2);
        save("/dev/stdout", 2);
        return true;
    };
    CHECK(status_of_child(save_twice) == 0);
    CHECK(text_of(log) == "before" + text_of(file) + text_of(file));
    CHECK(entries() == 2);
}

TEST_CASE_METHOD(saved_once, "a save removes what a killed one left, and no live draft") {
    using kiln::detail::draft_name;
    const kiln::detail::descriptor live(open(draft_name(file, 0).c_str(), O_CREAT | O_WRONLY, 0600));
    REQUIRE(flock(live.get(), LOCK_EX) == 0);
    std::ofstream(draft_name(file, 1)) << "half";
    std::ofstream(draft_name(file, 2)) << "half";
    save(file, 3);
    CHECK(count_in(file) == 3);
    CHECK(live.is_named(draft_name(file, 0)));
    CHECK(entries() == 2);
}

TEST_CASE_METHOD(saved_once, "a killed save leaves the old file, and no draft for long") {
    const auto die_midway = [&] {
        const rlimit small{1000, 1000};
        setrlimit(RLIMIT_FSIZE, &small);
        std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
        save(file, 10000);
        return true;
    };
    CHECK(status_of_child(die_midway) == 128 + SIGKILL);
    CHECK(count_in(file) == 2);
#if defined(O_TMPFILE)
    if (kiln::detail::descriptor(open(path.c_str(), O_TMPFILE | O_WRONLY, 0600)).is_open())
        CHECK(entries() == 1);
#endif
    save(file, 3);
    CHECK(entries() == 1);
}

#if defined(__linux__)
TEST_CASE_METHOD(saved_once, "a save through a descriptor reaches the open file") {
    const kiln::detail::descriptor held(open(file.c_str(), O_RDWR));
    const fs::path by_number = "/dev/fd/" + std::to_string(held.get());
    save(by_number, 4);
    save(by_number, 3);
    CHECK(count_in(by_number) == 3);
    CHECK(count_in(file) == 3);
    CHECK(entries() == 1);
}

// These are hidden, since they need root. extra.cmake runs them as a test of their own.
TEST_CASE_METHOD(saved_once, "root's save keeps the owner, the mode and the attributes", "[.root]") {
    REQUIRE((chown(file.c_str(), 1234, 5678) == 0 && chmod(file.c_str(), 0640) == 0));
    const bool has_attribute = setxattr(file.c_str(), "user.origin", "lab", 3, 0) == 0;
    const auto inode = status_of(file).st_ino;
    save(file, 3);
    const auto after = status_of(file);
    CHECK((after.st_uid == 1234 && after.st_gid == 5678 && (after.st_mode & 07777) == 0640));
    CHECK(after.st_ino != inode);
    CHECK(getxattr(file.c_str(), "user.origin", nullptr, 0) == (has_attribute ? 3 : -1));
}

TEST_CASE_METHOD(saved_once, "another user may save just if the file is writable, and does not take it",
                 "[.root]") {
    const auto save_as_other = [&](int count) {
        return status_of_child([&] { return setuid(1234) == 0 && (save(file, count), true); });
    };
    for (const int folder_mode : {0777, 0755}) {
        save(file, 2);
        REQUIRE((chmod(path.c_str(), folder_mode) == 0 && chmod(file.c_str(), 0644) == 0));
        CHECK(save_as_other(3) == 1);
        CHECK(count_in(file) == 2);
        REQUIRE(chmod(file.c_str(), 0666) == 0);
        CHECK(save_as_other(3) == 0);
        CHECK(count_in(file) == 3);
        CHECK(status_of(file).st_uid == 0);
        CHECK(entries() == 1);
    }
}
#endif
