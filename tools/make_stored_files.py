"""Make a small file of each stored format, from the sample biped: `python tools/make_stored_files.py FOLDER`.

The tests open those in tests/stored/, so that later versions must go on reading them. When a format changes, add a
folder there; never make an old one again.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import bpy
import numpy as np

import thew
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.engine.takes import change_card
from thew.addon.samples.catalogue import sample_creature
from thew.addon.settings import mass_profiles
from thew.addon.settings.directions import list_groups
from thew.addon.settings.skin import store_looks
from thew.addon.skin.looks import Look, Looks
from thew.cli.commands.rig import creature_from_rig
from thew.cli.exiting import leave_process
from thew.solver import save_creature
from thew.solver.ground import HeightField
from thew.solver.take import save_take
from thew.training.performing.performer import perform
from thew.training.performing.playback import play
from thew.training.performing.shot import Shot, key_of, muscle_groups, plain_cues
from thew.training.runs.file_names import POLICY_NAME
from thew.training.runs.generation import load_generation
from thew.training.runs.policy import Policy, load_policy, save_policy
from thew.training.studies.job import attempt
from thew.training.studies.study_file import load_study
from thew.training.tasks.task import Order

READY_MADE = Path(thew.__file__).parent / "addon" / "engine" / "policies" / "biped.safetensors"
TASK = """\
# A slow, low walk, à pas de loup
task = "walk"
name = "Sneak"
pace = 0.6
samples = 2000000
terrain = false
gaits = ["walk"]

[style]
crouch = 0.8

[costs]
impact = 1.0
"""
SHOT = """\
solids = ["Crate"]
keyed = ["arms"]
from_frame = 2

[[beats]]
do = "stand"
seconds = 0.2
look_at = "Crate"
"""
STUDY = """\
seeds = [7]

[creatures.biped]
sample = "biped"

[train]
task = "task.toml"
samples = 64
ppo = { creatures = 8, hidden = [8, 8] }

[settings.mlp]

[settings.mamba]
network = "mamba"

[settings.neat]
learner = "neat"
samples = 384
evolution = { population = 8, courses = 1, steps = 8 }

[test]
episodes = 2
seconds = 0.5
"""


def write_rig(path: Path, policy: Policy) -> None:
    """With edited settings, keyed directions, beats, physics, a loose crate and a baked walk."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.thew.add_sample(sample="biped")
    armature = bpy.context.object
    bake_take(armature, play(policy, 1.0, order=Order(gait="walk")).take, BakeOptions(name="Stroll"))
    armature.thew_train.skill, armature.thew_train.crouch = "RUN", 0.25
    armature.thew_direct.seed, armature.thew_direct.gait = 3, "RUN"
    list_groups(armature, policy.creature)
    armature.thew_direct.groups[0].strength = 0.5
    for frame, gravity in ((1, 1.0), (11, 0.5)):
        armature.thew_direct.gravity = gravity
        armature.thew_direct.keyframe_insert("gravity", frame=frame)
    bpy.ops.mesh.primitive_cube_add(size=0.3, location=(0, -2, 0.5))
    crate, bpy.context.view_layer.objects.active = bpy.context.object, armature
    crate.name, crate.thew_solid.use, crate.thew_solid.loose, crate.thew_solid.mass = "Crate", True, True, 4
    beat, armature.thew_shot.keyed = armature.thew_shot.beats.add(), {"ARMS"}
    beat.do, beat.goal, beat.ends, beat.frame = "RUN", crate, "FRAME", 40
    bpy.context.scene.frame_set(5)
    bpy.ops.thew.limp_here()
    bpy.ops.thew.add_pin(bone="hand.L")
    bpy.context.scene.thew_physics[0].parts["arm"].tension = 0.25
    store_looks(armature, Looks(Look(amount=1.5), most_shapes=8))
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)


def write_take(path: Path, policy: Policy) -> None:
    """As Blender records one: with its directions, and on ground of its own."""
    groups = tuple(dict.fromkeys(muscle_groups(policy.creature)))
    ground, cues = HeightField(np.array([[-0.02, -0.02], [0.02, 0.02]]), 2.0, (-1, -1)), plain_cues(4, len(groups))
    cues["ground"], cues["gravity"] = key_of(ground.heights), 0.5
    save_take(perform(policy, Shot(24.0, groups, cues, grounds={key_of(ground.heights): ground})).take, path)


def write_by_commands(folder: Path) -> None:
    """A followed take with its card, a shot with its take, and a game set's table."""
    rig, shot, followed = folder / "rig.blend", folder / "shot.toml", folder / "followed.npz"
    shot.write_text(SHOT, "utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        for words in (
            ["follow", rig, "--frames", 1, 8, "--take", followed, "-o", Path(scratch, "followed.blend")],
            [
                "perform",
                rig,
                shot,
                "--run",
                READY_MADE,
                "--take",
                folder / "shot.npz",
                "-o",
                Path(scratch, "shot.blend"),
            ],
            ["gameset", rig, "--run", READY_MADE, "-o", Path(scratch, "set.glb")],
        ):
            subprocess.run([sys.executable, "-m", "thew.cli", *map(str, words)], check=True)
        shutil.copy(Path(scratch, "set.glb.json"), folder)
    change_card(followed, name="Faint", note="Trop tôt", starred=True)


def weights_in(policy: Policy) -> int:
    return sum(np.count_nonzero(each) for each in policy.network.arrays().values())


def write_runs(folder: Path) -> None:
    (folder / "task.toml").write_text(TASK, "utf-8")
    (folder / "study.toml").write_text(STUDY, "utf-8")
    answers = {}
    for job in load_study(folder / "study.toml", sample_creature):
        run = folder / job.group.partition("/")[2]
        if failure := attempt(job, run):
            raise RuntimeError(failure)
        for name in ("report.png", ".lock"):
            (run / name).unlink()
        if job.settings.evolves:  # after so few generations the champion may still be the empty network
            save_policy(max(load_generation(run).members, key=weights_in), run / POLICY_NAME)
        policy = load_policy(run)
        actor, senses = policy.actor(), np.cos(np.arange(len(policy.sense_names), dtype=np.float32))[None]
        answers[run.name] = [actor.act(senses)[0].tolist() for _ in range(2)]  # twice, for those that remember
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


def write_mass_profile(path: Path) -> None:
    name = uuid.uuid4().hex  # it passes through the user's own profiles
    mass_profiles.save_profile(name, mass_profiles.MassProfile(900.0, 2.5, (1.0, 0.5)))
    shutil.move(mass_profiles._path(name), path)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    thew.register()
    policy = load_policy(READY_MADE)
    write_rig(folder / "rig.blend", policy)
    save_creature(creature_from_rig(folder / "rig.blend", actions=["Stroll"]), folder / "creature.json")
    write_take(folder / "take.npz", policy)
    write_mass_profile(folder / "mass-profile.json")
    write_runs(folder)
    write_by_commands(folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).absolute())
    leave_process(0)
