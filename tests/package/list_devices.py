"""list_devices.py opencl|vulkan-1.0|vulkan-1.1: prints the devices or platforms in the order that a program sees."""
import ctypes
import struct
import sys


def vulkan_devices(minor: int) -> list[bytes]:
    loader = ctypes.CDLL("libvulkan.so.1")
    application = ctypes.create_string_buffer(struct.pack("IPPIPII", 0, 0, 0, 0, 0, 0, 1 << 22 | minor << 12))
    info = struct.pack("IPIPIPIP", 1, 0, 0, ctypes.addressof(application), 0, 0, 0, 0)
    instance, count, devices = ctypes.c_void_p(), ctypes.c_uint32(8), (ctypes.c_void_p * 8)()
    if loader.vkCreateInstance(info, None, ctypes.byref(instance)) != 0:
        return []
    if loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) != 0:
        return []
    names = []
    for device in devices[:count.value]:
        properties = ctypes.create_string_buffer(1024)
        loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        names.append(properties.raw[20:].split(b"\0")[0])
    return names


def opencl_platforms() -> list[bytes]:
    loader, platform_name = ctypes.CDLL("libOpenCL.so.1"), 0x902
    count, platforms = ctypes.c_uint32(), (ctypes.c_void_p * 8)()
    loader.clGetPlatformIDs(8, platforms, ctypes.byref(count))
    names = []
    for platform in platforms[:count.value]:
        name = ctypes.create_string_buffer(256)
        loader.clGetPlatformInfo(ctypes.c_void_p(platform), platform_name, ctypes.c_size_t(256), name, None)
        names.append(name.value)
    return names


if __name__ == "__main__":
    for found in opencl_platforms() if sys.argv[1] == "opencl" else vulkan_devices(int(sys.argv[1][-1])):
        print(found.decode())
