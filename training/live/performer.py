"""Performing a shot. Every step is remembered, so a change of direction costs only the frames after it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...solver.creature import Creature
from ...solver.errors import ThewError
from ...solver.ground import HeightField, Plane
from ...solver.posing import Array, unit
from ...solver.recording import Recorder
from ...solver.stepper import MOST_AGITATION, Stepper
from ...solver.take import Take
from ..playback import Performance, environment_for
from ..policy import Policy
from ..tasks.courses import make_course
from ..tasks.environment import Environment, Order
from ..tasks.kernels.layout import STEP, SUBSTEPS
from . import pilot
from .first_pose import take_pose
from .shot import AHEAD, AS_TRAINED, CHASE, FOLLOW, GAITS, Shot, floor_grid, home_body, muscle_groups

RETAKE_VARIATION = 0.06  # of each muscle's strength, when the seed changes in mid-shot
SPARING = 0.65  # how far it draws up a leg with no strength while standing on it, in the lifts of a step


@dataclass(frozen=True)
class _Moment:
    """Between two steps."""

    cue: Any  # the one that led here
    ground: Plane | HeightField
    vigour: Array  # each muscle's strength before any is keyed
    course: pilot.Course
    state: dict[str, Array]
    fall: tuple[float, str] | None = None


@lru_cache(2)
def hills(height: float, leg_length: float) -> HeightField:
    return make_course(0, height, leg_length)


def perform(policy: Policy, shot: Shot) -> Performance:
    performer = Performer(policy.creature, policy, shot)
    return Performance(performer.take(), performer.fall)


class Performer:
    """Without a policy, the creature is a ragdoll."""

    def __init__(self, creature: Creature, policy: Policy | None, shot: Shot) -> None:
        self.creature, self.policy, self.shot = creature, policy, shot
        self._begin()

    @property
    def fall(self) -> tuple[float, str] | None:
        return self._moments[-1].fall

    def redirect(self, shot: Shot) -> int | None:
        """Returns the last frame that stays as it was: -1 if none does, and None if all do."""
        old, self.shot = self.shot, shot
        same_start = np.array_equal(old.start, shot.start) and old.groups == shot.groups  # type: ignore[arg-type]
        if not same_start or any(old.cues[0][name] != shot.cues[0][name] for name in ("seed", "ground", "hills")):
            self._begin()
            return -1
        if (frame := old.first_difference(shot)) is not None:
            self._rewind(frame)
        return frame

    def swap(self, policy: Policy, frame: int) -> int:
        """Go on from this frame with another policy. Returns the last frame that stays as it was."""
        old, self.policy = self.policy, policy
        if old and frame > 0 and (old.creature, old.task) == (policy.creature, policy.task):
            self._rewind(frame)
            return frame
        self.creature = policy.creature
        self._begin()
        return -1

    def frames(self, first: int, end: int) -> dict[str, Array]:
        """Simulate as far as is needed, and give these frames."""
        self._reach(self._step_at(end - 1))
        place = np.minimum(np.arange(first, end) / (self.shot.rate * self._seconds_per_step), len(self._moments) - 1)
        pairs = [[self._moments[int(step)] for step in steps] for steps in (np.floor(place), np.ceil(place))]

        def both(key: str) -> Array:
            return np.array([[moment.state[key][0] for moment in moments] for moments in pairs], float)

        def between(ends: Array) -> Array:
            return np.asarray(ends[0] + (ends[1] - ends[0]) * (place % 1)[:, None, None])

        stepper, links = self._stepper, self._stepper.links
        turns = both("link_states.rotation")
        turns[1] *= np.where((turns[0] * turns[1]).sum(-1, keepdims=True) < 0, -1, 1)
        root = between(both("whole.centre") + both("whole.centre_error") - both("whole.root_to_centre"))[:, 0]
        frames = {"root": root * stepper.units.length, "turns": unit(between(turns))[:, links.of_body]}
        frames["activations"] = between(both("muscles.activation"))[..., 0]
        if self.environment:
            frames["senses"] = both("senses.value")[0, ..., 0]
        if self.shot.cues["hills"].any() or self.shot.grounds:
            places = zip(pairs[0], frames["root"], strict=True)
            frames["floor"] = np.array([each.ground.height_at(*floor_grid(self.creature, at)) for each, at in places])
        return {name: values.astype(np.float32) for name, values in frames.items()}

    def take(self) -> Take:
        """The whole shot. It holds its directions too."""
        self._reach(math.ceil(self.shot.seconds / self._seconds_per_step))
        if len(self._moments) < 2:
            raise ThewError("the simulation became unstable at once, so there is nothing to keep")
        take = self._recorder.take(self.policy.task.name if self.policy else "ragdoll")
        return replace(take, replay=take.replay | self.shot.arrays())

    def _begin(self) -> None:
        cue, policy = self.shot.cues[0], self.policy
        environment = environment_for(policy, 1, "perform", int(cue["seed"])) if policy else None
        self.environment: Environment | None = environment
        stepper = self._stepper = environment.stepper if environment else Stepper(self.creature, 1, 1, True)
        self._storage = environment.storage if environment else stepper.storage
        self._seconds_per_step = STEP * stepper.units.time
        # A group that the shot does not name gets the plain value, which is put after the others.
        groups = {name: index for index, name in enumerate(self.shot.groups)}
        self._group_of = np.array([groups.get(name, -1) for name in muscle_groups(self.creature)], int)
        homes = [home_body(self.creature, muscle).name for muscle in self.creature.muscles]
        self._leg_muscles = [np.isin(homes, leg.bodies) for leg in self.creature.legs]
        self._routes: dict[int, Array] = {}
        self._gaits: dict[int, str | None] = {}

        start = np.eye(4)[None] if self.shot.start is None else self.shot.start
        ground = self._ground_for(cue, Plane(), start.reshape(-1, 4, 4)[0] @ [*self.creature.bodies[0].pivot, 1])
        self._lay(ground)
        if environment:
            environment.rules["levels"] = 0  # the ground is the shot's, and not one of the task's courses
            environment.reset()
        else:
            stepper.reset(stepper.everyone)
        self._heading = 0.0 if self.shot.start is None else take_pose(stepper, self.shot.start)
        if environment and self._heading:
            for table in ("order", "guide"):
                self._storage.write(table, "heading", self._heading / math.tau % 1)
        self._world = {name: self._storage.read("whole", name) for name in ("gravity", "friction")}
        self._recorder = Recorder(stepper)
        if environment:
            environment.recorder = self._recorder
        vigour, first = self._storage.read("muscles", "strength")[0], cue.copy()
        first["travel"] = AS_TRAINED
        self._moments = [_Moment(first, ground, vigour, pilot.Course(), self._storage.save())]
        self._unstable = False

    def _step_at(self, frame: int) -> int:
        """The first step that begins at this frame or after it."""
        return math.ceil(frame / (self.shot.rate * self._seconds_per_step))

    def _rewind(self, frame: int) -> None:
        steps = min(self._step_at(frame), math.ceil(self.shot.seconds / self._seconds_per_step))
        if steps < len(self._moments):
            self._unstable = False
            self._go_back(steps)

    def _go_back(self, steps: int) -> None:
        del self._moments[steps + 1 :]
        self._recorder.rewind(steps)
        self._storage.restore(self._moments[-1].state)
        self._lay(self._moments[-1].ground)

    def _reach(self, steps: int) -> None:
        while len(self._moments) <= steps and not self._unstable:
            self._step()

    def _step(self) -> None:
        last, step, environment = self._moments[-1], len(self._moments) - 1, self.environment
        frame = int(step * self.shot.rate * self._seconds_per_step)
        cue = self.shot.cues[min(frame, len(self.shot.cues) - 1)].copy()
        ground, vigour, fall = last.ground, last.vigour, last.fall
        if (cue["ground"], cue["hills"]) != (last.cue["ground"], last.cue["hills"]):
            ground = self._ground_for(cue, ground, self._stepper.centres()[0] * self._stepper.units.length)
            self._lay(ground)
        if cue["seed"] != last.cue["seed"]:
            chance = np.random.default_rng([int(cue["seed"]), step])
            vigour = 1 + RETAKE_VARIATION * chance.uniform(-1, 1, len(vigour))
            if environment:
                self._storage.write("episode", "draws", chance.integers(2**22))
        self._set_body_and_world(cue, vigour)
        course = self._travel(cue, last)
        self._favour_weak_legs(cue)
        self._storage.fill_spare_lanes()
        ending = ""
        if environment and self.policy:
            index = environment.step(self.policy.act(environment.senses())).endings[0]
            ending = environment.endings[index - 1] if index else ""
        else:
            self._recorder.note_step(SUBSTEPS)
            self._stepper.step(SUBSTEPS)
        seconds = (step + 1) * self._seconds_per_step
        if self._stepper.failed[0] or not self._storage.read("whole", "agitation")[0, 0] < MOST_AGITATION:
            self._unstable = True  # it holds its last sound pose from here on
            self._go_back(step)
            self._moments[-1] = replace(last, fall=(seconds, "unstable"))
            return
        if ending and not fall and not cue["limp"]:
            fall = seconds, ending
        self._moments.append(_Moment(cue, ground, vigour, course, self._storage.save(), fall))

    def _ground_for(self, cue: Any, before: Plane | HeightField, place: Array) -> Plane | HeightField:
        """Hills are raised or lowered to meet the ground that it stands on."""
        if cue["ground"]:
            return self.shot.grounds[int(cue["ground"])]
        level = float(before.height_at(place[0], place[1]))
        if not cue["hills"]:
            return HeightField(np.full((2, 2), level), self.creature.length_scale) if level else Plane()
        field = hills(float(cue["hills"]), self.creature.length_scale)
        return replace(field, heights=field.heights + (level - field.height_at(place[0], place[1])))

    def _lay(self, ground: Plane | HeightField) -> None:
        if self.environment:
            self.environment.set_ground(ground)
        else:
            self._stepper.scenery.set_ground(ground, self._stepper.everyone)

    def _set_body_and_world(self, cue: Any, vigour: Array) -> None:
        write, physique = self._storage.write, self.policy.physique if self.policy and not cue["limp"] else None
        for name, plain in self._world.items():
            write("whole", name, plain * cue[name])
        self._storage.view("bodies", "push")[0, 0, :, 0] = cue["shove"]
        write("whole", "pushed", cue["shove"].any())
        write("muscles", "strength", vigour * np.append(cue["strength"], 1)[self._group_of])
        added = np.append(cue["activation"], 0)[self._group_of]
        write("muscles", "excitation", added + (physique.excitation if physique else 0))
        for column, name in enumerate(("reflex_stiffness", "reflex_damping")):
            write("axes", name, physique.reflex[:, column] if physique else 0)

    def _favour_weak_legs(self, cue: Any) -> None:
        """A lame animal spares its bad leg. Only the pattern that its reflexes aim at is changed."""
        if not (self.environment and self._leg_muscles and cue["favouring"] and (cue["strength"] < 1).any()):
            return
        strength = np.append(cue["strength"], 1)[self._group_of].clip(0, 1)
        weakness = np.array([1 - strength[own].mean() if own.any() else 0 for own in self._leg_muscles])
        standing = 1 - self._storage.read("feet", "swing")[0]
        drawn_up = SPARING * cue["favouring"] * (weakness - weakness.min()) * standing
        patterns, angles = self._storage.arrays["patterns"], self._storage.read("pattern_angles", "value")
        self._storage.write("pattern_angles", "value", angles + patterns["lift"] * drawn_up[patterns["leg"]])

    def _travel(self, cue: Any, last: _Moment) -> pilot.Course:
        environment, units, way = self.environment, self._stepper.units, cue["travel"]
        if not environment or environment.task.orders != "travel":
            return last.course
        gait, speed = self._known_gait(int(cue["gait"])), None if np.isnan(cue["speed"]) else float(cue["speed"])
        if way == AS_TRAINED:
            if last.cue["travel"] != AS_TRAINED:
                self._storage.write("episode", "steps_to_order", 0)
            return pilot.Course()
        if way == AHEAD:
            heading = math.degrees(self._heading) + float(cue["heading"])
            environment.direct(Order(speed, None if speed == 0 else gait, heading))
            return pilot.Course()
        wanted = abs(environment.usual_speed(gait) if speed is None else speed) / units.speed
        place, facing = (
            complex(*self._stepper.centres()[0, :2]),
            self._storage.read("guide", "heading").item() * math.tau,
        )
        course = last.course if (way, cue["path"]) == (last.cue["travel"], last.cue["path"]) else pilot.Course()
        if way == FOLLOW and (key := int(cue["path"])):
            if key not in self._routes:
                self._routes[key] = pilot.route_of(self.shot.paths[key] / units.length)
            course = pilot.follow(course, self._routes[key], place, facing, wanted, environment.task.sideways > 0)
        elif way == CHASE:
            quarry = complex(*cue["target"]) / units.length
            course = pilot.chase(course, quarry, place, facing, wanted, cue["gap"] / units.length)
        else:
            course = pilot.Course(heading=facing)
        gait = gait if course.speed > 0.6 * wanted else None  # it drops to a walk as it slows
        heading = math.degrees(course.heading)
        environment.direct(Order(course.speed * units.speed, gait, heading, course.sideways * units.speed))
        return course

    def _known_gait(self, number: int) -> str | None:
        if number not in self._gaits:
            known = self.environment and GAITS[number] in self.environment.gait_names()
            self._gaits[number] = GAITS[number] if known else None
        return self._gaits[number]
