# SPDX-License-Identifier: MIT
"""Has wheel/build make the wheel's files, and tells hatchling where each belongs."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import ziglang
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        machine = platform.machine()
        if sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
            sys.exit(f"gpuprintf needs Linux on x86_64 or aarch64, not {sysconfig.get_platform()}")
        if version == "editable":
            sys.exit("gpuprintf cannot be editable; use make python and PYTHONPATH=build/python")

        # Within the tree, so that make gets a relative path, which has no spaces.
        parent = Path(self.root, "build")
        parent.mkdir(exist_ok=True)
        self.out = Path(tempfile.mkdtemp(prefix="pip-", dir=parent))
        zig = Path(ziglang.__file__).parent
        command = ["bash", "wheel/build", f"build/{self.out.name}", str(zig), sys.executable]
        if subprocess.run(command, cwd=self.root, check=False).returncode:
            shutil.rmtree(self.out)
            sys.exit("gpuprintf could not be built; the lines above say why")

        files = self.out / "files"
        shared = [path for path in files.glob("share/**/*") if path.is_file()]
        build_data.update(
            pure_python=False,
            tag=f"cp39-abi3-manylinux_2_28_{machine}",
            force_include={str(files / "gpuprintf"): "gpuprintf"},
            shared_data={str(path): str(path.relative_to(files)) for path in shared},
            shared_scripts={str(files / "launcher"): "gpuprintf"},
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.out)
