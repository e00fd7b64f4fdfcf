"""The tables that a task adds to the solver's. Headings and phases are in turns."""

from ....solver.kernels.algebra import Vec3
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.layout import Batch
from ....solver.kernels.tables import Constant, Record, Table, opener
from ....solver.units import DT

SUBSTEPS = 8  # for each action
STEP = SUBSTEPS * DT
STILL, SHIFT, PLACE, TRAVEL = range(4)  # kinds of order


class Rules(Constant):
    orders: int
    directed: int  # it is performing, so nothing is reset
    head: int  # the link
    levels: int  # of terrain; zero on flat ground
    episode_steps: Lanes
    order_steps: Lanes  # between new orders, on average
    pace: Lanes  # scales the gaits' speeds
    speed_spread: Lanes  # 0: always the gait's usual speed; 1: anything in its range
    sideways: Lanes
    turning: Lanes  # the largest new heading
    halting: Lanes  # the chance of an order to stand still
    shove: Lanes  # the largest change of speed
    variation: Lanes  # of strength, friction, gravity and the first pose
    crouched_start: Lanes  # its chance
    flying_start: Lanes  # the chance of starting in mid-stride
    crouch: Lanes  # in lifts
    stance_centre: Vec3  # of mass
    stance_root: Vec3
    lift: Lanes  # how far the lift pose raises a foot
    lean: Lanes  # of the trunk, when running
    polish: Lanes  # scales the costs that can wait until it stays up


class Gait(Constant):
    duty: Lanes  # the share of a stride on the ground
    stride: Lanes  # its length at unit speed
    lift: Lanes
    slowest: Lanes
    usual: Lanes
    fastest: Lanes
    natural: Lanes  # 1 if it passes through this gait on its way to another


class Footfall(Constant):
    """One for each gait and leg."""

    phase: Lanes


class LegModel(Constant):
    first_sole: int
    sole_end: int
    home: Vec3  # the middle of its sole in the stance, from the centre of mass


class Sole(Constant):
    link: int
    centre: Vec3
    radius: Lanes


class BodyRole(Constant):
    leg: int  # whose foot it is, or -1
    drags: Lanes  # 1 if it should stay off the ground
    vital: Lanes  # 1 if resting on it is a fall
    trunk: Lanes  # its share of the trunk's mass


class AxisPattern(Constant):
    """The joint's angle in the stepping pattern, from where its leg's foot should be."""

    leg: int
    action: int  # or -1: the reflex alone holds it
    ahead: Lanes
    arc: Lanes  # for `ahead` squared
    aside: Lanes
    lift: Lanes
    crouch: Lanes
    running: Lanes
    reach: Lanes  # radians for each unit of action
    poise: Lanes  # how much straying from the pattern costs


class Chosen(Constant):
    """A sense, a cost or an ending that the task uses."""

    index: int
    first_row: int
    weight: Lanes
    polishes: Lanes


class Episode(Record):
    seed: Lanes
    draws: Lanes
    age: Lanes
    ending: Lanes  # 0, or 1 + the index of the rule that ended it in this step
    reward: Lanes
    level: Lanes
    strength: Lanes
    steps_to_order: Lanes
    steps_to_shove: Lanes
    targets: Lanes  # set so far, and reached
    hits: Lanes
    crouch: Lanes  # what is left of a crouched start


class Order(Record):
    """What is asked for."""

    speed: Lanes
    sideways: Lanes
    heading: Lanes
    gait: Lanes
    weight: Vec3  # where to put the centre of mass, from where it stands
    leg: Lanes  # the one to place


class Guide(Record):
    """The order, eased in at a rate that a body can follow."""

    speed: Lanes
    sideways: Lanes
    heading: Lanes
    turning: Lanes
    forward: Vec3
    stepping: Lanes  # 0 when standing, 1 when walking
    running: Lanes  # 0 when standing, 1 when running
    clock: Lanes
    cadence: Lanes
    duty: Lanes
    stride: Lanes
    lift: Lanes
    weight: Vec3


class Bearing(Record):
    """Measurements that senses, costs and endings share. Vectors are in the guide's axes."""

    height: Lanes  # of the centre of mass
    velocity: Vec3
    mean_velocity: Vec3  # less the guide's, over about half a stride
    facing: Vec3
    upright: Lanes
    place: Vec3  # of the centre of mass, from where it stood; meaningful near the origin


class Foot(Record):
    footfall: Lanes
    phase: Lanes
    swing: Lanes  # 0 on the ground, 1 at the top of its swing
    pattern: Vec3  # ahead, aside and lift
    start: Vec3  # these three are from its home, when it is being placed
    goal: Vec3
    guide: Vec3
    position: Vec3  # from the centre of mass
    height: Lanes
    glide: Lanes  # squared ground speed of its slowest point
    force: Vec3
    last_load: Lanes


class Action(Record):
    given: Lanes
    last: Lanes
    smoothed: Lanes


class Value(Record):
    value: Lanes


class Arena(Batch):
    rules: Rules
    gaits: Table[Gait]
    footfalls: Table[Footfall]
    legs: Table[LegModel]
    soles: Table[Sole]
    roles: Table[BodyRole]
    patterns: Table[AxisPattern]
    chosen_senses: Table[Chosen]
    chosen_costs: Table[Chosen]
    chosen_endings: Table[Chosen]

    episode: Episode
    order: Order
    guide: Guide
    bearing: Bearing
    feet: Table[Foot]
    actions: Table[Action]
    pattern_angles: Table[Value]
    senses: Table[Value]
    costs: Table[Value]


open_arena = opener(Arena)
