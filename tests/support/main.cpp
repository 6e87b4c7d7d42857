// Catch2 version 3 ships its main as a library. Version 2 needs it compiled once.
#if !__has_include(<catch2/catch_test_macros.hpp>)
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif
