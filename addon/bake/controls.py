"""Which control follows which simulated bone. No name is read: the rig's own behaviour says it all."""

from dataclasses import dataclass, replace
from itertools import combinations

import bpy
import numpy as np

from ...solver.mechanics.posing import Array, ancestry
from ...solver.mechanics.transforms import affine
from .probing import Response, probe
from .scheme import GROUND, Follower, Gap, Rig, Scheme, Swivel
from .skeleton import ALL, NONE, Axes, Freedom
from .steps import Steps, within
from .wiring import Link

AT_A_JOINT = 0.005  # heights
ON_THE_FLOOR = 0.1  # of the root body's height


@dataclass(frozen=True)
class Controls:
    first: Scheme  # the animator's controls, with their locks respected
    spares: dict[str, Follower]  # every bone that can be posed, with no locks
    swivels: list[Swivel]
    gaps: list[Gap]


def find_controls(rig: Rig, armature: bpy.types.Object) -> Steps[Controls]:
    """IK is turned off for the probing, so that a chain's bones answer for themselves. Controls that do nothing as
    the rig is switched now are probed again with the switches thrown; then both sides of an IK/FK switch match."""
    chains_off = dict(link.off for link in rig.wiring.links if link.is_chain and link.off)
    probed = yield from within(0, 0.75, probe(rig, rig.skeleton.names, chains_off))
    neutral = probed[rig.bodies.names[0]].neutral
    simulated = set(rig.bodies.names)
    targets = {link.target for link in rig.wiring.links if link.live and link.kind == "IK"}
    chains = {name for link in rig.wiring.links if link.is_chain for name in link.bones}
    levers = [name for name, each in probed.items() if each.carried & targets and not each.swung & simulated]
    if levers := [name for name in levers if name not in chains]:  # such as a heel, which turns a foot only through IK
        through_ik = yield from within(0.75, 0.75, probe(rig, levers, {}))
        probed |= {name: each for name, each in through_ik.items() if each.swung & simulated}
    idle = [
        name
        for name, response in probed.items()
        if response.turns and not simulated & (response.twisted | response.carried | response.aimed.keys())
    ]
    thrown = {switch.path: float(switch.value < 0.5) for switch in rig.wiring.switches if switch.two_way}
    if idle and thrown:
        probed |= yield from within(0.75, 1, probe(rig, idle, chains_off | thrown))
    return _Matcher(rig, armature, neutral, probed).controls()


class _Matcher:
    def __init__(
        self, rig: Rig, armature: bpy.types.Object, neutral: dict[str, Array], responses: dict[str, Response]
    ) -> None:
        self.rig, self.bones = rig, armature.pose.bones
        self.neutral, self.responses = neutral, responses
        self.index = {name: index for index, name in enumerate(rig.bodies.names)}
        self.chains = [
            link for link in rig.wiring.links if link.kind == "IK" and link.bones and link.owner in self.neutral
        ]
        shaped = {name for name in self.responses if self.bones[name].custom_shape}
        self.offered = shaped or set(self.responses)  # a rig with shapes shows the animator only those bones

    def controls(self) -> Controls:
        anchors = self._anchors()
        idle = {name for name in anchors if self._is_between(name, anchors)}
        spares = {name: self._follower(name, anchor) for name, anchor in anchors.items() if name not in idle}
        spares |= self._ik_targets(spares) | self._ik_bases(spares)
        swivels = [swivel for link in self.chains if (swivel := self._swivel(link, spares))]
        poles, pole_followers = self._poles(swivels, spares)
        spares = self._aims(anchors) | spares | pole_followers
        floors = self._floor_roots(spares)
        first = {name: self._locked(name, spares[name]) for name in spares if name in self.offered - set(floors)}
        first |= pole_followers
        if floors:
            root = next((name for name in floors if name in self.offered), floors[0])
            first[root] = spares[root] = Follower(GROUND, self.neutral[root], Freedom(scale=False))
        gaps = [gap for link in self.chains if (gap := self._gap(link, spares))]
        return Controls(Scheme(first, poles), spares, swivels, gaps)

    def _follower(self, name: str, anchor: int) -> Follower:
        response = self.responses[name]
        scales = self.rig.bodies.unevenly_scaled or name in self.index
        freedom = Freedom(ALL if response.shifts else NONE, ALL if response.turns else NONE, scales)
        beside = np.linalg.inv(response.neutral[self.rig.bodies.names[anchor]]) @ response.neutral[name]
        return Follower(anchor, beside, freedom)

    def _beside(self, anchor: int, matrix: Array) -> Array:
        return np.linalg.inv(self.neutral[self.rig.bodies.names[anchor]]) @ matrix

    def _anchors(self) -> dict[str, int]:
        """The simulated bone that each bone is there to turn: not one that a control further down takes over.

        Of several controls in a row that turn the same bones, the first does the work and the rest stay at rest.
        """
        swung = {name: self._simulated(response.swung) for name, response in self.responses.items()}
        here = {name: self._twisted_here(name) for name in swung}
        twisted = {name: here[name] - swung[name] for name in swung}
        anchors: dict[str, int] = {}
        for name in sorted(swung, key=lambda name: -len(self.responses[name].swung)):
            response = self.responses[name]
            twins = [other for other in anchors if swung[other] == swung[name] and name in self.responses[other].swung]
            twins = [other for other in twins if other in self.offered or name not in self.offered]
            below = response.swung - {name}
            own = swung[name].difference(*(swung[other] for other in below if swung[other] < swung[name]))
            own |= twisted[name].difference(*(twisted[other] for other in below))
            offered_below = (swung[other] for other in below & self.offered if swung[other] < swung[name])
            own = (swung[name] & here[name]).difference(*offered_below) or own
            if name in self.index:
                if response.turns or response.shifts:
                    anchors[name] = self.index[name]
            elif len(swung[name]) == len(self.index):
                anchors[name] = int(self.rig.bodies.bodies.argmin())
            elif swung[name] and twins and not own & twisted[name]:
                anchors[name] = anchors[twins[-1]]
            elif candidates := own or swung[name] or self._simulated(response.twisted):
                anchors[name] = self._nearest(name, candidates)
        return anchors

    def _is_between(self, name: str, anchors: dict[str, int]) -> bool:
        """A control such as a shoulder that is not simulated. It turns the arm, but about the wrong joint."""
        anchor, response = self.rig.bodies.names[anchors[name]], self.responses[name]
        if self.rig.bodies.bodies[anchors[name]] == 0 or self._at_end(name, anchor) or self._is_dial(name):
            return False
        if any(link.target in response.carried and link.bones[-1] not in response.carried for link in self.chains):
            return False
        below = [other for other in response.carried if anchors.get(other) == anchors[name]]
        return any(
            self._at_end(other, anchor) and (other in self.offered or name not in self.offered) for other in below
        )

    def _at_end(self, name: str, bone: str) -> bool:
        gaps = [np.linalg.norm((end - self.neutral[name])[:3, 3]) for end in (self.neutral[bone], self._tail(bone))]
        return bool(min(gaps) < AT_A_JOINT * self.rig.bodies.height)

    def _twisted_here(self, name: str) -> frozenset[str]:
        """A bone that is stretched towards the next control takes only a twist from the one at its head."""
        twisted = self._simulated(self.responses[name].twisted)
        gaps = {other: np.linalg.norm((self.neutral[other] - self.neutral[name])[:3, 3]) for other in twisted}
        return frozenset(other for other, gap in gaps.items() if gap < AT_A_JOINT * self.rig.bodies.height)

    def _simulated(self, names: frozenset[str]) -> frozenset[str]:
        return names.intersection(self.index)

    def _nearest(self, name: str, candidates: frozenset[str]) -> int:
        """At a joint, the bone that starts there; among equals, the one nearest the root."""
        pivot = self.neutral[name][:3, 3]

        def rank(other: str) -> tuple[int, bool, int, int]:
            head, span = self.neutral[other][:3, 3], self.neutral[other][:3, 1] * self.rig.skeleton.length[other]
            along = np.clip((pivot - head) @ span / max(span @ span, 1e-30), 0, 1)
            step = AT_A_JOINT * self.rig.bodies.height
            gap = int(np.linalg.norm(head + along * span - pivot) / step)
            return (
                gap,
                bool(np.linalg.norm(head - pivot) > step),
                self.rig.bodies.bodies[self.index[other]],
                self.index[other],
            )

        return self.index[min(candidates, key=rank)]

    def _carriers(self, name: str | None) -> list[str]:
        """The bones that take this one along, nearest first, and the animator's before others."""
        found = [other for other, response in self.responses.items() if name in response.carried]
        return sorted(found, key=lambda other: (other not in self.offered, len(self.responses[other].carried)))

    def _tail(self, name: str) -> Array:
        return self.neutral[name] @ affine(np.eye(3), np.array([0, self.rig.skeleton.length[name], 0]))

    def _ik_targets(self, spares: dict[str, Follower]) -> dict[str, Follower]:
        """A target that turns no simulated bone, such as an unweighted foot, stays on its chain's tip."""
        found = {}
        for link in self.chains:
            carriers = self._carriers(link.target)
            if link.target and carriers and carriers[0] not in spares and link.bones[0] in spares:
                anchor = spares[link.bones[0]].anchor
                place = affine(np.eye(3), (self._tail(link.bones[0]) - self.neutral[link.target])[:3, 3])
                offset = self._beside(anchor, place @ self.neutral[carriers[0]])
                found[carriers[0]] = replace(self._follower(carriers[0], anchor), offset=offset)
        return found

    def _ik_bases(self, spares: dict[str, Follower]) -> dict[str, Follower]:
        """A control at the root of a chain steers its knee, though the limb hardly follows it with IK off."""
        found = {}
        for root in (link.bones[-1] for link in self.chains if link.bones[-1] in spares):
            for name in self.offered.intersection(self.rig.skeleton.ancestors(root)) - spares.keys():
                if self._at_end(name, root) and self.responses[name].turns:
                    found[name] = self._follower(name, spares[root].anchor)
        return found

    def _swivel(self, link: Link, spares: dict[str, Follower]) -> Swivel | None:
        if not (link.pole or link.pole_place) or link.bones[0] not in spares or link.bones[-1] not in spares:
            return None
        root, last = spares[link.bones[-1]], spares[link.bones[0]].anchor
        tip = Follower(last, self._beside(last, self._tail(link.bones[0])))
        pole = self.neutral[link.pole] if link.pole else affine(np.eye(3), np.array(link.pole_place))
        return Swivel(link, root, tip, Follower(root.anchor, self._beside(root.anchor, pole)))

    def _gap(self, link: Link, spares: dict[str, Follower]) -> Gap | None:
        carriers = [name for name in self._carriers(link.target) if name in spares]
        if not (link.live and link.target and carriers and all(name in spares for name in link.bones)):
            return None
        last, holder = spares[link.bones[0]].anchor, spares[carriers[0]].anchor
        anchors = tuple({spares[name].anchor for name in link.bones} - {holder})
        tip, target = self._beside(last, self._tail(link.bones[0])), self._beside(holder, self.neutral[link.target])
        return Gap(link, anchors, Follower(last, tip), Follower(holder, target)) if last in anchors else None

    def _poles(
        self, swivels: list[Swivel], spares: dict[str, Follower]
    ) -> tuple[dict[str, Swivel], dict[str, Follower]]:
        """A pole that several limbs share can suit none of them, so it just travels with the trunk."""
        bodies, related = self.rig.bodies.bodies, ancestry(self.rig.bodies.creature)
        served: dict[str, list[Swivel]] = {}
        for swivel in swivels:
            carriers = self._carriers(swivel.link.pole)
            if carriers and carriers[0] not in spares:
                served.setdefault(carriers[0], []).append(swivel)
        poles, followers = {}, {}
        for name, users in served.items():
            users.sort(key=lambda swivel: (not swivel.link.live, bodies[swivel.root.anchor]))
            limbs = sorted(bodies[swivel.root.anchor] for swivel in users)
            shared = not all(related[lower, upper] for upper, lower in combinations(limbs, 2))
            anchor = int(bodies.argmin()) if shared else users[0].root.anchor
            followers[name] = replace(self._follower(name, anchor), freedom=Freedom(ALL, NONE, False))
            if not shared:
                poles[name] = users[0]
        return poles, followers

    def _aims(self, anchors: dict[str, int]) -> dict[str, Follower]:
        """A bone that others point at, or that only moves them, goes along with the one it affects most."""
        found = {}
        for name, response in self.responses.items():
            aimed = {other: angle for other, angle in response.aimed.items() if other in self.index}
            most = {other for other in aimed if aimed[other] > 0.9 * max(aimed.values())}
            affected = self._simulated(response.carried) or most
            if (
                affected
                and name not in self.index
                and response.carried.isdisjoint(anchors.keys() & self.offered - self.index.keys())
                and name not in anchors
            ):
                anchor = min((self.index[other] for other in affected), key=lambda i: (self.rig.bodies.bodies[i], i))
                found[name] = replace(self._follower(name, anchor), freedom=Freedom(ALL, NONE, False))
        return found

    def _floor_roots(self, spares: dict[str, Follower]) -> list[str]:
        """Bones that move the whole creature and are not its hips, outermost first."""
        bodies = self.rig.bodies
        simulated = set(self.index)
        movers = [name for name in spares if name not in simulated and simulated <= self.responses[name].carried]
        movers.sort(key=lambda name: -len(self.responses[name].carried))
        trunk = bodies.names[int(bodies.bodies.argmin())]
        floor = ON_THE_FLOOR * bodies.creature.bodies[0].pivot[2]
        roots = [
            name for name in movers if name == movers[0] or (bodies.to_creature @ self.neutral[name])[2, 3] < floor
        ]
        return roots if any(name in spares and name not in roots for name in self._carriers(trunk)) else []

    def _locked(self, name: str, follower: Follower) -> Follower:
        bone, freedom = self.bones[name], follower.freedom
        location = NONE if self._is_dial(name) else _both(freedom.location, bone.lock_location)
        return replace(follower, freedom=Freedom(location, _both(freedom.rotation, bone.lock_rotation), freedom.scale))

    def _is_dial(self, name: str) -> bool:
        """A control whose turn is passed on to bones that pivot elsewhere. Its own place means nothing."""
        if name in self.index or name in self.rig.skeleton.parent.values():
            return False
        readers = [link for link in self.rig.wiring.links if link.target == name]
        return len(readers) > 1 and all(link.local for link in readers)


def _both(free: Axes, locks: Axes) -> Axes:
    return free[0] and not locks[0], free[1] and not locks[1], free[2] and not locks[2]
