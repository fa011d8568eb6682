"""The part of the Vulkan registry, vk.xml, that one version and some extensions need."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


@dataclass
class Field:
    """A command's parameter or a structure's member."""

    name: str
    type: str
    declaration: str
    length: str  # of the array that it points to, or empty
    optional: bool
    value: str  # the only value that it may have, or empty

    @property
    def is_pointer(self) -> bool:
        return "*" in self.declaration

    @property
    def is_output(self) -> bool:
        return self.is_pointer and not self.declaration.startswith("const")


@dataclass
class Command:
    name: str
    result: str
    parameters: list[Field]
    queues: list[str]


@dataclass
class Extension:
    name: str
    revision: str
    of_device: bool
    commands: list[str]


def for_vulkan(elements: list[Element]) -> list[Element]:
    return [element for element in elements if "vulkan" in element.get("api", "vulkan").split(",")]


def read_fields(elements: list[Element]) -> list[Field]:
    return [
        Field(
            name=element.findtext("name", ""),
            type=element.findtext("type", ""),
            declaration=" ".join("".join(element.itertext()).split()),
            length=element.get("len", "").replace("null-terminated", ""),
            optional=element.get("optional", "").startswith("true"),
            value=element.get("values", ""),
        )
        for element in for_vulkan(elements)
    ]


def required(owner: Element, kind: str) -> list[str]:
    """The names of the commands or types that a version or extension brings by itself."""
    blocks = [block for block in for_vulkan(owner.findall("require")) if "extension" not in block.attrib]
    return [item.attrib["name"] for block in blocks for item in block.findall(kind)]


class Registry:
    def __init__(self, path: Path, version: tuple[int, int], extension_names: list[str]) -> None:
        root = ElementTree.parse(path).getroot()
        versions = [
            feature
            for feature in for_vulkan(root.findall("feature"))
            if tuple(map(int, feature.attrib["number"].split("."))) <= version
        ]
        all_extensions = {element.attrib["name"]: element for element in root.findall("extensions/extension")}
        extensions = [all_extensions[name] for name in extension_names]
        types = {item.get("name") or item.findtext("name", ""): item for item in for_vulkan(root.findall("types/type"))}
        self._types = types
        self._definitions = {item.findtext("proto/name"): item for item in for_vulkan(root.findall("commands/command"))}
        self._aliases = {
            item.attrib["name"]: item.attrib["alias"] for item in root.iter() if {"name", "alias"} <= set(item.attrib)
        }

        self.core_commands = [name for owner in versions for name in required(owner, "command")]
        self.extensions = [self._extension(element) for element in extensions]
        used = sorted({self._resolve(name) for owner in versions + extensions for name in required(owner, "type")})
        self.handles = [name for name in used if types[name].get("category") == "handle"]
        self.feature_structures, self.property_structures = (
            [name for name in used if base in types[name].get("structextends", "")]
            for base in ("VkPhysicalDeviceFeatures2", "VkPhysicalDeviceProperties2")
        )

    def command(self, name: str) -> Command:
        """The command of this name, or the one that it is an alias of."""
        name = self._resolve(name)
        element = self._definitions[name]
        queues = element.get("queues", "").split(",")
        return Command(name, element.findtext("proto/type", ""), read_fields(element.findall("param")), queues)

    def members(self, type_name: str) -> list[Field]:
        return read_fields(self._types[type_name].findall("member"))

    def _resolve(self, name: str) -> str:
        return self._aliases.get(name, name)

    @staticmethod
    def _extension(element: Element) -> Extension:
        enums = element.findall("require/enum")
        revision = next(item.attrib["value"] for item in enums if item.attrib["name"].endswith("_SPEC_VERSION"))
        of_device = element.get("type") == "device"
        return Extension(element.attrib["name"], revision, of_device, required(element, "command"))
