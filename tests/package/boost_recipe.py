"""Stands in for Conan Center's boost, so that kiln's recipe can be tried with no network."""

# mypy: disable-error-code="import-untyped,misc"

from pathlib import Path
from typing import ClassVar

from conan import ConanFile
from conan.tools.files import copy


class Boost(ConanFile):
    name = "boost"
    version = "1.74.0"
    options: ClassVar = {"header_only": [True, False]}
    default_options: ClassVar = {"header_only": False}

    def package(self) -> None:
        hana = Path(self.conf.get("user.boost:hana_dir"), "boost/hana")
        copy(self, "*", hana, Path(self.package_folder, "include/boost/hana"))

    def package_info(self) -> None:
        self.cpp_info.components["headers"].libdirs = []
