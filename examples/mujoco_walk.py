"""A simulated A3 Ultra whose walking policy gets its base velocity from the odometry.

It needs MuJoCo: pip install -e '.[benchmark]'. Run it with the seconds to walk, by default 60.
"""

import sys

import mujoco
import numpy as np

from focus_odometry import ImuSample, JointSample, Odometry, load_parameters
from focus_odometry.lab.simulation.motions.clips import Clip
from focus_odometry.lab.simulation.motions.reference import plan
from focus_odometry.lab.simulation.policies import tracker
from focus_odometry.lab.simulation.policies.controller import STYLES, shipped_policy
from focus_odometry.lab.simulation.world.body import A3, JOINT_NAMES
from focus_odometry.lab.simulation.world.model import Physics, build_model, place
from focus_odometry.lab.simulation.world.readings import READINGS

CONTROLLER = "held_out"
TIMESTEP, STEPS_PER_TICK = 0.002, 10


def walk(seconds: float) -> str:
    gains, policy, follower = STYLES[CONTROLLER].gains, shipped_policy(CONTROLLER), tracker.Tracker(1)
    route = plan(Clip("corridors", 9).choreography(seconds + 2.0), A3)
    cues = tracker.cue_sheet(route, A3, gains, on_terrain=False)
    physics = Physics(TIMESTEP, 0.9, 0.01, payload=0.0, payload_offset=(0.0, 0.0), servo_error=1.0, joint_friction=1.0)
    model = build_model(A3, gains, physics, [], instrumented=True)
    data = mujoco.MjData(model)
    place(model, data, route, 0, A3.scale)
    follower.start(0, route, 0)
    sensors, angles, rates = data.sensordata.view(READINGS)[0], data.qpos[7:], data.qvel[6:]

    odometry, errors = Odometry(load_parameters("a3_ultra")), []
    for tick in range(round(seconds / TIMESTEP / STEPS_PER_TICK)):
        # The policy runs at 50 Hz. Its other inputs, the poses of the base and the feet, are still the simulator's.
        measured = data.sensordata[None, : tracker.MEASUREMENT_SIZE].copy()
        base = measured.view(tracker.MEASUREMENT)["parts"][0, 0, 0]
        velocity = np.zeros(3)
        # None for the first half second, in which the robot stands. It cannot go stale, since this loop feeds it.
        if estimate := odometry.latest(max_age_s=np.inf):
            velocity = data.body("pelvis_link").xmat.reshape(3, 3) @ estimate.linear_velocity_base
            errors.append(velocity - base[tracker.VELOCITY])
        base[tracker.VELOCITY] = velocity
        observation = follower.observe(cues[tick : tick + 1], measured, angles.reshape(1, 2, 6), rates.reshape(1, 2, 6))
        if tracker.has_fallen(follower.errors)[0]:
            sys.exit(f"The robot fell after {data.time:.1f} s.")
        data.ctrl = follower.act(cues[tick : tick + 1], policy(observation))[0]

        # The odometry gets every physics step. One sample for each tick would miss the footfalls.
        for _ in range(STEPS_PER_TICK):
            stamp_ns, before = round(data.time * 1e9), (angles.copy(), rates.copy())
            mujoco.mj_step(model, data)  # Its sensors show the state before the step.
            odometry.add_imu(ImuSample(stamp_ns, sensors["acceleration"], sensors["angular_velocity"]), stamp_ns)
            odometry.add_joints(JointSample(stamp_ns, JOINT_NAMES, *before, sensors["efforts"]), stamp_ns)

    rms = 100 * np.sqrt(np.mean(np.square(errors), axis=0))
    return f"It walked for {data.time:.0f} s. The velocity was off by {np.round(rms, 1)} cm/s RMS."


if __name__ == "__main__":
    print(walk(float(sys.argv[1]) if len(sys.argv) > 1 else 60.0))
