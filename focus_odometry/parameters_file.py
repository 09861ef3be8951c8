"""Parameters from a ROS parameter file and from NAME:=VALUE assignments, and back to such a file."""

import difflib
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from focus_odometry.errors import FocusError, printable, suggest
from focus_odometry.parameters import (
    PATH_PARAMETERS,
    SIM_TIME,
    SPECS,
    Parameters,
    checked_switch,
    find_file,
    is_in_a_package,
    locate,
    read_text,
)
from focus_odometry.resources import resource_path

NODE_NAME = "focus_odometry"
DEFAULT_CONFIG = "config/a3_ultra.yaml"
SECTION_KEY = "ros__parameters"
# Every ROS node has these.
ROS_OWN_PARAMETERS = (SIM_TIME, "start_type_description_service", "qos_overrides")

# In a section shared with other nodes, a name this like one of ours is a slip, not theirs.
NEAR_MISS = 0.88

# A whole Nav2 configuration has about 15,000 characters and 1,000 keys and values. Aliases count as what they repeat.
MOST_CHARACTERS = 200_000
MOST_VALUES = 10_000
DEEPEST_NESTING = 20
LINE_WIDTH = 120

Section = dict[str, Any]


def load_parameters(
    config: Path | str | None = None, assignments: Iterable[str] | Mapping[str, object] = (), **settings: object
) -> Parameters:
    """A file or a shipped configuration (by default the A3 Ultra's), overridden by NAME:=VALUE texts and `settings`."""
    path = resource_path(DEFAULT_CONFIG) if config is None else find_config(str(config))
    overrides = dict(assignments if isinstance(assignments, Mapping) else map(parse_assignment, assignments)) | settings
    values = {name: value for name, value in read_parameter_file(path).items() if name not in overrides}
    overrides = {name: value for name, value in overrides.items() if not is_ros_own(name)}
    return Parameters().updated({**values, **overrides})


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource_path(DEFAULT_CONFIG).parent.glob("*.yaml"))}


def find_config(name: str) -> Path:
    """A parameter file by its path, or a shipped one by its name, such as unitree_g1."""
    shipped = shipped_configs()
    # A folder of that name, such as a robot's bag or its description, does not hide the shipped file.
    if name.removesuffix(".yaml") in shipped and not os.path.isfile(name):
        return shipped[name.removesuffix(".yaml")]
    try:
        return find_file(name, "configuration")
    except FocusError as error:
        raise FocusError(f"{error} The shipped ones are {', '.join(shipped)}.") from None


def read_parameter_file(path: Path, node: str | None = None) -> Section:
    """The values that a file gives this node, with relative paths resolved where the file exists.

    `node` is the full name, such as /robot1/focus_odometry. It chooses among several robots' sections.
    """
    document = read_yaml(path)
    try:
        values = _own_values(list(_sections(document, "")), node)
    except FocusError as error:
        raise FocusError(f"'{path}': {error}") from None
    for name in PATH_PARAMETERS:
        if values.get(name) and isinstance(values[name], str) and not is_in_a_package(values[name]):
            values[name] = str(locate(values[name], path.parent).absolute())
    return values


def read_yaml(path: Path, is_typed: bool = False) -> Any:
    """A file within the limits. Unless `is_typed`, every value is text, so that a frame called `no` keeps its name."""
    # Text that was pasted from a web page has no-break spaces.
    text = read_text(path, MOST_CHARACTERS).replace("\u00a0", " ")
    try:
        document = yaml.load(text, Loader=_Loader)
        return yaml.safe_load(text) if is_typed else document
    except yaml.YAMLError as error:
        raise FocusError(f"'{path}' is not valid YAML: {_describe(error)}") from None
    except (FocusError, ValueError) as error:
        raise FocusError(f"'{path}': {error}") from None


def parameter_file_text(parameters: Parameters, folder: Path, heading: Iterable[str] = ()) -> str:
    """A file that gives every parameter, for `--config` and for ROS. `heading` has its first comments.

    `folder` is where it will lie. Files under that are named relative to it, so that they can move together.
    """
    lines = [*(line for comment in heading for line in _comment(comment, "")), "/**:", f"  {SECTION_KEY}:"]
    for name, spec in SPECS.items():
        value = getattr(parameters, name)
        if name in PATH_PARAMETERS and value and value != spec.default:
            path, here = Path(os.path.abspath(value)), os.path.abspath(folder)
            value = str(path.relative_to(here) if path.is_relative_to(here) else path)
            value = spec.default if spec.default and path == resource_path(str(spec.default)) else value
        choices = f" One of {', '.join(spec.choices)}." if spec.choices else ""
        lines += [*_comment(spec.description + choices, "    "), f"    {name}: {_yaml_value(value)}"]
    return "\n".join(lines) + "\n"


def _comment(text: str, indent: str) -> list[str]:
    return textwrap.wrap(printable(text), LINE_WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def _yaml_value(value: object) -> str:
    """Text is quoted, or ROS would read a frame called `no` as a boolean. It cannot read an empty list."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(_yaml_value, value))}]" if value else '""'
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=MOST_CHARACTERS).strip()
    return str(value).lower()


def is_ros_own(name: str) -> bool:
    return name.partition(".")[0] in ROS_OWN_PARAMETERS


class _Loader(yaml.BaseLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._count = self._depth = 0
        self._characters = len(text)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """Counts the values as they are read, so that no file is read further than to a limit."""
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        self._count_value(self._depth)
        node = super().compose_node(parent, index)
        if is_alias:
            self._count_repeated(node, self._depth)
        self._depth -= 1
        return node

    def _count_repeated(self, node: yaml.Node, depth: int) -> None:
        if node.end_mark is None:
            raise FocusError(f"line {self.line + 1} has an alias inside its own anchor. Write the value out.")
        if isinstance(node, yaml.ScalarNode):
            self._characters += len(node.value)
            if self._characters > MOST_CHARACTERS:
                raise FocusError(f"it has more than {MOST_CHARACTERS:,} characters, counting aliases: the limit.")
            return
        for entry in node.value:
            for child in entry if isinstance(node, yaml.MappingNode) else [entry]:
                self._count_value(depth + 1)
                self._count_repeated(child, depth + 1)

    def _count_value(self, depth: int) -> None:
        self._count += 1
        if self._count > MOST_VALUES:
            raise FocusError(f"it has more than {MOST_VALUES:,} keys and values, counting aliases, which is the limit.")
        if depth > DEEPEST_NESTING:
            raise FocusError(f"line {self.line + 1} is nested more than {DEEPEST_NESTING} deep, which is the limit.")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of two equal keys."""
        keys = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in keys:
                raise FocusError(f"line {key.start_mark.line + 1} sets '{key.value}' a second time.")
            keys.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        """YAML's null, which tools write for a value that is not set, is the empty text."""
        is_null = not node.style and node.value in ("~", "null", "Null", "NULL")
        return "" if is_null else str(super().construct_scalar(node))


def _describe(error: yaml.YAMLError) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return " ".join(str(error).split())
    problem = ", ".join(filter(None, (error.context, error.problem)))
    return f"line {error.problem_mark.line + 1}: {problem}. Indent evenly with spaces, and write 'name: value'."


def parse_assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition(":=")
    if not separator:
        raise FocusError(f"'{text}' is not of the form NAME:=VALUE.")
    value = value.strip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return name.strip(), value[1:-1] if is_quoted else value


def _sections(tree: Any, node: str) -> Iterator[tuple[str, Section]]:
    """Each node's name and parameters. Namespaces may be nested keys."""
    if not isinstance(tree, dict):
        raise FocusError(f"Expected '{NODE_NAME}:' or '/**:', under it '{SECTION_KEY}:', and under that the values.")
    has_sections = any(isinstance(branch, dict) and not is_ros_own(key) for key, branch in tree.items())
    if not node and not has_sections and any(map(is_near_miss, tree)):
        yield "/**", tree
        return
    for key, branch in tree.items():
        if key == SECTION_KEY and (isinstance(branch, dict) or not branch):
            yield node or "/**", branch or {}
        elif key == SECTION_KEY:
            raise FocusError(f"Under '{SECTION_KEY}:', write 'name: value' with a space, not {branch!r}.")
        elif (node or key in SPECS) and not isinstance(branch, dict):
            raise FocusError(f"'{key}' must be indented under '{SECTION_KEY}:' (with two underscores).")
        else:
            yield from _sections(branch, f"{node}/{key.strip('/')}")


def _own_values(sections: list[tuple[str, Section]], node: str | None) -> Section:
    """Wildcard sections, overridden by the one that names this node."""
    own_name = NODE_NAME if node is None else node.rpartition("/")[2]
    wildcards = [(name, values) for name, values in sections if name.endswith("*")]
    named = [(name, values) for name, values in sections if not name.endswith("*")]
    own = [section for section in named if section[0].rpartition("/")[2] in (own_name, NODE_NAME)]
    # A renamed node is known by its parameters. Other nodes share some of their names, such as odom_frame.
    own = own or [section for section in named if _is_mostly_ours(section[1])]
    chosen = _for_one_robot(wildcards, node) + _for_one_robot(own, node)
    if not chosen:
        raise FocusError(f"No section is for '{own_name}' or '/**'. It has: {', '.join(dict(sections))}.")
    merged: Section = {}
    for name, values in chosen:
        is_shared = name.endswith("*") and len(named) > len(own)
        for key, value in values.items():
            if key in SPECS:
                merged[key] = value
            elif key == SIM_TIME:
                merged[key] = checked_switch(key, value)
            elif not is_ros_own(key) and (not is_shared or is_near_miss(key)):
                raise FocusError(f"There is no parameter '{key}'. {suggest(key, SPECS)}")
    return merged


def _for_one_robot(sections: list[tuple[str, Section]], node: str | None) -> list[tuple[str, Section]]:
    """The sections for any namespace, then that of this node's namespace."""
    general = [section for section in sections if section[0].startswith("/*")]
    specific = [section for section in sections if not section[0].startswith("/*")]
    if len(specific) > 1:
        namespace = (node or "").rpartition("/")[0]
        matching = [section for section in specific if section[0].rpartition("/")[0] == namespace]
        matching = [section for section in matching if section[0] == node] or matching
        if len(matching) != 1:
            raise FocusError(f"It has sections for several robots ({', '.join(dict(specific))}). Keep one.")
        specific = matching
    return general + specific


def _is_mostly_ours(values: Section) -> bool:
    names = [name for name in values if not is_ros_own(name)]
    return 2 * sum(name in SPECS for name in names) > len(names)


def is_near_miss(name: str) -> bool:
    return bool(difflib.get_close_matches(name, SPECS, cutoff=NEAR_MISS))
