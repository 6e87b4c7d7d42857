"""The instructions that kiln and its peers may use: all that the processor has, or no more than AVX2."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Instructions:
    flag: str
    subfolder: str
    caps: dict[str, str]  # for the libraries that choose their code at run time

    def impose(self) -> None:
        """Replaces any caps in the environment, since one that is left over would hold a single peer back."""
        for name in [name for name in os.environ if name in AVX2.caps or name.startswith("OPENBLAS_")]:
            del os.environ[name]
        os.environ.update(self.caps)


NATIVE = Instructions("-march=native", "", {})
AVX2 = Instructions(
    "-march=x86-64-v3",
    "avx2",
    {
        "KILN_MAX_ISA": "avx2",
        "HL_TARGET": "x86-64-linux-sse41-avx-f16c-fma-avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "OPENCV_CPU_DISABLE": "AVX512-SKX",
    },
)
