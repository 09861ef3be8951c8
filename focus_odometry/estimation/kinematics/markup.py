"""A URDF's elements, for what Pinocchio does not pass on, and the limits on its size.

urdfdom's parser, TinyXML, knows no namespaces and lets `--` in a comment or a bare `&` pass. Python's parsers refuse
such files, so the tags are picked out here, and whether the file is valid is left to urdfdom.
"""

import html
import re
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.urdf_file import MOST_URDF_CHARACTERS

# A humanoid with hands has about 100 links and 3,000 tags. Pinocchio descends a chain of links by recursion.
MOST_LINKS = 1000
MOST_TAGS = 100_000
MOST_ATTRIBUTES = 200_000
MOST_ATTRIBUTES_OF_A_TAG = 100
DEEPEST_NESTING = 50

# Each kind also ends with the text, so that one that is never closed is not searched again and again.
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z) | <[!?][^>]*
    | <\s*(?P<closes>/?)(?P<name>[^\s<>/=]+)(?P<rest>(?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=)*)""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([^\s=]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")


def robot_element(urdf: str) -> tuple[Element, str]:
    """The <robot> element, and the text from its start on."""
    _require_at_most(len(urdf), MOST_URDF_CHARACTERS, "characters")
    _require_at_most(urdf.count("<"), MOST_TAGS, "tags")
    _require_at_most(urdf.count("="), MOST_ATTRIBUTES, "attributes")
    document = Element("document")
    open_elements, start = [document], None
    for tag in _TAG.finditer(urdf):
        if tag["closes"]:
            open_elements = open_elements[:-1] or [document]
        elif tag["name"]:
            rest = tag["rest"].rstrip()
            element = SubElement(open_elements[-1], tag["name"], _attributes(rest.removesuffix("/")))
            if start is None and element.tag == "robot" and len(open_elements) == 1:
                start = tag.start()
            if not rest.endswith("/"):
                open_elements.append(element)
                _require_at_most(len(open_elements) - 1, DEEPEST_NESTING, "levels of nesting")
    robot = document.find("robot")
    if robot is None and len(document):
        raise FocusError(f"The URDF starts with <{document[0].tag}>, not <robot>. Convert an MJCF or SDF file to URDF.")
    if robot is None or start is None:
        raise FocusError("The URDF is not valid XML: it has no <robot>. Check the parameter urdf.")
    _require_at_most(len(robot.findall("link")), MOST_LINKS, "links")
    # The parser of newer urdfdoms refuses a comment before the XML declaration, which the older ones load.
    return robot, "\n" * urdf.count("\n", 0, start) + urdf[start:]


def attribute(element: Element, path: str, name: str) -> str:
    """Of the first element at `path`; empty if there is none."""
    found = element.find(path)
    return "" if found is None else found.get(name, "")


def numbers(element: Element | None, name: str, default: str) -> Array:
    text = default if element is None else element.get(name, default)
    count = len(default.split())
    try:
        return np.asarray_chkfinite(text.split(), dtype=float).reshape(count)
    except ValueError:
        raise FocusError(f'The URDF has {name}="{text[:60]}" where it needs {count} number(s).') from None


def placement(origin: Array) -> pin.SE3:
    """From x, y and z, which may be followed by roll, pitch and yaw, as in an <origin>."""
    return pin.SE3(pin.rpy.rpyToMatrix(origin[3:]) if len(origin) > 3 else np.eye(3), origin[:3])


def _attributes(text: str) -> dict[str, str]:
    _require_at_most(text.count("="), MOST_ATTRIBUTES_OF_A_TAG, "attributes in one tag")
    return {
        name: _ENTITY.sub(lambda entity: html.unescape(entity[0]), value[1:-1] if value[0] in "'\"" else value)
        for name, value in _ATTRIBUTE.findall(text)
        if value
    }


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FocusError(f"The URDF has more than {limit:,} {what}, which is the limit. Set urdf to a simpler one.")
