#!/usr/bin/env python3
"""Runs built programs on a CPU with AVX-512: this one if it has it, or else one that Bochs emulates.

Bochs boots Debian's kernel with a file system in memory and no network. That holds the programs, their libraries and
the files that their arguments name, each under its own path. Every command runs; the last to fail gives the status.
"""

import argparse
import fnmatch
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

Command = list[str]

BUILD = Path(__file__).resolve().parent.parent / "build"
SEPARATOR = "+"
STATUS_MARK = "heddle-exit-status "
INSTRUCTIONS_A_SECOND = 400_000_000
REPAIRS = f"{BUILD}/lib/libbochs_repairs.so"  # does the instructions that Bochs gets wrong

# What the Vulkan loader opens at run time.
VULKAN_MANIFESTS = [f"{BUILD}/share/vulkan/icd.d/heddle_icd.json",
                    "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"]
VULKAN_LIBRARIES = [f"{BUILD}/lib/libheddle_vulkan.so", "/usr/lib/x86_64-linux-gnu/libVkLayer_khronos_validation.so"]

# Bochs 2.7 misreports the size of the compacted XSAVE area, so neither Linux nor glibc may use that. Its TSC counts
# instructions, not the cycles that CPUID says. The other options shorten the boot.
GLIBC_OPTIONS = "glibc.cpu.hwcaps=-XSAVEC"
KERNEL_OPTIONS = ("console=ttyS0,115200 quiet panic=-1 reboot=t clearcpuid=xsaves,xsavec mitigations=off nokaslr "
                  f"acpi=off pci=off cryptomgr.notests init_on_alloc=0 tsc_early_khz={INSTRUCTIONS_A_SECOND // 1000}")

# Without synchronisation, the guest's clock counts instructions, and skips the time that it would spend idle.
MACHINE = f"""
cpu: model=corei7_skylake_x, ips={INSTRUCTIONS_A_SECOND}, reset_on_triple_fault=0
clock: sync=none
memory: guest=512, host=512
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
vga: update_freq=1, realtime=0
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
display_library: term
sound: driver=dummy
speaker: enabled=0
com1: enabled=1, mode=file, dev=kernel.log
log: bochs.log
panic: action=fatal
"""


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def debian_kernel() -> Path:
    """The package is only unpacked, since installing it would change what this machine boots."""
    kernel = BUILD / "vmlinuz"
    if not kernel.exists():
        package = re.findall(r"Depends: (\S+)", output_of("apt-cache", "depends", "linux-image-cloud-amd64"))[0]
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            folder = Path(name)
            output_of("apt-get", "download", "-qq", package, folder=folder)
            output_of("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)
            next(folder.glob("boot/vmlinuz-*")).rename(kernel)
    return kernel


def libraries_of(programs: list[str]) -> list[str]:
    return re.findall(r"(?:=> |^\t)(/.*) \(0x", output_of("ldd", *programs), re.MULTILINE)


def needed_files(commands: list[Command]) -> set[str]:
    files = [REPAIRS, *libraries_of([REPAIRS, *(command[0] for command in commands)])]
    if any("libvulkan" in file for file in files):
        files += VULKAN_MANIFESTS + VULKAN_LIBRARIES + libraries_of(VULKAN_LIBRARIES)
    return {"/bin/busybox", *files, *filter(os.path.isfile, itertools.chain(*commands))}


def pack_files(folder: Path, commands: list[Command]) -> None:
    root = folder / "root"
    for place in (Path.cwd(), Path("/proc"), Path("/sys"), Path("/dev"), Path("/tmp")):
        (root / place.relative_to("/")).mkdir(parents=True, exist_ok=True)
    for file in needed_files(commands):
        copy = root / os.path.abspath(file).lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    settings = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("HEDDLE_")]
    (root / "init").write_text(f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
exec >/dev/ttyS1 2>&1
stty -F /dev/ttyS1 115200 -opost
ln -s {shlex.quote(REPAIRS)} /repairs.so  # LD_PRELOAD cannot hold a space
cd {shlex.quote(os.getcwd())}
export TERM=dumb GLIBC_TUNABLES={GLIBC_OPTIONS} LD_PRELOAD=/repairs.so {shlex.join(settings)}
{"; ".join(shlex.join(command) + " || status=$?" for command in commands)}
echo {STATUS_MARK}${{status:-0}}
sleep 1000
""")
    (root / "init").chmod(0o755)
    names = b"\0".join(bytes(path.relative_to(root)) for path in sorted(root.rglob("*")))
    subprocess.run(["cpio", "--quiet", "--create", "--null", "--format=newc", "-O", folder / "files"],
                   cwd=root, input=names, check=True)


def make_boot_disc(folder: Path) -> None:
    (folder / "isolinux.cfg").write_text(f"default vmlinuz initrd=files {KERNEL_OPTIONS}\n")
    output_of("genisoimage", "-quiet", "-o", "boot.iso", "-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4",
              "-boot-info-table", shutil.copy("/usr/lib/ISOLINUX/isolinux.bin", folder), "isolinux.cfg", "files",
              "/usr/lib/syslinux/modules/bios/ldlinux.c32", debian_kernel(), folder=folder)


def emulate(folder: Path) -> int:
    reader, writer = os.pipe()
    (folder / "bochsrc").write_text(f"{MACHINE}com2: enabled=1, mode=file, dev=/dev/fd/{writer}\n")
    (folder / "debugger").write_text("continue\nquit\n")  # Debian's Bochs starts in its debugger
    with (folder / "start.log").open("w") as log, open(reader, errors="replace") as serial_port:
        bochs = subprocess.Popen(["bochs", "-f", "bochsrc", "-rc", "debugger"], cwd=folder, pass_fds=[writer],
                                 env=os.environ | {"TERM": "vt100"}, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        os.close(writer)
        try:
            for line in serial_port:
                text, mark, status = line.partition(STATUS_MARK)
                print(text, end="", flush=True)
                if mark:
                    return int(status)
        finally:
            bochs.kill()
            bochs.wait()
    logs = "".join(path.read_text(errors="replace")[-2000:] for path in sorted(folder.glob("*.log")))
    sys.exit(f"{logs}\nThe emulated machine stopped early; the ends of its logs are above")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, usage=f"%(prog)s COMMAND [{SEPARATOR} COMMAND]...")
    parser.add_argument("words", metavar="COMMAND", nargs=argparse.REMAINDER,
                        help="a program in build/bin, or a pattern such as *_test, and its arguments")
    given: list[str] = parser.parse_args().words
    groups = itertools.groupby(given, lambda word: word == SEPARATOR)
    commands: list[Command] = []
    for pattern, *arguments in (words for separates, words in groups if not separates):
        programs = sorted(program for program in BUILD.glob("bin/*") if fnmatch.fnmatch(program.name, pattern))
        if not programs:
            parser.error(f"{BUILD}/bin has no {pattern}")
        commands += [[str(program), *arguments] for program in programs]
    if not commands:
        parser.error("no command")
    os.environ["HEDDLE_TARGET"] = "avx512"  # so that a CPU without it is an error, rather than a test of something else
    if "avx512vl" in Path("/proc/cpuinfo").read_text().split():
        failures = [status for status in map(subprocess.call, commands) if status != 0]
        return failures[-1] if failures else 0
    with tempfile.TemporaryDirectory() as name:
        pack_files(Path(name), commands)
        make_boot_disc(Path(name))
        return emulate(Path(name))


if __name__ == "__main__":
    sys.exit(main())
