"""Names that the node and the launch file must agree on."""

from focus_odometry.parameters_file import NODE_NAME

# Fixed, so that the demo's simulated samples never reach a real robot's topics.
DEMO_TOPICS = {"imu_topic": "focus_demo/imu", "joint_states_topic": "focus_demo/joint_states"}


def full_name(namespace: str, name: str) -> str:
    return "/".join(["", *filter(None, namespace.split("/")), name])


def for_other_nodes(topic: str) -> str:
    """One of the node's topics, as the others in its namespace must name it."""
    return topic.replace("~", NODE_NAME)


def frame_prefix(given: str, namespace: str) -> str:
    """The namespace unless one is given, since robots that share /tf would otherwise publish the same frames."""
    return (given or full_name(namespace, "")).lstrip("/")
