"""The refusal for stamps from two clocks, which both arrival times and motion can show."""

from focus_odometry.estimation.status import Fault


def offset_fault(joints_ahead_s: float, current_offset_s: float, lasting: bool) -> Fault:
    return Fault.advising(
        "clock offset",
        f"The joints' stamps are {abs(joints_ahead_s):.3f} s {'ahead of' if joints_ahead_s > 0 else 'behind'} the "
        "IMU's. Use one clock, or",
        {"joint_clock_offset": f"{current_offset_s - joints_ahead_s:.3f}"},
        lasting=lasting,
    )
