"""An environment in which test and benchmark processes cannot reach a robot."""

import os

# Each of these can point DDS at other hosts.
PEER_VARIABLES = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)
# Below 102, a domain's ports stay clear of Linux's ephemeral range. The lowest are the ones people pick.
DOMAINS = range(50, 102)


def isolated_environment() -> dict[str, str]:
    """This process's environment, on loopback and in a domain other than the user's."""
    environment = {name: value for name, value in os.environ.items() if name not in PEER_VARIABLES}
    domains = [str(domain) for domain in DOMAINS if str(domain) != environment.get("ROS_DOMAIN_ID")]
    environment["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment
