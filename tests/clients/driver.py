"""Runs a program on one OpenCL driver."""
import dataclasses
import os
import subprocess
from pathlib import Path


@dataclasses.dataclass
class Driver:
    name: str
    vendor_file: Path
    scratch: Path

    def run(self, command: list[str], seconds: int = 3600) -> subprocess.CompletedProcess[str]:
        """With every cache off, so that each run compiles. A run that takes too long has status 124."""
        settings = {"OCL_ICD_VENDORS": str(self.vendor_file), "XDG_CACHE_HOME": str(self.scratch),
                    "HEDDLE_CACHE": "off", "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
        return subprocess.run(["timeout", str(seconds), *command], env=os.environ | settings, cwd=self.scratch,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
