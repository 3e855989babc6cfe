# SPDX-License-Identifier: MIT
"""Usage: vulkan-headers.py FOLDER

Writes vulkan/vulkan_core.h and the headers that it includes. PyPI has no package of them, but it
has the registry and the generator that Khronos makes them with.
"""

import sys
from pathlib import Path

from vulkan_object import reg
from vulkan_object.cgenerator import CGeneratorOptions, COutputGenerator
from vulkan_object.vkconventions import VulkanConventions

REGISTRIES = Path(reg.__file__).parent


def load(name: str) -> reg.etree.ElementTree:
    return reg.etree.parse(REGISTRIES / name)


def write(path: Path, registry_name: str, versions: str, extensions: str) -> None:
    """The last two are patterns for the parts that go into this header."""
    options = CGeneratorOptions(
        conventions=VulkanConventions(),
        directory=str(path.parent),
        filename=path.name,
        apiname="vulkan",
        mergeApiNames="vulkanbase",
        versions=versions,
        emitversions=versions,
        defaultExtensions="vulkan",
        emitExtensions=extensions,
        protectFeature=False,
        protectProto="#ifndef",
        protectProtoStr="VK_NO_PROTOTYPES",
        apicall="VKAPI_ATTR ",
        apientry="VKAPI_CALL ",
        apientryp="VKAPI_PTR *",
    )
    registry = reg.Registry(COutputGenerator(diagFile=None), options)
    registry.loadElementTree(load(registry_name))
    path.parent.mkdir(exist_ok=True)
    registry.apiGen()


def main() -> None:
    folder = Path(sys.argv[1])
    # The others need the headers of a window system, or are not final.
    portable = [
        extension.get("name")
        for extension in load("vk.xml").iter("extension")
        if not extension.get("platform")
    ]
    write(folder / "vulkan/vulkan_core.h", "vk.xml", ".*", f"^({'|'.join(portable)})$")
    for extension in load("video.xml").iter("extension"):
        name = extension.get("name")
        write(folder / f"vk_video/{name}.h", "video.xml", "^$", f"^{name}$")


main()
