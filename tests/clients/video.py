"""ffmpeg's filters on one second of 720p video: compares two drivers' frames, and prints their times."""
import os
import re
import time
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from driver import Driver

# Rounding may differ by a step, or by two where lavapipe filters in 8 bits. A threshold may then fall either way in a
# few places.
STEPS, SHARE_BEYOND = {"opencl": 1, "vulkan": 2}, 1e-4

SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"

# For each filter: its options, what prepares each of its inputs, and the format that comes out. Two are
# missing for want of a reference: PoCL lacks the two-channel images of tonemap, and takes too long over deshake.
YUV = "format=yuv420p"
MAP = "trim=end_frame=1,format=grayf32,geq={}"
OPENCL_FILTERS = {
    "avgblur": ("sizeX=3", [YUV], "yuv420p"),
    "boxblur": ("luma_radius=4", [YUV], "yuv420p"),
    "colorkey": ("color=green:similarity=0.3:blend=0.1", ["format=rgba"], "rgba"),
    "convolution": (f"0m={SHARPEN}:1m={SHARPEN}", [YUV], "yuv420p"),
    "dilation": ("", [YUV], "yuv420p"),
    "erosion": ("", [YUV], "yuv420p"),
    "nlmeans": ("s=2:p=3:r=3", [YUV], "yuv420p"),
    "overlay": ("x=64:y=32", [YUV, "scale=320:180,format=yuva420p"], "yuv420p"),
    "pad": ("w=1400:h=800:x=60:y=40:color=blue", [YUV], "yuv420p"),
    "prewitt": ("", [YUV], "yuv420p"),
    "remap": ("interp=linear", [YUV, MAP.format("X+8*sin(Y/20)"), MAP.format("Y*0.9")], "yuv420p"),
    "roberts": ("", [YUV], "yuv420p"),
    "sobel": ("", [YUV], "yuv420p"),
    "transpose": ("dir=clock", [YUV], "yuv420p"),
    "unsharp": ("lx=5:ly=5:la=1.5", [YUV], "yuv420p"),
    "xfade": ("transition=fade:duration=0.5:offset=0.25", [YUV, "hflip," + YUV], "yuv420p"),
}


# avgblur's shader reads shared memory that it never wrote in the last two rows. Where a work-item filters
# several planes they race in that memory, which leaves only the luma beyond the size of the chroma to compare.
VULKAN_FILTERS = {
    f"{name} {pixels}": (options, [f"{first}format={pixels}" for first in ("", "hflip,")[:inputs]], pixels)
    for name, options, inputs in [
        ("blend", "all_mode=multiply", 2), ("chromaber", "dist_x=2:dist_y=2", 1), ("gblur", "", 1), ("hflip", "", 1),
        ("overlay", "x=64:y=32", 2), ("scale", "640:360", 1), ("transpose", "", 1), ("vflip", "", 1)]
    for pixels in ("rgba", "yuv420p")
} | {
    "avgblur rgba": ("", ["format=rgba"], "rgba,crop=iw:ih-2:0:0"),
    "avgblur yuv420p": ("", [YUV], "yuv420p,extractplanes=y,crop=600:ih-2:680:0"),
}

FILTERS = {"opencl": OPENCL_FILTERS, "vulkan": VULKAN_FILTERS}


def command(api: str, name: str, output: str) -> list[str]:
    options, inputs, result = FILTERS[api][name]
    sources = [f"testsrc2=size=1280x720:rate=25:duration=1,{steps},hwupload[in{i}];" for i, steps in enumerate(inputs)]
    labels = [f"[in{i}]" for i in range(len(inputs))]
    step = f"{name.split()[0]}_{api}{'=' if options else ''}{options}"
    graph = "".join(sources + labels) + f"{step},hwdownload,format={result}"
    device = "opencl=cpu:0.0" if api == "opencl" else "vulkan=cpu"
    return ["ffmpeg", "-v", "error", "-y", "-init_hw_device", device, "-filter_hw_device", "cpu",
            "-filter_complex", graph, "-f", "rawvideo", output]


def run(api: str, name: str, driver: Driver, output: str) -> float:
    """The seconds of the whole run."""
    start = time.perf_counter()
    done = driver.run(command(api, name, output))
    if done.returncode != 0:
        raise ChildProcessError(f"{driver.name} failed: {done.stderr.strip()[:500]}")
    return time.perf_counter() - start


def filter_video(api: str, name: str, driver: Driver) -> tuple[float, npt.NDArray[np.uint8]]:
    output = driver.scratch / "frames.raw"
    seconds, frames = run(api, name, driver, str(output)), np.fromfile(output, np.uint8)
    output.unlink()
    return seconds, frames


def print_times(name: str, seconds: dict[str, float], more: str = "") -> None:
    (_, ours), *others = seconds.items()
    ratios = [f"{other} {theirs:6.2f} s, {theirs / ours:5.1f}x;" for other, theirs in others]
    print(f"{name:18} {ours:6.2f} s;", *ratios, more, flush=True)


def check(api: str, name: str, ours: Driver, reference: Driver, timed: Sequence[Driver],
          seconds: dict[str, float]) -> str:
    """Says what is wrong, and fills in the times. Those of `timed` are of one more run, which discards its frames."""
    try:
        seconds[ours.name], got = filter_video(api, name, ours)
        seconds[reference.name], expected = filter_video(api, name, reference)
        seconds |= {driver.name: run(api, name, driver, os.devnull) for driver in timed}
    except ChildProcessError as failure:
        return str(failure)
    if got.size == 0 or got.size != expected.size:
        return f"{got.size} bytes came out, and {expected.size} from {reference.name}"
    difference = np.maximum(got, expected) - np.minimum(got, expected)
    print_times(name, seconds, f"largest difference {difference.max()}")
    beyond = np.count_nonzero(difference > STEPS[api])
    return f"{beyond} bytes differ by more than {STEPS[api]}" if beyond > SHARE_BEYOND * difference.size else ""


def compare(api: str, ours: Driver, reference: Driver, only: str, rivals: Sequence[Driver] = ()) -> list[str]:
    """The rivals run only in rgba, since SwiftShader garbles yuv420p."""
    times: dict[str, dict[str, float]] = {name: {} for name in FILTERS[api] if re.search(only, name)}
    timed = (ours, reference, *rivals)
    faults = {name: check(api, name, ours, reference, timed if name.endswith(" rgba") else (), seconds)
              for name, seconds in times.items()}
    if rows := [seconds for name, seconds in times.items() if name.endswith(" rgba") and not faults[name]]:
        print_times("rgba in sum", {driver: sum(row[driver] for row in rows) for driver in rows[0]})
    return [f"{name}: {fault}" for name, fault in faults.items() if fault]
