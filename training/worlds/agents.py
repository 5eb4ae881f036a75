"""People and robots: they are in the picture, and must never be picked."""

import numpy as np

from dcc_perception.arrays import Floats
from training.shapes import clutter
from training.shapes.mesh import Mesh, box, cushion, cylinder, merge, rotation, smooth, tube
from training.shapes.shape import Dice, Shape
from training.worlds.world import Body, Kind, Site, pose_of


def reaching_hand(dice: Dice, target: Floats) -> Body:
    """On its whole arm, with the fingers at or above `target`."""
    [(_, hand)] = clutter.hand(dice).pieces
    cuff = hand.vertices[-1]
    along = cuff / np.linalg.norm(cuff)
    elbow = along * max(0.27, np.linalg.norm(cuff) + 0.03)
    shoulder = elbow + along * 0.25 + (0, dice(-0.2, 0.2), dice(0, 0.25))
    radii = np.array([0.03, 0.042, 0.05, 0.07]) * dice(0.9, 1.3)
    arm = tube([cuff * 0.9, elbow, shoulder, shoulder + along * 0.3], radii)
    turn = rotation("z", dice(0, 360)) @ rotation("y", dice(0, 25))
    shape = Shape().add("limb", hand, arm)
    position = target - turn[:, 0] * (0.13, 0.13, 0)
    position[2] -= (shape.vertices @ turn[2]).min() - dice.triangular(-0.02, 0.15, 0)
    return Body("hand", Kind.AGENT, shape, pose_of(turn, position))


def bystander(dice: Dice, site: Site) -> Body:
    shape, heading = clutter.person(dice), dice(-110, 110)
    away = np.hypot(site.width, site.depth) / 2 + dice(0.3, 0.9)
    return Body("person", Kind.AGENT, shape, pose_of(heading) @ pose_of(0, (0, away, dice(-0.3, 0.3))))


def robot_arm(dice: Dice, site: Site, target: Floats) -> Body:
    """It stands beside the site, and holds its gripper above `target`."""
    heading, girth = np.radians(dice(-30, 210)), dice(0.03, 0.08)
    towards = np.array([np.cos(heading), np.sin(heading), 0])
    base = towards * (
        (0.5 * np.array([site.width, site.depth]) / np.abs(towards[:2]).clip(0.01)).min() + 0.15
    )
    if dice.chance(0.4):
        # Parked, so that little but its base and shoulder may show.
        base = base * dice(0.8, 1.2)
        target = base - towards * dice(0, 0.3) + (dice.gauss(0, 0.2), dice.gauss(0, 0.2), dice(0.15, 0.5))
    tilt, spin = dice.gauss(180, 20), dice(0, 360)
    tool = [mesh.turned("x", tilt).turned("z", spin) for mesh in _gripper(dice)]
    wrist = target + (0, 0, dice(0, 0.3) - merge(tool).vertices[:, 2].min())
    shoulder = base + (0, 0, dice(0.12, 0.35))
    elbow = (shoulder + wrist) / 2 + towards * dice(0, 0.25) + (0, 0, dice(0.15, 0.4))
    joints = [base - (0, 0, 0.02), shoulder, elbow, wrist + (0, 0, dice(0.08, 0.16)), wrist]
    meshes = [cylinder(girth * dice(1.3, 2), dice(0.02, 0.1)).at(*joints[0])]
    power, is_moulded = dice.choice([2, 2, 6]), dice.chance(0.5)
    for start, end, radius in zip(joints, joints[1:], girth * np.array([1.15, 1, 0.8, 0.7]), strict=False):
        path = np.linspace(start, end, 4)
        path[1:3] += dice.numpy().normal(size=(2, 3)) * radius * 0.35 * is_moulded
        path = smooth(path, 1)
        radii = np.interp(np.linspace(0, 3, len(path)), range(4), dice.numpy().uniform(0.7, 1.2, 4))
        meshes.append(tube(path, radius * radii, power=power))
        across, long = radius * (2.1 if is_moulded else 2.4), radius * (2.4 if is_moulded else 3.2)
        hub = cushion(across, across, long, dice(2, 4)).at(z=-long / 2)
        meshes += [hub.turned("x", 90).turned("z", np.degrees(heading)).at(*end)] * (end is not wrist)
    if dice.chance(0.4):
        meshes.append(
            tube(smooth(joints + dice.numpy().normal(size=(5, 3)) * girth * 1.3), dice(0.003, 0.012))
        )
    return Body("robot", Kind.AGENT, Shape().add("background", *meshes, *(mesh.at(*wrist) for mesh in tool)))


def wrist_gripper(dice: Dice, camera_pose: Floats) -> Body:
    """The gripper that carries the camera: its fingers reach into the picture from one edge."""
    shape = Shape().add("background", *_gripper(dice))
    reach = shape.vertices[:, 2].max()
    ahead = dice(0.09, reach + 0.06)
    turn = rotation("x", dice.choice([0, dice(0, 45), dice(0, 45)]))
    tips = np.array([dice.gauss(0, 0.015), 0.015 + ahead * dice(0.02, 0.25), ahead])
    # The palm stays to one side of the lens.
    palm = shape.pieces[0][1].vertices @ turn.T + tips - turn[:, 2] * reach
    tips[1] += max(0, (0.15 * palm[:, 2] + 0.005 - palm[:, 1]).max())
    side = dice.choice([0, 0, 0, 0, 90, 180, 270])
    pose = camera_pose @ pose_of(side) @ pose_of(turn, tips - turn[:, 2] * reach)
    return Body("robot", Kind.AGENT, shape, pose)


def _gripper(dice: Dice) -> list[Mesh]:
    """A palm at the origin, and two fingers that point along z and close along x."""
    opening, length, palm = dice(0.005, 0.12), dice(0.04, 0.15), dice(0.04, 0.08)
    thick, wide = dice(0.006, 0.025), dice(0.012, 0.035)
    finger = box(thick, wide, length)
    finger.vertices[4:, :2] *= dice.choice([1, dice(0.4, 1)])
    finger = finger.at(x=(opening + thick) / 2, z=palm)
    if dice.chance(0.4):
        knuckle = [
            (0.02, 0, palm * 0.7),
            (opening / 2 + 0.025, 0, palm + 0.03),
            (opening / 2 + thick, 0, palm + 0.06),
        ]
        finger = finger.at(z=0.04) + tube(knuckle, 0.008, wide / 0.016, power=6)
    body = cushion(max(opening + 2 * thick, dice(0.07, 0.2)), dice(0.04, 0.075), palm * 1.1, dice(3, 12))
    return [body, finger + finger.scaled(x=-1)]
