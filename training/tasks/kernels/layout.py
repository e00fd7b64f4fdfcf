"""The tables that a task adds to the solver's. Headings and phases are in turns."""

from ....solver.kernels.algebra import Quat, Vec3
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.layout import Batch
from ....solver.kernels.tables import Constant, Record, Table, opener

REFLEX, EXCITATION, TORQUE, SPEED, FEET = range(5)  # kinds of control
STRIDE_FRAMES = 384


class Settings(Constant):
    planner: int
    control: int
    never_restarts: int
    head: int  # the link
    levels: int  # of difficulty, among which the ground choices are shared evenly
    lowest_level: Lanes  # of a creature that is not sheltered, once the policy is polished
    gripping: Lanes  # 1 if the feet hold on to the ground
    resting_end: Lanes  # the chance, in each step after its move is over, that the episode ends
    episode_steps: Lanes
    order_steps: Lanes
    pace: Lanes  # scales the gaits' speeds
    shove: Lanes  # the largest change of speed
    variation: Lanes  # of strength, friction, gravity and the first pose
    crouch: Lanes  # in lifts
    stance_centre: Vec3  # of mass
    stance_root: Vec3
    lean: Lanes  # of the trunk, when running
    liveliness: Lanes  # of a stand
    strictness: Lanes  # the least that the ending `stumbled` keeps of a beginner's
    polish: Lanes  # scales the costs that can wait until it stays up


class Tuning(Constant):
    """Those of `control.tuning.Tuning` that kernels use."""

    smoothing: Lanes
    largest_action: Lanes
    lying_reach: Lanes
    excitation_reach: Lanes
    torque_reach: Lanes
    speed_reach: Lanes
    foot_reach: Lanes
    lift_reach: Lanes
    firm_grip: Lanes
    acceleration: Lanes
    fastest_turn: Lanes
    gait_change: Lanes
    walking_duty: Lanes
    slowest_stride_speed: Lanes
    pattern_lead: Lanes
    lift: Lanes
    swing_time: Lanes
    lying_crouch: Lanes
    rising_time: Lanes
    stride_time: Lanes
    drift_time: Lanes
    leaning: Lanes
    braking: Lanes
    pitching: Lanes
    catching: Lanes
    side_catching: Lanes
    aiming: Lanes
    bracing: Lanes
    clearing: Lanes
    staggering: Lanes
    reaching: Lanes
    settling: Lanes
    pressing: Lanes


class Gait(Constant):
    duty: Lanes  # the share of a stride on the ground
    stride: Lanes  # its length at unit speed
    lift: Lanes
    slowest: Lanes
    usual: Lanes
    fastest: Lanes
    natural: Lanes  # 1 if it passes through this gait on its way to another
    sudden: Lanes  # 1 if it is entered and left within a step, as a leap is


class Footfall(Constant):
    """One for each gait and leg."""

    phase: Lanes


class LegModel(Constant):
    first_sole: int
    sole_end: int
    home: Vec3  # the middle of its sole in the stance, from the centre of mass
    toe: Lanes  # how far the sole reaches ahead of that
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
    breath: Lanes
    glance: Lanes
    nod: Lanes
    reach: Lanes  # radians for each unit of action
    poise: Lanes  # how much straying from the pattern costs
    strength: Lanes  # of a motor that stands in for its muscles
    stance_torque: Lanes


class MuscleDrive(Constant):
    """One for each action, when the policy excites muscles itself."""

    muscle: int
    rest: Lanes


class MuscleVolume(Constant):
    share: Lanes


class Stride(Constant):
    """One cycle of a gait at one speed. A gait's are in a row, the slowest first."""

    gait: Lanes
    speed: Lanes
    period: Lanes
    duty: Lanes
    faster: Lanes  # the gait's next, or else itself
    is_slowest: Lanes


class Leader(Constant):
    """One for each joint axis."""

    leg: int  # whose phase it keeps
    twist: Lanes  # the three of `strides.turning`
    look_aside: Lanes
    look_up: Lanes


class StrideTrunk(Constant):
    """One for each stride and frame."""

    turn: Vec3  # the vector part of the root's quaternion
    height: Lanes
    sway: Vec3
    spin: Vec3


class StrideJoint(Constant):
    """One for each stride, frame and joint axis. Its frames, and a foot's, begin as its own leg lands."""

    angle: Lanes
    target: Lanes
    target_speed: Lanes  # over the coming step
    speed: Lanes


class StrideFoot(Constant):
    position: Vec3
    swing: Lanes
    stands: Lanes


class StrokeModel(Constant):
    """Of swimming, slithering or flying; see `strokes.stroke.Stroke` and `stroke_tables`."""

    speed: Lanes
    frequency: Lanes
    length: Lanes
    turning: Lanes
    hurry: Lanes
    flies: Lanes
    acceleration: Lanes
    steepest: Lanes  # climb
    rising: Lanes  # the sizes that it would go ahead while it made up its height, at the present climb
    gliding: Lanes
    rearing: Lanes
    tempo: Lanes
    lead: Lanes
    gravity: Lanes  # times the Earth's


class StrokeShape(Constant):
    """One for each joint axis, and each row of `Stroke.shapes`."""

    mean: Lanes
    cosines: Vec3
    sines: Vec3
    standing: Lanes  # 1 if it acts while the creature stands, too


class MuscleGain(Constant):
    gain: Lanes  # times its own strength


class ChosenTerm(Constant):
    """A sense, a cost or an ending that the task uses."""

    index: int
    first_row: int
    weight: Lanes
    discount: Lanes  # the share of the weight that is taken off at zero polish


class OrderChoice(Constant):
    """A row of `terms.Orders`."""

    steps: Lanes
    speed: Lanes
    sideways: Lanes
    turn: Lanes
    halts: Lanes
    gait: Lanes
    weight: Vec3
    leg: Lanes
    goal: Vec3
    burst: Lanes
    look: Vec3
    crouch: Lanes


class StartChoice(Constant):
    """A row of `terms.Starts`."""

    cumulative_chance: Lanes
    frame: Lanes
    crouch: Lanes
    moving: Lanes
    posed: Lanes
    root_height: Lanes
    orientation: Quat
    root_spin: Vec3
    root_velocity: Vec3


class StartJoint(Constant):
    """One for each start choice and joint axis."""

    angle: Lanes
    speed: Lanes


class GroundChoice(Constant):
    """A row of `terms.Grounds`."""

    normal: Vec3
    up: Vec3
    origin: Vec3
    height_field: Lanes
    depth: Lanes


class Frame(Constant):
    """One step of a motion that was planned beforehand. `Reference` explains the fields."""

    next: Lanes
    heading: Lanes
    orientation: Quat
    height: Lanes
    velocity: Vec3
    momentum: Vec3
    over: Lanes
    lying: Lanes
    airborne: Lanes
    phase: Lanes
    goal_height: Lanes
    goal_distance: Lanes


class FrameJoint(Constant):
    angle: Lanes
    target: Lanes


class FrameFoot(Constant):
    position: Vec3
    swing: Lanes


class FrameLink(Constant):
    centre: Vec3


class WallFrame(Constant):
    """One for each frame of a climb. Places are from where it stood before the wall."""

    site: Vec3  # where that is, along the wall that it is tested on
    centre: Vec3  # of mass
    level: Lanes  # that heights are taken from. It rises from the floor to the top
    loose: Lanes  # 1 where it only stands, so that a start there may be out of place


class Hold(Constant):
    """A hand or a foot that it climbs with."""

    body: int
    link: int
    centre: Vec3  # of the sphere that it holds on with
    radius: Lanes


class HoldAxis(Constant):
    """A joint axis of a limb that it climbs with."""

    axis: int
    hold: int


class FrameHold(Constant):
    place: Vec3
    normal: Vec3  # of the surface that is nearest
    closed: Lanes
    aimed: Lanes  # 1 while its place matters
    share: Lanes  # of the load that it may bear


class FrameHoldAxis(Constant):
    lever: Vec3  # how its hold moves for a radian
    aim: Vec3  # the radians that move its hold by a leg length each way, with the limb's other axes


class Lookahead(Constant):
    steps: int


class Survey(Constant):
    """A square grid of the heights of the solids round the creatures. They are sensed by it, and not collided with."""

    first: Lanes  # of its rows among the heights
    side: Lanes
    per_spacing: Lanes
    x: Lanes
    y: Lanes


class SurveyHeight(Constant):
    height: Lanes


class Episode(Record):
    seed: Lanes
    draws: Lanes
    age: Lanes
    ending: Lanes  # 0, or 1 + the index of the rule that ended it in this step
    reward: Lanes
    level: Lanes
    sheltered: Lanes  # 1 if it stays on the easiest ground, however well it does
    start: Lanes  # the choice that it began with
    scored_start: Lanes  # that of the episode that `ending` and `reward` belong to
    steps_to_order: Lanes
    steps_to_shove: Lanes
    targets: Lanes  # set so far, and reached
    hits: Lanes
    down_time: Lanes  # since it last stood


class Order(Record):
    """The command that the planner works towards."""

    speed: Lanes
    sideways: Lanes
    heading: Lanes
    gait: Lanes
    weight: Vec3  # where to put the centre of mass, from where it stands
    leg: Lanes  # the one to place, or -1
    burst: Lanes  # steps for which it keeps the gait each time, if it is to take that only now and then
    look: Vec3  # radians to the left and up; and 1 while that holds its attention
    crouch: Lanes  # in lifts
    site: Vec3  # in the world: where a climb begins


class Reference(Record):
    """What the body should be doing now, whichever planner says so. Vectors are in the heading frame."""

    heading: Lanes  # towards which it has been steered
    turning: Lanes
    up: Vec3  # in the world: away from a wall; else straight up
    heading_frame: Quat  # in the world
    ground_velocity: Vec3  # in the world: of what it stands on, if that moves
    orientation: Quat  # of the root
    height: Lanes  # of the centre of mass
    velocity: Vec3  # of the centre of mass
    sway: Vec3  # what a stride adds to that
    spin: Vec3  # of the root, in a stride
    momentum: Vec3  # angular, about it
    weight: Vec3  # the centre of mass, from where it stood
    slack: Lanes  # 1 while it may still lie; 0 by when it should stand
    rolling: Lanes  # 1 while it must roll on to its belly, before it can rise
    over: Lanes  # 1 once a one-off move is done
    lying: Lanes  # 1 where more than the feet should touch the ground
    airborne: Lanes
    frame: Lanes  # the index of a planned motion's
    phase: Lanes
    flow: Vec3  # in the world: of the water or the air, which a stroke's velocity is through
    goal_height: Lanes  # of a jump
    goal_distance: Lanes


class JointReference(Record):
    angle: Lanes
    target: Lanes  # for the reflex: the angle, and what feeds the motion's torque forward
    target_speed: Lanes
    speed: Lanes  # of a stride, as an episode starts
    gathered: Lanes  # the angle on its way from where it fell to where it rises from


class LinkReference(Record):
    centre: Vec3  # from the root's pivot


class FootReference(Record):
    footfall: Lanes
    phase: Lanes
    swing: Lanes  # 0 on the ground, 1 at the top of its swing
    stands: Lanes  # in a stride, 1 while it must be down
    position: Vec3  # in a stride: ahead and aside of the centre of mass, and over the ground
    catch: Vec3  # by which it is put down elsewhere, to keep the balance
    pattern: Vec3  # ahead, aside and lift
    twist: Lanes  # radians, about the vertical
    under: Lanes  # these are for `treading`: the ground under it now,
    floor: Lanes  # that which it stands or will land on,
    level: Lanes  # the height that its swing is measured from,
    rise: Lanes  # and how far its leg is drawn up for that
    start: Vec3  # these three are from its home, when it is being placed
    goal: Vec3
    place: Vec3


class ComingPose(Record):
    """The reference after each lookahead, in the present heading frame."""

    orientation: Quat
    height: Lanes
    velocity: Vec3


class ComingFoot(Record):
    position: Vec3  # ahead and aside of the centre of mass, and over the ground


class GaitState(Record):
    stepping: Lanes  # 0 when standing, 1 when walking
    running: Lanes  # 0 when standing, 1 when running
    ticking: Lanes  # 0 when the feet's phases mean nothing
    clock: Lanes
    cadence: Lanes
    duty: Lanes
    stride: Lanes
    lift: Lanes
    crouch: Lanes  # in lifts, beyond the style's
    current: Lanes  # these are for strides: the gait, the one before it, and how much of that is left
    former: Lanes
    leaving: Lanes
    lean: Vec3  # of the whole body, into its acceleration
    carried: Lanes  # the speed that its strides give, at its cadence
    unsteady: Lanes  # time for which it goes on stepping, to keep its balance
    gaze: Vec3  # on its way to the ordered look
    level: Lanes  # of the ground that the body keeps its height over
    climb: Lanes  # the rate at which that rises
    slope: Lanes


class Blend(Record):
    """One of the strides that make up the reference."""

    stride: Lanes
    weight: Lanes


class Measurements(Record):
    """What senses, costs and endings share. Vectors are in the heading frame."""

    height: Lanes  # of the centre of mass
    velocity: Vec3
    velocity_error: Vec3  # over about half a stride
    facing: Vec3
    upright: Lanes
    risen: Lanes  # 0 when it is down, 1 when it stands
    drift: Vec3  # from the reference's path; forgotten while it is on the ground
    place: Vec3  # of the centre of mass, from where it stood; meaningful near the origin


class Foot(Record):
    position: Vec3  # from the centre of mass
    height: Lanes
    glide: Lanes  # squared ground speed of its slowest point
    force: Vec3
    load: Lanes  # what it bears, pushing or holding on
    last_load: Lanes


class Action(Record):
    given: Lanes
    last: Lanes
    smoothed: Lanes


class Value(Record):
    value: Lanes


class TaskBatch(Batch):
    settings: Settings
    tuning: Tuning
    gaits: Table[Gait]
    footfalls: Table[Footfall]
    legs: Table[LegModel]
    soles: Table[Sole]
    roles: Table[BodyRole]
    patterns: Table[AxisPattern]
    drives: Table[MuscleDrive]
    muscle_volumes: Table[MuscleVolume]
    strides: Table[Stride]  # none if it steps by the pattern
    stride_footfalls: Table[Footfall]
    leaders: Table[Leader]
    stride_trunks: Table[StrideTrunk]
    stride_joints: Table[StrideJoint]
    stride_feet: Table[StrideFoot]
    strokes: Table[StrokeModel]  # one, or none
    stroke_shapes: Table[StrokeShape]
    muscle_gains: Table[MuscleGain]
    chosen_senses: Table[ChosenTerm]
    chosen_costs: Table[ChosenTerm]
    chosen_endings: Table[ChosenTerm]
    order_choices: Table[OrderChoice]
    start_choices: Table[StartChoice]
    start_joints: Table[StartJoint]
    ground_choices: Table[GroundChoice]  # none if the ground is left as it is
    frames: Table[Frame]
    frame_joints: Table[FrameJoint]
    frame_feet: Table[FrameFoot]
    frame_links: Table[FrameLink]
    wall_frames: Table[WallFrame]  # none unless it climbs on to a wall
    holds: Table[Hold]
    frame_holds: Table[FrameHold]
    hold_axes: Table[HoldAxis]
    frame_hold_axes: Table[FrameHoldAxis]
    lookaheads: Table[Lookahead]
    surveys: Table[Survey]
    survey_heights: Table[SurveyHeight]

    episode: Episode
    order: Order
    reference: Reference
    joint_references: Table[JointReference]
    link_references: Table[LinkReference]
    foot_references: Table[FootReference]
    coming_poses: Table[ComingPose]
    coming_feet: Table[ComingFoot]
    gait: GaitState
    blends: Table[Blend]
    measured: Measurements
    feet: Table[Foot]
    actions: Table[Action]
    senses: Table[Value]
    costs: Table[Value]


open_task_batch = opener(TaskBatch)
