"""Every sensor message type that can be read. A new family needs a file beside this one, and its name here."""

from focus_odometry.estimation.adapters import agibot, booster, engineai, standard, unitree

FAMILIES = (standard.ADAPTERS, agibot.ADAPTERS, unitree.ADAPTERS, booster.ADAPTERS, engineai.ADAPTERS)
ADAPTERS = {adapter.type_name: adapter for family in FAMILIES for adapter in family}
IMU_TYPES = tuple(name for name, adapter in ADAPTERS.items() if "imu" in adapter.gives)
JOINT_TYPES = tuple(name for name, adapter in ADAPTERS.items() if "joints" in adapter.gives)


def describe_types(types: tuple[str, ...]) -> str:
    """For a sentence: the standard type by name, if it is among them."""
    if types in (IMU_TYPES, JOINT_TYPES):
        return f"{types[0]} (or a maker's own type)"
    return " or ".join(types)
