import numpy as np
import png
from numpy.testing import assert_array_equal

from command import ROOT, CommandTest


class Render(CommandTest):
    def image_shader(self, color, preface=""):
        return self.write("image.frag", preface + "void mainImage(out vec4 color, in vec2 p) {\n"
                                                  f"    color = vec4({color}, 0) / 255.0;\n}}")

    def picture(self, name):
        width, height, rows, _ = png.Reader(bytes=(self.folder / name).read_bytes()).asRGBA8()
        return np.array(list(rows)).reshape(height, width, 4)

    def render(self, color, *flags, preface=""):
        self.heddle("render", self.image_shader(color, preface), "--size", "37x21", *flags)
        return self.picture("image.png")

    def test_the_origin_is_at_the_bottom_left(self):
        y, x = np.mgrid[20:-1:-1, :37]
        assert_array_equal(self.render("2.0 * p, 300"), np.dstack([2 * x + 1, 2 * y + 1, 0 * x + 255, 0 * x + 255]))

    def test_inputs(self):
        assert_array_equal(self.render("iResolution.xy, iTime", "--time", "9")[0, 0, :3], [37, 21, 9])
        assert_array_equal(self.render("iFrame, iTimeDelta * 600.0, iMouse.y + iDate.x", "-t", "2",
                                       "--set", "iMouse=1,2,3,4", "--set", "iDate.x=5")[0, 0, :3], [120, 10, 7])

    def test_derivatives_come_from_quads(self):
        y, x = np.mgrid[20:-1:-1, :37]
        picture = self.render("dFdx(p.x * p.x), dFdy(p.y * p.y), fwidth(3.0 * p.x - 4.0 * p.y)")
        assert_array_equal(picture[..., :3], np.dstack([x // 2 * 4 + 2, y // 2 * 4 + 2, 0 * x + 7]))

    def test_errors_have_the_lines_of_the_file(self):
        self.refuses("image.frag:4: 'oops'", "render", self.image_shader("oops", "\ufeff\r\n// é\r\n"))
        self.refuses("does not define void mainImage", "render", self.write("empty.frag", ""))

    def test_bad_flags(self):
        shader = self.image_shader("p, 0")
        for size in ("0x4", "100", "99999x1", "wide"):
            self.refuses("--size", "render", shader, "--size", size)
        self.refuses("--time", "render", shader, "--time", "nan")
        self.refuses("PNG", "render", shader, "-o", "image.jpg")

    def test_the_demo_is_the_same_picture_on_the_interpreter(self):
        pictures = []
        for flags in ([], ["--target", "interpreter"]):
            done = self.heddle("render", ROOT / "examples/demo.frag", "--size", "48x27", "--timing", *flags)
            self.assertRegex(done.stderr, r"compile .* ms\nrun .* ms")
            pictures.append(self.picture("demo.png").astype(int))
        self.assertGreater(len(np.unique(pictures[0][..., 0])), 100)
        self.assertLess(np.abs(pictures[0] - pictures[1]).mean(), 0.5)
