// clang++ -std=c++20 -O1 -fsanitize=fuzzer,address,undefined -Iinclude -Itests tests/interop/npy_fuzzer.cpp
#include "interop/npy_files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
    npy_files::load_every_way(std::string(bytes, count));
    return 0;
}
