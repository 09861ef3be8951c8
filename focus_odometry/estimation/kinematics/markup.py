"""A URDF's elements, for what Pinocchio does not pass on, and the limits on its size.

urdfdom's parser, TinyXML, knows no namespaces and lets `--` in a comment or a bare `&` pass. Strict parsers refuse
such files, so lxml recovers what it can, and whether the file is valid is left to urdfdom.
"""

import re
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin
from lxml import etree

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.urdf_file import MOST_URDF_CHARACTERS

# A humanoid with hands has about 100 links and 3,000 tags. Pinocchio descends a chain of links by recursion.
MOST_LINKS = 1000
MOST_TAGS = 100_000
MOST_ATTRIBUTES = 200_000
MOST_ATTRIBUTES_OF_A_TAG = 100
DEEPEST_NESTING = 50

# A comment that is never closed ends with the text, so that it is not searched again and again.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FIRST_TAG = re.compile(r"<([^\s!?<>/]+)")
_ATTRIBUTE = re.compile(r"""=\s*(?:"[^"<]*"|'[^'<]*')""")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\w+);)")


def robot_element(urdf: str) -> tuple[Element, str]:
    """The <robot> element, and the text from its start on, with the lines where they were."""
    _require_at_most(len(urdf), MOST_URDF_CHARACTERS, "characters")
    _require_at_most(urdf.count("<"), MOST_TAGS, "tags")
    _require_at_most(urdf.count("="), MOST_ATTRIBUTES, "attributes")
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), urdf)
    most_attributes = max(len(_ATTRIBUTE.findall(tag)) for tag in text.split("<"))
    _require_at_most(most_attributes, MOST_ATTRIBUTES_OF_A_TAG, "attributes in one tag")
    first = _FIRST_TAG.search(text)
    if first is None:
        raise FocusError("The URDF is not valid XML: it has no <robot>. Check the parameter urdf.")
    if first[1] != "robot":
        raise FocusError(f"The URDF starts with <{first[1][:60]}>, not <robot>. Convert an MJCF or SDF file to URDF.")
    # Newer urdfdoms refuse a comment before the XML declaration. Without the DOCTYPE, no entity can be expanded.
    text = "\n" * text.count("\n", 0, first.start()) + text[first.start() :]
    robot = _parsed(text)
    is_too_deep = robot.find("/".join("*" * DEEPEST_NESTING)) is not None
    _require_at_most(DEEPEST_NESTING + is_too_deep, DEEPEST_NESTING, "levels of nesting")
    _require_at_most(len(robot.findall("link")), MOST_LINKS, "links")
    return robot, text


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


def _parsed(text: str) -> Element:
    """As the standard library's elements, which can be pickled."""
    # lxml would lose an attribute with no space before it, and a bare ampersand.
    text = _BARE_AMPERSAND.sub("&amp;", _ATTRIBUTE.sub(r"\g<0> ", text))
    # Without namespaces, a tag has the name that urdfdom sees.
    data = text.replace("xmlns", "unused").encode(errors="replace")
    root = etree.fromstring(data, etree.XMLParser(recover=True, resolve_entities=False))
    copies = {root: Element("robot")}
    for element in root.iterdescendants(etree.Element):
        copies[element] = SubElement(copies[element.getparent()], element.tag, dict(element.items()))
    return copies[root]


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FocusError(f"The URDF has more than {limit:,} {what}, which is the limit. Set urdf to a simpler one.")
