"""kiln's recipe for Conan 2. Build it with `conan create . -s compiler.cppstd=20`."""

# Conan has no types, and replaces these class attributes with objects of its own.
# mypy: disable-error-code="attr-defined,import-untyped,misc"

import re
from pathlib import Path
from typing import ClassVar

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy


class Kiln(ConanFile):
    name = "kiln"
    description = "A tensor compiler that runs inside the C++20 compiler"
    license = "MIT"
    topics = ("tensor", "simd", "header-only")
    package_type = "header-library"
    settings = ("os", "arch", "compiler", "build_type")
    options: ClassVar = {"system_boost": [True, False]}
    default_options: ClassVar = {"system_boost": False}
    options_description: ClassVar = {"system_boost": "Take Boost.Hana from the compiler's own path, not from Conan"}
    exports_sources = ("include/*", "LICENSE")
    no_copy_source = True

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include/kiln/util/version.hpp").read_text(encoding="utf-8")
        self.version = ".".join(re.findall(r"^#define KILN_VERSION_\w+ (\d+)", header, re.MULTILINE))

    def requirements(self) -> None:
        if not self.options.get_safe("system_boost"):
            self.requires("boost/[>=1.74]", options={"header_only": True})

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        copy(self, "include/*", self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        if not self.options.get_safe("system_boost"):
            self.cpp_info.requires = ["boost::headers"]
        if self.settings.os in ("Linux", "FreeBSD"):
            self.cpp_info.system_libs = ["pthread"]
