"""Small URDFs with the kinds of feet that makers build."""

import itertools

import numpy as np

from focus_odometry.estimation.kinematics.robot import Robot

X, Y, Z = "1 0 0", "0 1 0", "0 0 1"
# A sole of 20 by 8 cm whose middle is 4 cm ahead of the ankle, and 5 cm below it.
SOLE, FOOT_SIZE, FOOT_CENTRE = (0.04, 0.0, -0.05), (0.2, 0.08, 0.03), (0.04, 0.0, -0.035)


def shape(geometry, xyz="0 0 0", rpy="0 0 0", kind="collision"):
    return f'<{kind}><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{geometry}</geometry></{kind}>'


def inertial(mass, xyz="0 0 0", moments=(1e-3, 1e-3, 1e-3)):
    tensor = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*moments)
    return f'<inertial><origin xyz="{xyz}"/><mass value="{mass}"/><inertia {tensor}/></inertial>'


def part(name, xyz, axis=None, inside="", kind="revolute", rpy="0 0 0", limits=(-2, 2), extra=""):
    """A link and the joint above it, to be given a side and a parent. Without an axis it is fixed."""
    motion = '<axis xyz="{}"/><limit lower="{}" upper="{}" effort="50" velocity="9"/>'.format(axis, *limits)
    return name, (
        f'<link name="SIDE_{name}">{inside}</link><joint name="SIDE_{name}_joint" type="{kind if axis else "fixed"}">'
        f'<parent link="PARENT"/><child link="SIDE_{name}"/><origin xyz="{xyz}" rpy="{rpy}"/>'
        f"{motion if axis else ''}{extra}</joint>"
    )


FOOT_MASS = inertial(1, "0.04 0 -0.035", [(0.08**2 + 0.03**2) / 12, (0.2**2 + 0.03**2) / 12, (0.2**2 + 0.08**2) / 12])
BOX = shape('<box size="0.2 0.08 0.03"/>', "0.04 0 -0.035")
UPPER_LEG = (
    part("hip", "0 WIDTH 0", X, inertial(1)),
    part("thigh", "0 0 -0.05", Y, inertial(3, "0 0 -0.2")),
    part("shank", "0 0 -0.4", Y, inertial(2, "0 0 -0.2")),
)
CROSS = part("ankle", "0 0 -0.4", Y, inertial(0.05))


def foot(inside=BOX, **options):
    return CROSS, part("foot", "0 0 0", X, FOOT_MASS + inside, **options)


def biped(*lower_leg, upper_leg=UPPER_LEG, trunk=""):
    text = f'<robot name="biped"><link name="pelvis">{inertial(20)}</link>{trunk}'
    for side, width in (("left", "0.1"), ("right", "-0.1")):
        parent = "pelvis"
        for name, element in (*upper_leg, *(lower_leg or foot())):
            text += element.replace("PARENT", parent).replace("SIDE", side).replace("WIDTH", width)
            parent = f"{side}_{name}"
    return text + "</robot>"


def fixed_link(name, parent="pelvis", xyz="0 0 0.1"):
    ends = f'<parent link="{parent}"/><child link="{name}"/>'
    return f'<link name="{name}"/><joint name="to_{name}" type="fixed">{ends}<origin xyz="{xyz}"/></joint>'


def build(urdf, end="foot", **options):
    return Robot(urdf, "pelvis", "pelvis", f"left_{end}", f"right_{end}", **options)


def write_foot_mesh(path, units_per_metre=1.0):
    """The box of `BOX`, as STL or COLLADA."""
    corners = (np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * FOOT_SIZE + FOOT_CENTRE) * units_per_metre
    points = [" ".join(map(str, corner)) for corner in corners]
    faces = [(index, index + 1, index + 2) for index in range(6)]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".dae":
        path.write_text(
            f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
            <asset><unit name="unit" meter="{1 / units_per_metre}"/><up_axis>Z_UP</up_axis></asset>
            <library_geometries><geometry id="g"><mesh><source id="s"><float_array id="a" count="24">{" ".join(points)}
            </float_array><technique_common><accessor source="#a" count="8" stride="3"><param name="X" type="float"/>
            <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
            <vertices id="v"><input semantic="POSITION" source="#s"/></vertices><triangles count="6">
            <input semantic="VERTEX" source="#v" offset="0"/><p>{" ".join(map(str, np.ravel(faces)))}</p></triangles>
            </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="all"><node id="n">
            <instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
            <scene><instance_visual_scene url="#all"/></scene></COLLADA>"""
        )
        return
    facets = ("".join(f"vertex {points[index]}\n" for index in face) for face in faces)
    body = "".join(f"facet normal 0 0 1\nouter loop\n{facet}endloop\nendfacet\n" for facet in facets)
    path.write_text(f"solid foot\n{body}endsolid foot\n")
