"""What to train, and which policy to play, stored with the armature."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
from bpy import props

from ...solver.body.creature import Creature
from ...training.learners.settings import MUTATIONS, POPULATIONS, EvolutionSettings
from ...training.performing.shot import GAITS
from ...training.tasks.catalogue import SKILLS, TASKS, learnable, settings_of, suited, with_gait
from ...training.tasks.skills.repertoire import MOVES, REPERTOIRE
from ...training.tasks.task import USUAL_CLOSENESS, Style, Task
from ..rig.actions import clip_name, is_usable
from .stored import number, stored

STYLES = ("energy", "smoothness", "stride", "crouch", "liveliness")
CLIP_FIELDS = ("clip", *(f"clip_{number}" for number in range(2, 9)))
LOWEST_JUMP = 0.45  # that it learns, as a share of the highest

# A .blend stores a choice by its place in these, so new ones go at the end.
_LEARNERS = {
    "ppo": ("PPO", "Reinforcement learning. The quickest, and the best mover"),
    "es": ("Evolution Strategies", "Try many small changes to one network, and move towards those that did well"),
    "ga": ("Genetic Algorithm", "Keep the best few, and mutate copies of them"),
    "neat": ("NEAT", "Evolve the network's shape as well as its weights"),
}
_NETWORKS = {
    "mlp": ("Plain", "A multilayer perceptron. It acts on what it senses now"),
    "mamba": ("Mamba", "It also remembers. Slower to train"),
}
_GAITS = {name or "auto": (name.title() or "The Skill's Own", "") for name in GAITS}
_STROKES = {
    "auto": ("To Suit Its Body", ""),
    "side": ("Side to Side", "With its tail, as a fish does"),
    "vertical": ("Up and Down", "With its tail, as a whale does"),
    "wings": ("Wings", "With its fins, as a ray does"),
    "paddle": ("Paddle", "With its legs, at the surface"),
}
_CONTROLS = {
    "reflex": ("Reflexes", "It aims its joints, and reflexes work the muscles"),
    "excitation": ("Muscles", "It excites each muscle itself. Much slower to learn"),
    "torque": ("Torque Motors", "Motors as strong as its muscles turn the joints, for comparison"),
    "speed": ("Speed Motors", "Motors as strong as its muscles hold each joint to a speed, for comparison"),
    "feet": ("Feet", "It places its feet, and the legs follow"),
}


# Unlike directions, none of these can be keyframed.
_stored, _number = partial(stored, options=set()), partial(number, options=set())


def _choice(name: str, description: str, choices: dict[str, tuple[str, str]], **settings: Any) -> Any:
    items = [(key.upper(), *texts) for key, texts in choices.items()]
    return _stored(props.EnumProperty, name, description, items=items, **settings)


def _plays_on_the_rig(settings: bpy.types.PropertyGroup, action: bpy.types.Action) -> bool:
    return is_usable(action, settings.id_data)


def _keep_learnable(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    """Only PPO with reflexes learns a repertoire."""
    if not settings.is_property_set("skill") and (settings.learner, settings.control) != ("PPO", "REFLEX"):
        settings.skill = "WALK"


def _action(name: str, description: str) -> Any:
    return _stored(props.PointerProperty, name, description, type=bpy.types.Action, poll=_plays_on_the_rig)


class Training(bpy.types.PropertyGroup):
    __annotations__ = {
        "skill": _choice(
            "Skill",
            "What it learns",
            {name: (each.title, each.summary) for name, each in SKILLS.items()},
            default="REPERTOIRE",
        ),
        "moves": _stored(
            props.EnumProperty,
            "Moves",
            "Those that it learns after its gaits. Each takes about as long again",
            items=[(name.upper(), SKILLS[name].title, SKILLS[name].summary) for name in MOVES],
            default={name.upper() for name in REPERTOIRE.moves},
            options={"ENUM_FLAG"},
        ),
        "clip": _action("Action", "One of the rig's own, to learn"),
        **{name: _action("And", "Another action for it to learn") for name in CLIP_FIELDS[1:]},
        "closeness": _number(
            "Closeness",
            "At 1 it keeps as close to the action as it can; at 0 it moves at its ease",
            USUAL_CLOSENESS,
            0,
            1,
            subtype="FACTOR",
        ),
        "jump_height": _number(
            "Highest", "Metres that its centre of mass rises. At zero, to suit its legs", 0, 0, 100, step=1
        ),
        "jump_distance": _number(
            "Farthest", "Metres ahead that it lands. At zero, to suit its legs", 0, 0, 100, step=5
        ),
        "wall": _number(
            "Wall",
            "How steep it is",
            math.radians(TASKS["climb"].wall),
            math.radians(10),
            math.radians(85),
            subtype="ANGLE",
            step=500,
        ),
        "energy": _number("Energy", "Below 1 it is tired and sparing; above, lively", 1, 0.25, 4),
        "smoothness": _number("Smoothness", "Above 1 it is softer and steadier; below, snappier", 1, 0.25, 4),
        "stride": _number("Stride", "Longer and slower steps, or shorter and quicker ones", 1, 0.5, 1.5),
        "crouch": _number("Crouch", "0 is upright, and 1 sneaking", 0, 0, 1),
        "liveliness": _number(
            "Liveliness", "How much it breathes, sways and looks about as it stands. 0 is a still", 1, 0, 3
        ),
        "stroke": _choice("Stroke", "How it swims", _STROKES),
        "air": _number("Air", "Times as thick as the Earth's. At zero, as thick as it needs", 0, 0, 1000, step=100),
        "gravity": _number("Gravity", "Times the Earth's, to fly in. With less, it needs thinner air", 1, 0.1, 1),
        "gait": _choice("Gait", "The one to learn", _GAITS),
        "style_from": _action("Style From", "One of the rig's own walks, runs or strokes, whose manner it takes"),
        "learner": _choice("Learner", "How it learns", _LEARNERS, update=_keep_learnable),
        "network": _choice("Network", "Its kind of brain", _NETWORKS),
        "control": _choice("Control", "What its brain commands", _CONTROLS, update=_keep_learnable),
        "population": _stored(
            props.IntProperty,
            "Population",
            "How many there are in a generation. It can be changed while it trains",
            default=EvolutionSettings.population,
            min=POPULATIONS[0],
            max=POPULATIONS[1],
        ),
        "mutation": _number(
            "Mutation",
            "How much a child differs from its parent. It can be changed while it trains",
            EvolutionSettings.mutation,
            *MUTATIONS,
            step=1,
            precision=3,
        ),
        "use_minutes": _stored(props.BoolProperty, "Limit the Time", "Otherwise it stops when the skill is learned"),
        "minutes": _number("Minutes", "How long it trains", 5, 0.01, 1e6, precision=1),
        "seed": _stored(props.IntProperty, "Seed", "Another seed learns another way of moving", min=0),
        "from_scratch": _stored(
            props.BoolProperty,
            "From Scratch",
            "Otherwise an edited creature or another skill starts from this rig's most useful run, and learns sooner",
        ),
        "on_edited": _stored(
            props.BoolProperty,
            "Play on the Edited Creature",
            "From the next preview on. Otherwise a policy plays on the creature as it was when it was trained",
            default=True,
        ),
        "chosen": _stored(props.StringProperty, "Policy", "The one that was last played"),
        "places": _stored(props.StringProperty, "Runs", "Runs and policies that were added, one on each line"),
    }


def offered_settings(armature: bpy.types.Object) -> tuple[str, ...]:
    """The keys of the task and its style that bear on the chosen skill."""
    return settings_of(TASKS[armature.thew_train.skill.lower()])


def chosen_clips(armature: bpy.types.Object) -> list[str]:
    """The names of the actions that it is set to imitate, or to take its manner from."""
    offered = offered_settings(armature)
    return list(
        dict.fromkeys(
            _actions(armature, CLIP_FIELDS) * bool({"clip", "clips"} & {*offered})
            + _actions(armature, ["style_from"]) * ("style_from" in offered)
        )
    )


def _actions(armature: bpy.types.Object, fields: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(action.name for name in fields if (action := getattr(armature.thew_train, name))))


def chosen_task(armature: bpy.types.Object, creature: Creature) -> Task:
    settings = armature.thew_train
    task, offered = TASKS[settings.skill.lower()], offered_settings(armature)
    sliders = {name: round(getattr(settings, name), 3) for name in (*STYLES, *{"closeness"} & {*offered})}
    # A slider that is left alone keeps the skill's own style.
    style = replace(task.style, **{name: value for name, value in sliders.items() if value != getattr(Style, name)})
    height, distance = (
        round(each / creature.length_scale, 3) for each in (settings.jump_height, settings.jump_distance)
    )
    given: dict[str, Any] = {
        "heights": height and (round(LOWEST_JUMP * height, 3), height),
        "distances": distance and (0.0, distance),
        "wall": float(round(math.degrees(settings.wall))),
        "stroke": settings.stroke.lower().removeprefix("auto"),
        "air": round(settings.air, 2),
        "gravity": round(settings.gravity, 2),
    }
    changes = {name: value for name, value in given.items() if value and name in offered}
    clips = tuple(clip_name(armature, name) for name in _actions(armature, CLIP_FIELDS))
    if "clips" in offered or (len(clips) > 1 and "clip" in offered):
        changes["clips"] = clips
    if "moves" in offered:
        changes["moves"] = tuple(name for name in MOVES if name.upper() in settings.moves)
    if settings.style_from and "style_from" in offered:
        changes["style_from"] = clip_name(armature, settings.style_from.name)
    elif settings.gait != "AUTO" and "gaits" in offered:
        task = with_gait(task, settings.gait.lower())
    return learnable(
        suited(replace(task, style=style, control=settings.control.lower(), **changes), creature),
        settings.learner != "PPO",
        len(creature.legs),
    )


def chosen_learner(armature: bpy.types.Object) -> dict[str, Any]:
    settings = armature.thew_train
    return {
        "learner": settings.learner.lower(),
        "network": settings.network.lower() if settings.learner == "PPO" else "mlp",
    }


def chosen_evolution(armature: bpy.types.Object) -> dict[str, Any]:
    return {"population": armature.thew_train.population, "mutation": round(armature.thew_train.mutation, 4)}


CLASSES = (Training,)


def attach() -> None:
    bpy.types.Object.thew_train = props.PointerProperty(type=Training, override={"LIBRARY_OVERRIDABLE"})


def detach() -> None:
    del bpy.types.Object.thew_train
