"""Usage: flag_names.py COMPILER [FLAG...]

Fails if two sets of flags that allow different instructions give kiln's functions the same name.
"""

import subprocess
import sys

X86_MODELS = """x86-64 core2 nehalem silvermont sandybridge ivybridge haswell broadwell alderlake skylake-avx512
    cascadelake cooperlake cannonlake icelake-server sapphirerapids amdfam10 btver2 bdver1 bdver2 bdver4 znver1
    znver3"""
X86_FEATURES = """sse3 ssse3 sse4.1 sse4.2 sse4a popcnt lzcnt movbe bmi bmi2 tbm prfchw gfni avx f16c fma fma4 xop avx2
    avxvnni avx512f avx512bw avx512cd avx512dq avx512vl avx512vbmi avx512vbmi2 avx512ifma avx512vnni avx512fp16"""
ARM_MODELS = """armv8-a armv8-a+lse armv8-a+crc armv8.1-a armv8.2-a+dotprod armv8.2-a+fp16 armv8.2-a+i8mm armv8.2-a+sha3
    armv8.2-a+sve armv8.2-a+sve2 armv8.3-a armv8.4-a armv8.5-a armv8.6-a armv9-a"""
OPTIONS = ["-ffast-math", "-fno-exceptions", "-D_GLIBCXX_DEBUG", "-DKILN_PORTABLE=16"]


def expand(macro: str, compiler: list[str]) -> str:
    source = f'#include "kiln/util/abi.hpp"\n{macro}\n'
    command = [*compiler, "-E", "-P", "-x", "c++", "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout.split()[-1]


def processor_flags(compiler: list[str]) -> list[str]:
    if expand("__x86_64__", compiler) == "1":
        models = [f"-march={model}" for model in X86_MODELS.split()]
        return models + [f"-m{feature}" for feature in X86_FEATURES.split()]
    if expand("__aarch64__", compiler) == "1":
        return [f"-march={model}" for model in ARM_MODELS.split()] + ["-march=armv8.2-a+sve -msve-vector-bits=256"]
    return []


def main() -> None:
    compiler = sys.argv[1:]
    flags_by_name: dict[str, str] = {}
    for flags in processor_flags(compiler) + OPTIONS:
        name = expand("KILN_ABI_NAME", [*compiler, *flags.split()])
        if flags_by_name.setdefault(name, flags) != flags:
            sys.exit(f"{flags_by_name[name]} and {flags} share the name {name}")


if __name__ == "__main__":
    main()
