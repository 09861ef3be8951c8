"""A Unitree G1's base velocity from the maker's Python SDK, with no ROS. This program only listens.

UNTESTED ON A ROBOT. It was checked against the source of github.com/unitreerobotics/unitree_sdk2_python.
Run it with the network interface that leads to the robot, and the robot's URDF: eth0 g1_29dof.urdf.
"""

import sys
import time

from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelSubscriber
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowState_

from focus_odometry import Odometry, load_parameters

# With a queue, the SDK calls the handler on a thread of its own. It drops messages while the queue is full.
QUEUE_LENGTH = 500


def main(interface: str, urdf: str) -> None:
    odometry = Odometry(load_parameters("unitree_g1", urdf=urdf))
    ChannelFactoryInitialize(0, interface)
    subscriber = ChannelSubscriber("rt/lowstate", LowState_)
    subscriber.Init(odometry.add_message, QUEUE_LENGTH)

    while True:  # Your control loop.
        estimate = odometry.latest()
        print(estimate.linear_velocity_base if estimate else odometry.status().reason)
        time.sleep(0.02)


if __name__ == "__main__":
    main(*sys.argv[1:])
