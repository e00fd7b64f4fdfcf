"""Every table that the solver reads or writes.

Kernels count mass in creature masses, length in leg lengths and time in `Creature.time_scale`, so
Earth's gravity is 1 and one set of constants serves every size. Vectors are in world axes.
Positions are relative to the root's pivot; only `Whole.centre` knows where in the world that is.
A *link* is a body together with all that is fixed to it.
"""

from .algebra import Mat3, Quat, Sym3, Vec3
from .lanes import Lanes, Mask
from .spatial import Articulated, Spatial
from .tables import Constant, Directory, Record, Scratch, Table, opener

# What a creature is. Points and directions are in their link's own frame.


class Link(Constant):
    parent: int
    first_axis: int
    axis_end: int
    first_sphere: int
    inner_sphere: int  # from here on its spheres lie along capsules, and matter only on uneven ground
    sphere_end: int
    carries_next: int  # the next link is its child
    branches: int  # it has other children too
    opens_branch: int  # it is the last of its parent's children, so the first to be met going inwards
    offset: Vec3  # of its pivot, in its parent's frame
    mass: Lanes
    centre: Vec3
    inertia: Sym3  # about its centre
    reach: Lanes  # from its pivot to its farthest collider point
    slide: Lanes  # the speed that a unit of force gives it in a substep, at most


class BodyShape(Constant):
    link: int
    centre: Vec3
    grip_force: Lanes


class JointAxis(Constant):
    link: int
    direction: Vec3
    lower: Lanes
    upper: Lanes
    stiffness: Lanes
    damping: Lanes
    stop_damping: Lanes  # torque for each unit of speed beyond what a limit allows


class Sphere(Constant):
    body: int
    centre: Vec3
    radius: Lanes


class Capsule(Constant):
    link: int
    body: int
    first_partner: int
    partner_end: int
    middle: Vec3
    direction: Vec3
    half_length: Lanes
    radius: Lanes


class Partner(Constant):
    capsule: int


class MuscleModel(Constant):
    """Lengths are in optimal fibre lengths."""

    first_lever: int
    lever_end: int
    first_span: int
    span_end: int  # it has no spans if it wraps
    slack_stretch: Lanes  # fibre length with its spans, or its joint angles, at zero
    per_length: Lanes  # optimal lengths in a leg length
    max_work: Lanes  # maximum force times optimal length: times a lever, a torque
    per_max_speed: Lanes
    rise: Lanes  # substep over activation time
    decay: Lanes
    elasticity: Lanes


class Lever(Constant):
    """One joint axis that a muscle crosses."""

    axis: int
    arm: Lanes  # in the stance
    drag: Lanes  # |arm| times the sum of the muscle's |arm|s
    reflex_weight: Lanes


class Span(Constant):
    """A straight piece of a muscle whose ends are on different links."""

    start_link: int
    end_link: int
    first_crossing: int
    crossing_end: int
    start: Vec3
    end: Vec3


class Crossing(Constant):
    lever: int
    side: Lanes  # 1 if the lever's axis turns the span's start, -1 if its end


class TetherPoint(Constant):
    """In the order of the links."""

    link: int
    point: Vec3


class FieldShape(Constant):
    first_node: float  # a multiple of 256, which float32 holds exactly
    columns: int  # along x
    rows: int
    repeats: int
    x: float
    y: float
    spacing: float


class Node(Constant):
    """Of a height field. The rest describe the ground round it, within `height_fields.NEAR` and `MIDDLING`."""

    height: Lanes
    near_ceiling: Lanes  # the greatest height
    near_bend: Lanes  # the range of either horizontal part of the normal
    middling_ceiling: Lanes
    middling_bend: Lanes


# Each creature's state, inputs and senses.


class Whole(Record):
    centre: Vec3  # of mass, in the world
    centre_error: Vec3  # what float32 drops from `centre`
    orientation: Quat  # of the root
    velocity: Vec3  # of the centre of mass
    angular_momentum: Vec3  # about it
    root_to_centre: Vec3
    from_root: Lanes  # 1: the four above are to be worked out from the root's pivot and its motion
    agitation: Lanes  # huge or NaN once the state has gone bad
    gravity: Vec3
    friction: Lanes
    ground_normal: Vec3  # of a plane through the origin; zero for none
    height_field: Lanes  # 1 + its index; zero for none
    pushed: Lanes  # these two let a group skip what none of it uses
    motorised: Lanes


class LinkState(Record):
    position: Vec3
    rotation: Quat
    motion: Spatial
    joint_force: Vec3  # from its parent, in the last substep


class BodyState(Record):
    push: Vec3  # at its centre of mass
    grip: Lanes  # 0 to 1
    holds: Lanes  # how many of its spheres share the grip
    ground_force: Vec3  # this and the rest are means over the last call
    self_force: Vec3
    rubbing: Lanes  # normal force times sliding speed


class AxisState(Record):
    angle: Lanes
    speed: Lanes
    target: Lanes  # the reflex's
    target_speed: Lanes  # at which it moves on. Held for a whole step, it would jolt a fast limb
    reflex_stiffness: Lanes  # excitation for each radian
    reflex_damping: Lanes
    stop_torque: Lanes  # mean size over the last call


class Motor(Record):
    torque: Lanes
    speed: Lanes
    speed_strength: Lanes  # the most torque spent on reaching `speed`


class MuscleState(Record):
    activation: Lanes
    excitation: Lanes
    strength: Lanes


class MuscleSense(Record):
    stretch: Lanes
    speed: Lanes  # optimal lengths in a unit of time; positive when lengthening
    tension: Lanes  # in maximum forces


class ContactMemory(Record):
    """One for each sphere against the ground, then one for each against the boxes."""

    mode: Lanes  # APART, PRESSING or HELD
    shear: Vec3  # how far the sticking point has been dragged
    stick: Lanes  # 1 when stuck; less when sliding


class Box(Record):
    centre: Vec3
    axes: Mat3
    half_size: Vec3


class Tether(Record):
    """Where its point should be in the world, and how its link should be turned. Both move on within a step."""

    place: Vec3
    velocity: Vec3
    rotation: Quat
    spin: Vec3
    lift: Vec3  # a force and a torque that it gives with no error
    twist: Vec3
    stiffness: Lanes
    damping: Lanes
    most_force: Lanes
    turn_stiffness: Lanes
    turn_damping: Lanes
    most_torque: Lanes
    force: Vec3  # what it gave: means over the last call
    torque: Vec3


# Working space for one substep.


class LinkWork(Scratch):
    touched: int  # some lane may remember a contact of its spheres
    arm: Vec3  # from its parent's pivot
    centre: Vec3
    inertia: Sym3  # about its centre; then, once the bias is known, about its pivot
    coasting: Spatial  # its acceleration if no joint accelerated and the root fell freely, less gravity
    bias: Spatial  # the wrench which that takes
    acceleration: Spatial  # beyond `coasting`


class BranchWork(Scratch):
    inertia: Articulated
    bias: Spatial


class AxisWork(Scratch):
    direction: Vec3
    reflex: Lanes
    torque: Lanes
    added_inertia: Lanes  # from forces that are treated implicitly
    slowest: Lanes  # the speeds at which the limits begin to push
    fastest: Lanes
    pass_torque: Lanes  # the two above, with the limits and motors of this pass
    pass_inertia: Lanes
    coupling: Spatial
    yielding: Lanes  # its acceleration for each unit of torque
    unforced: Lanes  # its acceleration if its parent coasted
    acceleration: Lanes
    lever: Lanes  # of the limb-to-limb contact in hand


class LeverWork(Scratch):
    arm: Lanes


class CapsuleWork(Scratch):
    middle: Vec3
    bound: Lanes  # radius of a ball that holds it for this substep
    direction: Vec3
    padded_radius: Lanes


class Touch(Scratch):
    """A sphere that may meet a surface in this substep, in some lane."""

    link: int
    body: int
    memory: int
    near: Mask
    held: Mask
    lever: Vec3  # from the link's pivot
    normal: Vec3
    free_velocity: Vec3  # after the substep, if the link coasted
    free_push: Lanes  # the normal force that it would then meet
    free_drag: Vec3  # and the drag that friction would have to cancel
    hold: Lanes  # its part of a grip's force
    pressing: Lanes  # 1 or 0, in this pass
    stick: Lanes


class TetherWork(Scratch):
    lever: Vec3  # from the link's pivot
    force: Vec3  # if the link coasted
    torque: Vec3
    mass: Lanes  # that its spring and damper add, being implicit
    inertia: Lanes


class Pressed(Scratch):
    """A touch that presses in this pass, in some lane."""

    link: int
    touch: int


class Batch(Directory):
    links: Table[Link]
    body_shapes: Table[BodyShape]
    joint_axes: Table[JointAxis]
    spheres: Table[Sphere]
    capsules: Table[Capsule]
    partners: Table[Partner]
    muscle_models: Table[MuscleModel]
    levers: Table[Lever]
    spans: Table[Span]
    crossings: Table[Crossing]
    field_shapes: Table[FieldShape]
    nodes: Table[Node]
    tether_points: Table[TetherPoint]

    whole: Whole
    link_states: Table[LinkState]
    bodies: Table[BodyState]
    axes: Table[AxisState]
    motors: Table[Motor]
    muscles: Table[MuscleState]
    muscle_senses: Table[MuscleSense]
    contacts: Table[ContactMemory]
    boxes: Table[Box]
    tethers: Table[Tether]

    link_work: Table[LinkWork]
    branch_work: Table[BranchWork]
    axis_work: Table[AxisWork]
    lever_work: Table[LeverWork]
    capsule_work: Table[CapsuleWork]
    touches: Table[Touch]
    pressed: Table[Pressed]
    tether_work: Table[TetherWork]


open_batch = opener(Batch)
