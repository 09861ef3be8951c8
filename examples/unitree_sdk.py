"""A Unitree G1's base velocity from the maker's Python SDK, with no ROS. This program only listens.

It has run on github.com/unitreerobotics/unitree_sdk2_python with simulated messages, but NOT ON A ROBOT.
"""

import argparse
import contextlib
import sys
import time

from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelSubscriber
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowState_

from focus_odometry import FocusError, Odometry, load_parameters

# With a queue, the SDK calls the handler on a thread of its own. It drops messages while the queue is full.
QUEUE_LENGTH = 500
# An estimate that is older than five ticks of the loop is of no use to it.
MAX_AGE_S = 0.1


def main(interface: str, urdf: str, domain: int = 0) -> None:
    odometry = Odometry(load_parameters("unitree_g1", urdf=urdf))
    ChannelFactoryInitialize(domain, interface)
    subscriber = ChannelSubscriber("rt/lowstate", LowState_)
    subscriber.Init(odometry.add_message, QUEUE_LENGTH)

    while True:  # Your control loop.
        if estimate := odometry.latest(max_age_s=MAX_AGE_S):
            print(estimate.linear_velocity_base)
        else:  # The input has not begun, has stopped, or is refused.
            print("No recent estimate.", status.reason if (status := odometry.status()).level else "")
        time.sleep(0.02)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interface", help="the network interface that leads to the robot, such as eth0")
    parser.add_argument("urdf", help="the robot's URDF, such as g1_29dof_rev_1_0.urdf")
    parser.add_argument("--domain", type=int, default=0, help="the DDS domain: 0 on a robot, 1 in Unitree's simulators")
    try:
        with contextlib.suppress(KeyboardInterrupt):
            main(**vars(parser.parse_args()))
    except FocusError as error:
        sys.exit(f"error: {error}")
