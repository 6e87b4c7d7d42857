// Damaged files and failed saves. with_numpy.py checks sound files against NumPy.
#include <sys/resource.h>

#include <csignal>

#include "interop/checks.hpp"
#include "interop/npy_files.hpp"

namespace fs = std::filesystem;
using npy_files::make;

namespace {

std::string floats(const std::string& shape, int bytes, const std::string& descr = "'<f4'") {
    return make("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }",
                std::string(bytes, 0));
}

auto load(const std::string& bytes) { return npy_files::load<float, 2>(bytes); }

}  // namespace

TEST_CASE("headers from other writers are read") {
    const std::string data("\0\1\0\2\0\3\0\4\0\5\0\6", 12);
    for (const int version : {1, 2, 3}) {
        const auto t = npy_files::load<std::int16_t, 2>(
            make("{ \"shape\":(2L,3L,),\t\"fortran_order\" : True,\"descr\":\">i2\"}", data, version));
        CHECK(t.shape() == kiln::shape(2, 3));
        CHECK((t(0, 0) == 1 && t(1, 0) == 2 && t(0, 2) == 5));
    }
    const auto flags =
        npy_files::load<bool, 1>(make("{'descr':'b1','fortran_order':False,'shape':(2,)}", {"\0\7", 2}));
    CHECK(std::string(reinterpret_cast<const char*>(flags.data()), 2) == std::string("\0\1", 2));
    CHECK(load(floats("(1, 1)", 4) + floats("(2, 2)", 16)).size() == 1);
}

TEST_CASE("a damaged or mistyped file names the cause") {
    CHECK_FAILS(load(""), "the file is empty");
    CHECK_FAILS(load("1,2,3\n4,5,6\n"), "not a .npy file");
    CHECK_FAILS(load("PK\3\4...."), ".npz archive");
    CHECK_FAILS(load(make("{}", "", 4)), "format version 4.0");
    CHECK_FAILS(load(floats("(2, 3)", 48, "'<f8'")), "holds float64, not float32");
    CHECK_FAILS(load(floats("(2, 3)", 12, "'<f2'")), "holds float16, not float32");
    CHECK_FAILS(load(floats("(2, 3)", 48, "'<c8'")), "holds complex64, not float32");
    CHECK_FAILS(load(floats("(2, 3)", 24, "'<U1'")), "holds '<U1', which is not a type of number");
    CHECK_FAILS(load(floats("(2, 3)", 24, "'|O'")), "pickled");
    CHECK_FAILS(load(floats("(2, 3)", 24, "[('x', '<f4')]")), "named fields");
    CHECK_FAILS(load(floats("(6,)", 24)), "has rank 1, not 2: its shape is (6)");
    CHECK_FAILS(load(floats("(2, 3)", 23)), "truncated: the data needs 24 bytes, and 23 are left");
    CHECK_FAILS(load(floats("(2, 3)", 26)), "2 bytes more than shape (2, 3) needs");
    CHECK_FAILS(load(floats("(2, -3)", 24)), "expected an extent");
    CHECK_FAILS(load(floats("(2, 3), 'shape': (3, 2)", 24)), "repeated key 'shape'");
    CHECK_FAILS(load(make("{'descr': '<f4', 'shape': (0, 0)}", "")), "has no 'fortran_order'");

    std::string as_text = floats("(2, 3)", 24);
    as_text.insert(as_text.rfind('\n'), "\r");
    CHECK_FAILS(load(as_text), "copied as text");

    const std::string whole = floats("(2, 3)", 24);
    for (std::size_t length = 1; length < whole.size(); ++length)
        CHECK_FAILS(load(whole.substr(0, length)), "truncated");
}

TEST_CASE("a size in the header is not trusted") {
    CHECK_FAILS(load(floats("(1000000, 1000000)", 24)), "needs 4000000000000 bytes");
    CHECK_FAILS(load(floats("(4294967296, 4294967296)", 0)), "overflows");
    CHECK_FAILS(load(floats("(0, 9223372036854775807)", 0)), "overflows");
    CHECK_FAILS(load(floats("(1, 18446744073709551617)", 4)), "expected an extent");
    CHECK_FAILS(load(std::string("\x93NUMPY\2\0\xff\xff\xff\xff{", 13)), "the header needs 4294967295 bytes");
    CHECK(load(floats("(0, 1000000000000)", 0)).size() == 0);
}

TEST_CASE("mutated files load or fail, and do nothing else") {
    const std::string seeds[] = {
        floats("(2, 3)", 24),
        make("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 4)}", std::string(48, 1), 2),
        make("{'descr': '|b1', 'fortran_order': False, 'shape': (9,)}", std::string(9, 2), 3),
        floats("()", 8, "'<f8'")};
    constexpr std::string_view syntax = "0123456789(),'{}:<>| L-";
    std::mt19937 random(1);
    int loaded = 0;
    for (int round = 0; round < 4000; ++round) {
        std::string bytes = seeds[round % 4];
        for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
            const std::size_t at = random() % bytes.size();
            switch (random() % 8) {
                case 0: bytes.resize(at); break;
                case 1: bytes.erase(at, 1); break;
                case 2: bytes.insert(at, 1, syntax[random() % syntax.size()]); break;
                case 3: bytes[at] = static_cast<char>(random()); break;
                default: bytes[at] = syntax[random() % syntax.size()];
            }
        }
        loaded += npy_files::load_every_way(bytes);
    }
    CHECK((loaded > 100 && loaded < 3000));
}

TEST_CASE("a path that cannot be used names the cause") {
    const npy_files::folder work;
    const auto t = checks::counting<float>(3);
    CHECK_FAILS((kiln::load_npy<float, 1>(work.path / "absent.npy")), "absent.npy: No such file");
    CHECK_FAILS((kiln::load_npy<float, 1>(work.path)), "not a regular file");
    CHECK_FAILS(kiln::save_npy(work.path / "absent" / "a.npy", t), "a.npy: No such file");
    CHECK_FAILS(kiln::save_npy(work.path, t), "Is a directory");
    CHECK(work.entries() == 0);
}

TEST_CASE("a failed save leaves the old file") {
    const npy_files::folder work;
    const fs::path path = work.path / "a.npy";
    const auto image = checks::counting<float>(2, 3);
    // [both-ways]
    kiln::save_npy(path, kiln::flip(image, 0));
    kiln::tensor_of<float, 2> loaded = kiln::load_npy<float, 2>(path);
    // [/both-ways]
    CHECK(loaded(0, 0) == 3);

    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit full_disk{1000, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full_disk);
    const std::string problem =
        checks::error_of([&] { kiln::save_npy(path, checks::counting<float>(100, 100)); });
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(problem.ends_with("a.npy: File too large"));
    CHECK(kiln::load_npy<float, 2>(path)(1, 2) == 2);
    CHECK(work.entries() == 1);
}

TEST_CASE("a save keeps links and permissions") {
    const npy_files::folder work;
    const fs::path file = work.path / "a.npy", link = work.path / "link.npy";
    constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
    fs::create_symlink("a.npy", link);
    kiln::save_npy(link, checks::counting<float>(2));
    fs::permissions(file, owner_only);
    kiln::save_npy(link, checks::counting<float>(3));
    CHECK(fs::is_symlink(link));
    CHECK(fs::status(file).permissions() == owner_only);
    CHECK(kiln::load_npy<float, 1>(file).size() == 3);
}

TEST_CASE("threads may save to one path, and a reader sees a whole file") {
    const npy_files::folder work;
    const fs::path path = work.path / "a.npy";
    kiln::thread_pool(3).run(3, [&](int task) {
        for (int round = 0; round < 30; ++round) {
            kiln::save_npy(path, checks::counting<float>(1000 * (task + 1)));
            kiln::load_npy<float, 1>(path);
        }
    });
    CHECK(work.entries() == 1);
}
