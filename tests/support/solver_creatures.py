"""Creatures made for testing the solver, and the same in MuJoCo."""

from dataclasses import replace

import numpy as np

from thew.solver.body.creature import Axis, Body, Collider, Creature, Joint, Leg, Muscle, PathPoint
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.body.validation import validated
from thew.solver.mechanics.muscle_paths import muscle_geometry
from thew.solver.mechanics.posing import quaternion_matrix, unit


def rod(name, parent, start, end, radius, joint=None, density=1000.0):
    """A body with the mass of a solid cylinder and a capsule round it."""
    start, end = np.array(start, float), np.array(end, float)
    size = np.linalg.norm(end - start) + radius
    mass, along = density * np.pi * radius**2 * size, np.outer(unit(end - start), unit(end - start))
    inertia = mass * (radius**2 / 2 * along + (3 * radius**2 + size**2) / 12 * (np.eye(3) - along))
    six = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    return Body(name, parent, start, mass, (start + end) / 2, six, joint, (Collider(start, end, radius),))


def random_creature(seed, bodies=12, straight=0.3, springs=True, kinds=("driven",) * 6 + ("passive", "fixed")):
    """A random tree about a metre across, just over the ground, with opposing muscles on its driven axes."""
    rng = np.random.default_rng(seed)
    parts, muscles = [rod("b0", None, (0, 0, 0), (0.3, 0, 0), 0.09)], []
    for index in range(1, bodies):
        parent = parts[-1] if rng.random() < 0.6 else parts[rng.integers(index)]
        before = parent.colliders[0]
        start = before.start + (before.end - before.start) * (1 if parent is parts[-1] else rng.random())
        end = start + unit(unit(before.end - before.start) + rng.normal(size=3)) * rng.uniform(0.15, 0.3)
        kind, frame = rng.choice(kinds), quaternion_matrix(unit(rng.normal(size=4)))
        torque, radius = rng.uniform(10, 40), rng.uniform(0.025, 0.05)
        axes = tuple(
            Axis(
                direction,
                (-rng.uniform(0.3, 1.3), rng.uniform(0.3, 1.3)),
                *springs * np.array([3.0 * (kind == "passive"), 0.15]),
            )
            for direction in frame[: 0 if kind == "fixed" else rng.integers(1, 4)]
        )
        parts.append(rod(f"b{index}", parent.name, start, end, radius, Joint(str(kind), axes)))
        for number in range(len(axes) if kind == "driven" else 0):
            along, aside = frame[(number + 1) % 3] * 0.05, frame[(number + 2) % 3] * 0.04
            for side in (1, -1):
                far = parts[index] if rng.random() < 0.8 or parent.parent is None else None
                path = (
                    PathPoint(parent.name if far else parent.parent, start - 2 * along + side * aside / 2),
                    PathPoint(parent.name, start - along + side * aside),
                    PathPoint(f"b{index}", start + along + side * aside),
                )
                wraps = bool(rng.random() >= straight)
                muscles.append(Muscle(f"m{len(muscles)}", path, torque / 0.04, 0.2, max_speed=5.0, wraps=wraps))
    creature = validated(Creature(f"random {seed}", 1.0, tuple(parts), tuple(muscles)))
    reach = abs(muscle_geometry(creature)[1]).sum(1)
    muscles = [
        replace(m, optimal_length=5 * r, max_force=m.max_force * 0.04 / r)
        for m, r in zip(creature.muscles, reach, strict=True)
    ]
    lowest = min(min(c.start[2], c.end[2]) - c.radius for body in creature.bodies for c in body.colliders)
    return transformed(replace(creature, muscles=tuple(muscles)), lift=-lowest)


def table(height=0.3, width=0.6, grip=0.0):
    """One body on four small spheres."""
    feet = [(x, y, 0.02) for x in (-width, width) for y in (-width, width)]
    body = Body(
        "top",
        None,
        (0, 0, height),
        10.0,
        (0, 0, height),
        (1.0, 1.0, 1.8, 0, 0, 0),
        None,
        tuple(Collider(f, f, 0.02) for f in feet),
        grip=grip,
    )
    return validated(Creature("table", height, (body,), legs=(Leg("leg", ("top",), ("top",)),)))


def transformed(creature, scale=1.0, lift=0.0):
    """The same creature at another size, as dynamic similarity has it, or higher up."""

    def point(p):
        return np.multiply(p, scale) + np.array([0, 0, lift])

    def joint(j):
        axes = (replace(a, stiffness=a.stiffness * scale**4, damping=a.damping * scale**4.5) for a in j.axes)
        return replace(j, axes=tuple(axes))

    bodies = tuple(
        replace(
            b,
            pivot=point(b.pivot),
            centre=point(b.centre),
            mass=b.mass * scale**3,
            inertia=np.multiply(b.inertia, scale**5),
            joint=b.joint and joint(b.joint),
            colliders=tuple(Collider(point(c.start), point(c.end), c.radius * scale) for c in b.colliders),
        )
        for b in creature.bodies
    )
    muscles = tuple(
        replace(
            m,
            path=tuple(PathPoint(p.body, point(p.position)) for p in m.path),
            max_force=m.max_force * scale**3,
            optimal_length=m.optimal_length * scale,
            max_speed=m.max_speed / scale**0.5,
            activation_time=m.activation_time * scale**0.5,
            deactivation_time=m.deactivation_time * scale**0.5,
        )
        for m in creature.muscles
    )
    return validated(replace(creature, height=creature.height * scale, bodies=bodies, muscles=muscles, binding=None))


def in_mujoco(creature, self_collision=False):
    import mujoco

    model = mujoco.MjModel.from_xml_string(creature_to_mjcf(creature, self_collision))
    return model, mujoco.MjData(model)


def random_state(sim, rng, share=0.6, speed=2.0):
    """Turn each creature any way round, with its joints inside their limits and everything moving."""
    ranges = np.reshape([axis.range for _, axis in sim.creature.axes], (-1, 2))
    qpos = sim.qpos.copy()
    qpos[:, 3:7] = unit(rng.normal(size=(sim.count, 4)))
    qpos[:, 7:] = share * rng.uniform(*ranges.T, (sim.count, len(ranges)))
    sim.qpos, sim.qvel = qpos, speed * rng.normal(size=sim.qvel.shape)


def excitations(sim, seconds, seed, kind, substeps=8):
    """One array for each step: uniform noise, or every muscle fully on or off for a while."""
    rng, shape = np.random.default_rng(seed), (sim.count, len(sim.creature.muscles))
    held = rng.random(shape) < 0.5
    for _ in range(round(seconds / sim.timestep / substeps)):
        held = held ^ (rng.random(shape) < 0.025 * substeps)
        yield rng.random(shape) if kind == "random" else held.astype(float)
