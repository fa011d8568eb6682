import re
import unittest
from pathlib import Path

import support


class Docs(unittest.TestCase):
    def test_the_page_lists_exactly_the_extensions(self) -> None:
        page = (Path(__file__).parents[2] / "docs/vulkan.md").read_text()
        rows = re.findall(r"^\| `(VK_[A-Z]+_)` \|(.*)", page, re.MULTILINE)
        listed = [prefix + name for prefix, names in rows for name in re.findall(r"`(\w+)`", names)]
        self.assertCountEqual(listed, support.EXTENSIONS)
