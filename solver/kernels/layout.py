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


# The solids, which all creatures share. Each has a frame of its own, at its middle or at a prop's centre of mass.


class SolidShape(Constant):
    face_tree: int  # the row of `bounds` at its root
    edge_tree: int  # -1 if it has no sharp edge
    prop: int  # -1 unless it is loose
    first_pose: int
    first_step: Lanes  # the substep that `first_pose` is for; each next pose is for the next
    last_step: Lanes  # a prop is let go here
    half_size: Vec3
    radius: Lanes
    friction: Lanes


class SolidPose(Constant):
    position: Vec3
    rotation: Quat
    motion: Spatial  # that takes it to the next


class Bounds(Constant):
    """A box in a tree of them, which is walked with no stack. -1 ends the walk."""

    inside: int  # the row to go on to if the box is met
    beside: int  # and if it is not
    first: int  # a leaf's faces or edges
    end: int
    centre: Vec3
    half_size: Vec3


class Face(Constant):
    a: Vec3
    b: Vec3
    c: Vec3
    normal: Vec3


class Edge(Constant):
    """Where a solid's surface bends or ends."""

    middle: Vec3
    direction: Vec3
    half_length: Lanes


class Probe(Constant):
    """What meets the solids: a sphere meets their faces, and a capsule's shaft their edges."""

    body: int
    is_shaft: int
    middle: Vec3
    direction: Vec3
    half_length: Lanes
    radius: Lanes


class ProbeSet(Constant):
    """One for each link, and then one for each prop."""

    first_probe: int
    probe_end: int
    centre: Vec3  # of a ball that holds them
    reach: Lanes


class PropModel(Constant):
    solid: int
    mass: Lanes
    inertia: Sym3


# Water, air and scales


class Hull(Constant):
    """A body as a fluid sees it: an ellipsoid. Vectors from `half_size` on are along its own axes."""

    link: int
    centre: Vec3
    rotation: Quat
    float_centre: Vec3  # where buoyancy acts
    volume: Lanes  # that it displaces
    half_size: Vec3
    added_mass: Vec3  # this and the rest are for a unit of density
    added_inertia: Vec3
    blunt_drag: Lanes  # for each unit of area that faces the flow
    skin_drag: Lanes
    spin_drag: Vec3
    lift: Vec3  # of a surface whose normal is that axis
    stall: Lanes  # its drag broadside on, over its `lift`


class Flow(Constant):
    """The fluids in one substep. The last row holds from then on."""

    water_level: Lanes
    water_density: Lanes
    air_density: Lanes
    current: Vec3
    wind: Vec3


class Grain(Constant):
    """Of one link's scales."""

    headwards: Vec3
    forward: Lanes  # friction, over the ground's
    backward: Lanes  # these two are what it has beyond that
    sideways: Lanes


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
    time: Lanes  # since the reset; it places the solids and sets the flow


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
    """One for each sphere against the ground, one for each against the boxes, and one for each `SolidContact`.

    A prop's holds its last impulse as `shear`. At the end there is one more for each of a prop's probes, on the ground.
    """

    mode: Lanes  # APART, PRESSING or HELD
    shear: Vec3  # how far the sticking point has been dragged
    stick: Lanes  # 1 when stuck; less when sliding


class SolidContact(Record):
    """A surface that a probe was near in the last substep. It tells which side of a thin wall the probe belongs on."""

    normal: Vec3  # zero for none
    point: Vec3  # in the world
    along: Lanes  # a shaft


class SolidDepth(Record):
    """One for each `ProbeSet`."""

    depth: Lanes  # that its probes may have reached; zero if they remember no surface


class Prop(Record):
    position: Vec3  # of its centre of mass, in the world
    rotation: Quat
    motion: Spatial
    calm: Lanes  # substeps for which it has lain still
    support: Articulated  # how much heavier it feels for being pressed on to something


class ScaleMemory(Record):
    """One for each `ContactMemory` of a creature with scales."""

    load: Lanes
    sliding: Vec3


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
    friction: Lanes
    resistance: Lanes  # force for each unit of speed: along the normal, and across it
    shear_resistance: Lanes
    solid: Lanes  # -1 for the ground
    force: Vec3  # once it is settled
    pressing: Lanes  # 1 or 0, in this pass
    stick: Lanes


class TetherWork(Scratch):
    lever: Vec3  # from the link's pivot
    force: Vec3  # if the link coasted
    torque: Vec3
    mass: Lanes  # that its spring and damper add, being implicit
    inertia: Lanes


class SolidWork(Scratch):
    position: Vec3
    rotation: Quat
    motion: Spatial


class Candidate(Scratch):
    """A solid that is near. The first half of the table is for the whole creature, and the second for a `ProbeSet`."""

    solid: int
    margin: Lanes  # within which to look; negative where it is far off


class Find(Scratch):
    """One of the surfaces nearest to the probe in hand."""

    near: Mask
    distance: Lanes
    point: Vec3
    normal: Vec3
    along: Lanes
    solid: Lanes
    velocity: Vec3
    friction: Lanes
    mode: Lanes  # these three pass on the `ContactMemory` that was of the same surface
    shear: Vec3
    stick: Lanes


class PropWork(Scratch):
    awake: Mask
    loaded: Mask
    yielding: Lanes  # one over its mass, and over its inertia; zero while it sleeps or follows its keys
    turning: Sym3


class PropContact(Scratch):
    prop: int
    memory: int
    others: int  # a bit for each prop that it is against, in some lane
    near: Mask
    solid: Lanes
    place: Vec3
    normal: Vec3
    surface_velocity: Vec3  # zero if it is against a prop
    least_speed: Lanes  # along the normal
    friction: Lanes
    mass: Lanes  # along the normal, and across it
    shear_mass: Lanes
    impulse: Vec3


class MediumWork(Scratch):
    """What fluids and scales do to a link: the wrench, less the inertia times its acceleration beyond coasting."""

    wrench: Spatial
    inertia: Articulated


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
    solids: Table[SolidShape]
    solid_poses: Table[SolidPose]
    bounds: Table[Bounds]
    faces: Table[Face]
    edges: Table[Edge]
    probes: Table[Probe]
    probe_sets: Table[ProbeSet]
    prop_models: Table[PropModel]
    hulls: Table[Hull]
    flows: Table[Flow]
    grains: Table[Grain]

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
    solid_contacts: Table[SolidContact]
    solid_depths: Table[SolidDepth]
    props: Table[Prop]
    scales: Table[ScaleMemory]

    link_work: Table[LinkWork]
    branch_work: Table[BranchWork]
    axis_work: Table[AxisWork]
    lever_work: Table[LeverWork]
    capsule_work: Table[CapsuleWork]
    touches: Table[Touch]
    pressed: Table[Pressed]
    tether_work: Table[TetherWork]
    solid_work: Table[SolidWork]
    candidates: Table[Candidate]
    finds: Table[Find]
    prop_work: Table[PropWork]
    prop_contacts: Table[PropContact]
    medium_work: Table[MediumWork]


open_batch = opener(Batch)
