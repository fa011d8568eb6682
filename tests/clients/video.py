"""ffmpeg's filters on one second of 720p video: compares two drivers' frames, and prints their times."""
import re
import time

import numpy as np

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


# avgblur's shader reads shared memory that it never wrote in the last two rows. In yuv420p its planes race.
VULKAN_FILTERS = {
    f"{name} {pixels}": (options, [f"{first}format={pixels}" for first in ("", "hflip,")[:inputs]], pixels)
    for name, options, inputs in [
        ("blend", "all_mode=multiply", 2), ("chromaber", "dist_x=2:dist_y=2", 1), ("gblur", "", 1), ("hflip", "", 1),
        ("overlay", "x=64:y=32", 2), ("scale", "640:360", 1), ("transpose", "", 1), ("vflip", "", 1)]
    for pixels in ("rgba", "yuv420p")
} | {"avgblur rgba": ("", ["format=rgba"], "rgba,crop=iw:ih-2:0:0")}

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


def check(api: str, name: str, ours: Driver, reference: Driver) -> str:
    frames, seconds = [], []
    for driver in (ours, reference):
        output = driver.scratch / "frames.raw"
        start = time.perf_counter()
        done = driver.run(command(api, name, str(output)))
        seconds.append(time.perf_counter() - start)
        if done.returncode != 0:
            return f"{driver.name} failed: {done.stderr.strip()[:500]}"
        frames.append(np.fromfile(output, np.uint8))
        output.unlink()
    if frames[0].size == 0 or frames[0].size != frames[1].size:
        return f"{frames[0].size} bytes came out, and {frames[1].size} from {reference.name}"
    difference = np.maximum(frames[0], frames[1]) - np.minimum(frames[0], frames[1])
    print(f"{name:18} {seconds[0]:6.2f} s; {reference.name} {seconds[1]:6.2f} s; {seconds[1] / seconds[0]:5.1f}x;",
          f"largest difference {difference.max()}", flush=True)
    beyond = np.count_nonzero(difference > STEPS[api])
    return f"{beyond} bytes differ by more than {STEPS[api]}" if beyond > SHARE_BEYOND * difference.size else ""


def compare(api: str, ours: Driver, reference: Driver, only: str) -> list[str]:
    results = {name: check(api, name, ours, reference) for name in FILTERS[api] if re.search(only, name)}
    return [f"{name}: {fault}" for name, fault in results.items() if fault]
