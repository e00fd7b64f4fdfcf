"""What the muscles do in a fall: nothing, or with Protect, reach for the ground and keep the head from it."""

from collections.abc import Iterator

import numpy as np

from ...solver.body.roles import roles_of
from ...solver.mechanics.clip_poses import body_centres
from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ...solver.mechanics.posing import UP, Array, Pose, pose_frames, unit
from ...solver.runtime import Batch
from .drive import reflex, tone
from .limbs import folded_legs, limb_length, limbs_of
from .player import Player

# Times are in time scales.
HOLDING_TIME, FADING_TIME = 1.0, 3.0  # once it is down
SHORTEST_FALL, LONGEST_BRACE = 2.0, 12.0
AT_REST = 0.05  # leg lengths a time scale: it has caught itself
LANDED = 0.1  # body weights on the trunk or the head
REACH = 0.95  # of a limb's length: an elbow that is a little bent can give
LEAD, SPREAD, IN_FRONT = 0.9, 0.25, 0.3  # of the way down: towards the fall, out to its own side, and before the chest
TOPPLING = 0.3  # the shoulders' speed, in the solver's units, from which it is sure which way it falls
HEAD_TUCK, TRUNK_ARCH = 0.7, 0.3  # rad
CROUCH = 0.6  # of its height, to which a leg folds, so that there is less far to fall
LEG_TENSION = 0.55


class Fall:
    def __init__(self, player: Player, protect: float) -> None:
        self._player, self._protect, self._creature = player, protect, player.stepper.creature
        creature, roles = self._creature, roles_of(self._creature)
        self._time, self._landed = 0.0, LONGEST_BRACE
        self._core = np.isin(roles, ("trunk", "head"))
        self._head = np.array([np.where(self._core, creature.centres @ (1, 0, 1), -np.inf).argmax()])
        self._limbs = limbs_of(creature, "arm") or limbs_of(creature, "leg")
        self._muscles, self._roles = player.script.muscles, roles[creature.axis_bodies]
        self._reaching = np.flatnonzero(np.isin(creature.axis_bodies, [body for limb in self._limbs for body in limb]))
        self._targets = folded_legs(creature, CROUCH) if protect else np.zeros(len(creature.axes))
        self._tension = np.where(self._roles == "leg", LEG_TENSION, 1.0)
        self._tension[self._reaching] = 1.0
        self._gains = reflex(creature, self._muscles, self._tension)

    def act(self) -> None:
        """In place of the script's drive, for one step."""
        player, self._time = self._player, self._time + self._player.script.reference.step
        fading = np.clip((self._time - self._landed - HOLDING_TIME) / FADING_TIME, 0, 1)
        effort = self._protect * (1 - smoothstep(fading)) ** 3
        if effort > 0 and self._time < self._landed:
            self._aim()
            pressed = np.linalg.norm(player.storage.read(Batch.bodies.ground_force)[0, self._core], axis=1).max()
            speed = np.linalg.norm(player.storage.read(Batch.whole.velocity)[0, 0])
            if pressed > LANDED or (self._time > SHORTEST_FALL and speed < AT_REST):
                self._landed = self._time
        for column, values in (
            (Batch.muscles.excitation, tone(self._muscles, self._tension) * effort),
            (Batch.axes.target, self._targets),
            (Batch.axes.target_speed, 0 * self._targets),
            (Batch.axes.reflex_stiffness, self._gains[0] * effort),
            (Batch.axes.reflex_damping, self._gains[1] * effort),
        ):
            player.lanes(column)[...] = values[:, None]

    def _aim(self) -> None:
        creature, stepper, read = self._creature, self._player.stepper, self._player.storage.read
        root, turn = stepper.root_positions()[:1] * stepper.units.length, read(Batch.whole.orientation)[:1, 0]
        angles = read(Batch.axes.angle)[:1].astype(float)
        pose = pose_frames(creature, root, turn, angles)
        centres = body_centres(creature, pose)
        head = self._head
        rising = Jacobian(creature, pose).linear(head, centres[:, head])[0, 0, 2, ROOT_DOFS:]
        for role, bend in (("head", HEAD_TUCK), ("trunk", TRUNK_ARCH)):
            own = self._roles == role
            away = np.linalg.norm(centres[0, head] - pose.positions[0, creature.axis_bodies[own]], axis=1)
            self._targets[own] = bend * np.clip(2 * rising[own] / np.maximum(away, 1e-9), -1, 1)
        if self._limbs:
            velocities = read(Batch.link_states.motion)[0, stepper.links.of_body, 3:] * stepper.units.length
            self._reach(pose, velocities, (root, turn, angles))
        self._targets = self._targets.clip(*0.9 * creature.ranges)

    def _reach(self, pose: Pose, velocities: Array, start: tuple[Array, Array, Array]) -> None:
        creature = self._creature
        tops, ends = (np.array([limb[place] for limb in self._limbs]) for place in (0, -1))
        chest = pose.rotations[0, np.array(creature.parents)[tops]]
        shoulders = pose.positions[0, tops]
        going = velocities[tops].mean(0) * (1, 1, 0) / creature.length_scale
        going /= max(float(np.linalg.norm(going)), TOPPLING)
        outwards = chest[:, :, 1] * np.sign(creature.pivots[tops, 1:2])
        ways = unit(LEAD * going + SPREAD * outwards + IN_FRONT * chest[:, :, 0] - UP)
        lengths = [limb_length(creature, limb) for limb in self._limbs]
        wanted = shoulders + REACH * ways * np.array(lengths)[:, None]

        def goals(now: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
            hands = now.positions[:, ends]
            yield (wanted - hands) / creature.length_scale, jacobian.linear(ends, hands) / creature.length_scale

        angles = start[2].copy()
        angles[:, self._reaching] = self._targets[self._reaching]
        found = inverse_kinematics(
            creature, goals, (*start[:2], angles), self._reaching, 0.9 * creature.ranges, restraint=2e-3, iterations=2
        )
        self._targets[self._reaching] = found[1][0, self._reaching]
