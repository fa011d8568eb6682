"""Writes the driver's boilerplate from the Vulkan registry: generate.py VK_XML FOLDER.

vulkan_api.h declares a C++ function for each command that needs one: vkCmdFillBuffer becomes cmd_fill_buffer.
vulkan_api.cpp holds the C entry points, which convert the arguments and catch exceptions, and the tables of tables.h.
A command that creates an object calls its constructor, and one that destroys it calls its destructor.
"""

import re
import sys
from pathlib import Path

import support
from registry import Command, Field, Registry

OBJECT_HEADERS = ["command_buffer", "descriptors", "device", "image", "instance", "pipeline", "query_pool", "tables"]


def function_name(command: Command) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", re.sub("^vk|(EXT|KHR)$", "", command.name)).lower()


def is_absent(command: Command) -> bool:
    if command.name in support.PRESENT:
        return False
    return command.queues == ["graphics"] or any(word in command.name for word in support.ABSENT_WORDS)


def convert(registry: Registry, command: Command, field: Field) -> tuple[str, str]:
    """A parameter's C++ type, and the expression that makes it from the C parameters."""
    if field.length:
        element = ("" if field.is_output else "const ") + ("std::byte" if field.type == "void" else field.type)
        items = f"static_cast<{element}*>({field.name})"
        count = next((other for other in command.parameters if other.name == field.length), None)
        if count and count.is_pointer:
            return f"Enumeration<{element}, {count.type}>", f"{{*{count.name}, {items}}}"
        return f"std::span<{element}>", f"{{{items}, {field.length}}}"
    c_type = field.declaration.removesuffix(field.name).strip()
    if field.is_pointer and c_type not in ("const char*", "const void*"):
        return c_type.removesuffix("*") + "&", f"*{field.name}"
    if field.type in registry.handles:
        name = field.type.removeprefix("Vk")
        return (f"{name}*", f"from({field.name})") if field.optional else (f"{name}&", f"*from({field.name})")
    return c_type, field.name


def arguments(registry: Registry, command: Command) -> list[tuple[str, str]]:
    dropped = {field.length for field in command.parameters} | {"pAllocator"}
    return [convert(registry, command, field) for field in command.parameters if field.name not in dropped]


def clear_outputs(registry: Registry, command: Command) -> str:
    statements = []
    for field in (field for field in command.parameters if field.is_output):
        members = registry.members(field.type)
        if field.length:
            if field.type in registry.handles:
                statements.append(f"std::fill_n({field.name}, {field.length}, nullptr);")
        elif members and members[0].name == "sType":
            statements += [f"{field.name}->{member.name} = {{}};" for member in members[2:]]
        else:
            statements.append(f"*{field.name} = {{}};")
    return " ".join(statements)


def generated_body(registry: Registry, command: Command) -> str | None:
    """The statements of a command that needs no function of its own."""
    succeed = " return VK_SUCCESS;" if command.result == "VkResult" else ""
    names = [field.name for field in command.parameters]
    if command.name in support.NOTHING_TO_DO | support.EMPTY_ANSWER:
        return clear_outputs(registry, command) + ("" if command.result == "void" else " return {};")
    if is_absent(command) and command.name.startswith("vkCmd"):
        return f'from(commandBuffer)->status = refuse("{command.name}");'
    if is_absent(command):
        return clear_outputs(registry, command) + (f' return refuse("{command.name}");' if succeed else "")
    if names[-1] == "pAllocator":
        return f"delete from({names[-2]});"
    if "pAllocator" in names and not command.parameters[-1].length:
        kind = command.parameters[-1].type.removeprefix("Vk")
        return f"*{names[-1]} = handle(new {kind}(*{names[-3]}));{succeed}"
    return None


def forgetting_private_data(registry: Registry, command: Command, body: str) -> str:
    """A new object may have the address of an old one, but none of its private data."""
    made = command.parameters[-1]
    creates = made.is_output and made.type in registry.handles and command.result == "VkResult"
    if not creates or command.parameters[0].type != "VkDevice" or is_absent(command):
        return body
    return (f"const VkResult result = [&] {{ {body} }}();\n"
            f"    from(device)->private_data.forget(std::span({made.name}, {made.length or 1})); return result;")


def entry_point(registry: Registry, command: Command) -> str:
    body = generated_body(registry, command)
    if body is None:
        body = f"return {function_name(command)}({', '.join(value for _, value in arguments(registry, command))});"
    body = forgetting_private_data(registry, command, body)
    failure = f'report_exception("{command.name}");'
    if command.result == "VkResult":
        failure = f"return {failure}"
    elif command.name.startswith("vkCmd"):
        failure = f"from(commandBuffer)->status = {failure}"
    elif command.result != "void":
        failure += " return {};"
    parameters = ", ".join(f"[[maybe_unused]] {field.declaration}" for field in command.parameters)
    return f"{command.result} {command.name}({parameters}) try {{\n    {body}\n}} catch (...) {{ {failure} }}"


def table(element: str, name: str, rows: list[str]) -> str:
    lines = "".join(f"    {{{row}}},\n" for row in rows)
    return (
        f"constexpr {element} {name}_rows[] = {{\n{lines}}};\n"
        f"constinit const std::span<const {element}> {name} = {name}_rows;"
    )


def entry_point_rows(registry: Registry) -> list[str]:
    device_extensions = [extension for extension in registry.extensions if extension.of_device]
    if len(device_extensions) > 64:
        sys.exit("support.py: an ExtensionSet has room for 64 of the device's extensions")
    needs = dict.fromkeys(registry.core_commands, 0)
    for extension in registry.extensions:
        bit = 1 << device_extensions.index(extension) if extension.of_device else 0
        needs |= dict.fromkeys(extension.commands, bit)
    scopes = {"VkInstance": "instance", "VkPhysicalDevice": "physical_device"}
    scopes |= dict.fromkeys(["VkDevice", "VkQueue", "VkCommandBuffer"], "device")
    rows = []
    for name in sorted(needs):
        command = registry.command(name)
        scope = scopes.get(command.parameters[0].type, "global")
        rows.append(f'"{name}", erased<{command.name}>, Scope::{scope}, {needs[name]}ULL')
    return rows


def feature_rows(registry: Registry) -> list[str]:
    core = registry.members("VkPhysicalDeviceFeatures2")[:2] + registry.members("VkPhysicalDeviceFeatures")
    structures = [core] + [registry.members(name) for name in registry.feature_structures]
    if unknown := support.FEATURES - {member.name for members in structures for member in members}:
        sys.exit(f"support.py: no supported version or extension has the features {sorted(unknown)}")
    rows = []
    for tag, _, *features in structures:
        offered = sum(1 << index for index, feature in enumerate(features) if feature.name in support.FEATURES)
        rows.append(f"{tag.value}, {len(features)}, {offered:#x}ULL")
    return rows


def property_writer(registry: Registry) -> list[str]:
    structures = {name: registry.members(name) for name in registry.property_structures}
    if unknown := set(support.PROPERTIES) - {member.name for members in structures.values() for member in members}:
        sys.exit(f"support.py: no supported version or extension has the properties {sorted(unknown)}")
    lines = ["void write_properties(void* chain) {"]
    for name, (tag, _, *members) in structures.items():
        values = ", ".join(f".{item.name} = {support.PROPERTIES[item.name]}"
                           for item in members if item.name in support.PROPERTIES)
        lines.append(f"    if (auto* s = find_in_chain<{name}>(chain, {tag.value}))")
        lines.append(f"        *s = {{.sType = s->sType, .pNext = s->pNext, {values}}};")
    return [*lines, "}"]


def header(registry: Registry, commands: list[Command]) -> list[str]:
    lines = ["#pragma once", '#include "drivers/vulkan/boundary.h"', "namespace heddle::vulkan {"]
    version = "VK_MAKE_API_VERSION(0, {}, {}, VK_HEADER_VERSION)".format(*support.VERSION)
    lines.append(f"inline constexpr uint32_t api_version = {version};")
    for c_name in registry.handles:
        name = c_name.removeprefix("Vk")
        lines += [
            f"struct {name};",
            f"inline {name}* from({c_name} value) {{ return reinterpret_cast<{name}*>(value); }}",
            f"inline {c_name} handle({name}* object) {{ return reinterpret_cast<{c_name}>(object); }}",
        ]
    for command in commands:
        if generated_body(registry, command) is None:
            types = ", ".join(kind for kind, _ in arguments(registry, command))
            lines.append(f"{command.result} {function_name(command)}({types});")
    return [*lines, "}"]


def source(registry: Registry, commands: list[Command]) -> list[str]:
    lines = [f'#include "drivers/vulkan/{name}.h"' for name in OBJECT_HEADERS]
    lines += ["namespace heddle::vulkan {", "namespace {"]
    lines += [entry_point(registry, command) for command in commands]
    lines += ["}", table("EntryPoint", "entry_points", entry_point_rows(registry))]
    lines.append(table("FeatureStructure", "feature_structures", feature_rows(registry)))
    for name, of_device in (("instance_extensions", False), ("device_extensions", True)):
        rows = [f'"{item.name}", {item.revision}' for item in registry.extensions if item.of_device == of_device]
        lines.append(table("VkExtensionProperties", name, rows))
    return [*lines, *property_writer(registry), "}"]


def main() -> None:
    registry_path, folder = map(Path, sys.argv[1:])
    registry = Registry(registry_path, support.VERSION, support.EXTENSIONS)
    names = registry.core_commands + [name for extension in registry.extensions for name in extension.commands]
    commands = list({command.name: command for command in map(registry.command, names)}.values())
    for suffix, lines in (("h", header(registry, commands)), ("cpp", source(registry, commands))):
        (folder / f"vulkan_api.{suffix}").write_text("\n".join(["// Written by generate.py.", *lines, ""]))


if __name__ == "__main__":
    main()
