"""Runs a program on one OpenCL or Vulkan driver."""
import dataclasses
import os
import subprocess
from pathlib import Path


@dataclasses.dataclass
class Driver:
    name: str
    manifest: Path  # OpenCL's vendor file, or Vulkan's JSON
    scratch: Path

    def run(self, command: list[str], seconds: int = 3600) -> subprocess.CompletedProcess[str]:
        """With every cache off, so that each run compiles. A run that takes too long has status 124."""
        variable = "VK_DRIVER_FILES" if self.manifest.suffix == ".json" else "OCL_ICD_VENDORS"
        settings = {variable: str(self.manifest), "XDG_CACHE_HOME": str(self.scratch), "HEDDLE_CACHE": "off",
                    "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1", "MESA_SHADER_CACHE_DISABLE": "true"}
        return subprocess.run(["timeout", str(seconds), *command], env=os.environ | settings, cwd=self.scratch,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
