"""The tables that a task adds to the solver's. Headings and phases are in turns."""

from ....solver.kernels.algebra import Quat, Vec3
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.layout import Batch
from ....solver.kernels.tables import Constant, Record, Table, opener

STILL, SHIFT, PLACE, TRAVEL, FOLLOW, RISE = range(6)  # kinds of order
REFLEX, EXCITATION, TORQUE, SPEED, FEET = range(5)  # kinds of control


class Rules(Constant):
    orders: int
    control: int
    directed: int  # it is performing, so nothing is reset
    head: int  # the link
    levels: int  # of terrain; zero on flat ground
    graded: int  # the ground gets harder as it succeeds
    script_width: int  # numbers in a frame
    wall: Lanes  # its angle; zero for none
    least_slope: Lanes  # gradients of a plane that tilts any way
    most_slope: Lanes
    resting_end: Lanes  # the chance, in each step after its move is over, that the episode ends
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
    place_action: int  # the first of three, when the policy places the feet


class Sole(Constant):
    link: int
    centre: Vec3
    radius: Lanes


class BodyRole(Constant):
    leg: int  # whose foot it is, or -1
    grip_action: int  # or -1
    drags: Lanes  # 1 if it should stay off the ground
    vital: Lanes  # 1 if resting on it is a fall
    trunk: Lanes  # its share of the trunk's mass


class AxisPattern(Constant):
    """The joint's angle in the stepping pattern, from where its leg's foot should be."""

    leg: int
    acted: int  # the policy has a say in it; else the reflex alone holds it
    action: int  # or -1, if it has none of its own
    ahead: Lanes
    arc: Lanes  # for `ahead` squared
    aside: Lanes
    lift: Lanes
    crouch: Lanes
    running: Lanes
    reach: Lanes  # radians for each unit of action
    poise: Lanes  # how much straying from the pattern costs
    strength: Lanes  # of a motor that stands in for its muscles
    stance_torque: Lanes


class MuscleDrive(Constant):
    """One for each action, when the policy excites muscles itself."""

    muscle: int
    rest: Lanes


class Number(Constant):
    number: float


class Chosen(Constant):
    """A sense, a cost or an ending that the task uses."""

    index: int
    first_row: int
    weight: Lanes
    discount: Lanes  # the share of the weight that is taken off at zero polish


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
    slack: Lanes  # 1 while it may still lie; 0 by when it should stand
    down_time: Lanes  # since it last stood, when it is getting up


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
    frame: Quat  # its axes, in the world
    up: Vec3  # away from a wall; else straight up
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
    risen: Lanes  # 0 when it is down, 1 when it stands
    drift: Vec3  # from the path that it follows; forgotten while it is on the ground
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
    load: Lanes  # what it bears, pushing or holding on
    last_load: Lanes


class Cue(Record):
    """The frame of the script that it should be at. `cues.CUE_COLUMNS` lays these out there."""

    frame: Lanes
    next: Lanes
    over: Lanes  # 1 once the move is done
    lying: Lanes  # 1 where more than the feet should touch the ground
    airborne: Lanes
    height: Lanes  # of the centre of mass
    phase: Lanes
    goal_height: Lanes  # of a jump
    goal_distance: Lanes
    orientation: Quat  # of the root
    velocity: Vec3  # of the centre of mass
    momentum: Vec3  # angular, about it


class Point(Record):
    position: Vec3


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
    drives: Table[MuscleDrive]
    script: Table[Number]
    starts: Table[Number]  # frames of the script, one of which each episode begins at
    chosen_senses: Table[Chosen]
    chosen_costs: Table[Chosen]
    chosen_endings: Table[Chosen]

    episode: Episode
    order: Order
    guide: Guide
    bearing: Bearing
    cue: Cue
    cue_angles: Table[Value]
    cue_centres: Table[Point]  # of the links, from the root's pivot
    feet: Table[Foot]
    actions: Table[Action]
    pattern_angles: Table[Value]
    senses: Table[Value]
    costs: Table[Value]


open_arena = opener(Arena)
