"""The joints from one frame to some others, as a Pinocchio model whose root is the first frame.

With that root, Pinocchio's poses and Jacobians need no further transform.
"""

import pinocchio as pin

from focus_odometry.estimation.kinematics.urdf import Urdf


def build_chain(
    urdf: Urdf, root_body: int, root: pin.SE3, ends: list[tuple[int, pin.SE3]]
) -> tuple[pin.Model, list[int]]:
    """The model, and its joints' numbers in the URDF. Its frames 1, 2, ... are `ends`.

    `root` and each end's placement are in the URDF's root at the zero pose.
    """
    paths = [urdf.chain(root_body, body) for body, _ in ends]
    joints = list(dict.fromkeys(joint for path in sorted(paths) for joint in path))
    above = {joint: before for path in paths for before, joint in zip([0, *path], path, strict=False)}
    towards_root = urdf.ancestors(root_body)
    model, ids, placements = pin.Model(), {0: 0}, {0: root}
    for index in joints:
        joint = urdf.joint(index)
        # A joint that is passed from its child to its parent turns the other way.
        axis = -joint.axis if index in towards_root else joint.axis
        kind = pin.JointModelPrismaticUnaligned if joint.slides else pin.JointModelRevoluteUnaligned
        offset = placements[above[index]].actInv(joint.placement)
        ids[index] = model.addJoint(ids[above[index]], kind(*axis), offset, joint.name)
        placements[index] = joint.placement
    for number, (path, (_, where)) in enumerate(zip(paths, ends, strict=True)):
        last = path[-1] if path else 0
        model.addFrame(pin.Frame(f"end {number}", ids[last], 0, placements[last].actInv(where), pin.FrameType.OP_FRAME))
    for body in range(len(urdf.parents)):
        if carrier := next((joint for joint in reversed(urdf.path(root_body, body)) if joint in ids), 0):
            model.appendBodyToJoint(ids[carrier], urdf.inertia(body), placements[carrier].inverse())
    return model, joints
