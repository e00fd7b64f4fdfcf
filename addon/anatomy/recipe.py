"""The numbers behind an automatic creature. T is its time scale, h its leg length and W its weight."""

from math import radians

# Bodies
MOST_TRUNK_BODIES = 3
MOST_HEAD_BODIES = 2
MOST_TAIL_BODIES = 3
MOST_LEG_BODIES = 4
MOST_ARM_BODIES = 3
LEGLESS_CHAIN_BODIES = 5  # each way from the middle
HEAVY_TAIL = 0.08  # of the mass; a lighter one is passive
LIGHTEST_BODY = 0.001  # of the mass, for a body whose skin encloses next to nothing

# Ranges either side of the stance: (main swing, sideways, twist)
HIP = (radians(100), radians(40), radians(40))
SPRAWLED_HIP = (radians(55), radians(55), radians(30))
SHOULDER = (radians(150), radians(80), radians(70))
SPINE = (radians(35), radians(25), radians(25))
NECK = (radians(45), radians(40), radians(45))
TAIL = (radians(40), radians(40), radians(20))
ANKLE = (radians(55), radians(25), radians(20))
WRIST = (radians(70), radians(30), radians(45))
DEEPEST_BEND = radians(150)  # of a knee or an elbow, from straight
OVERSTRETCH = radians(3)  # past straight

# Stance
ARM_SPREAD = radians(14)  # from hanging straight down
STRAIGHTEST_LEG = 0.997  # of its full reach, when the stance has to move a foot
WEIGHT_ALONG_FOOT = 0.42  # from heel to toe, on two legs
CLEARANCE = 0.06  # h: how far all but the feet keep from the ground

# Strength
STANDING_SHARE = 0.2  # of a joint's strength, at most
LEG_TORQUE = 0.5  # W h, shared among the pairs of legs
TWIST_SHARE = 0.4  # of that, about a limb's own length
FULL_LEVER = 0.35  # h: a joint nearer than this to the end of its leg needs less, in proportion
LEAST_LEVER_SHARE = 0.25
HELD_LEVEL = 4.0  # times the torque that holds out level all that a joint carries
MUSCLE_STRESS = 300_000.0  # Pa, over a quarter of the limb's cross-section
MOST_SURPLUS = 2.0  # cross-section gives at most this many times what the load needs
GRIP = 1.5  # W

# Muscles and springs
TOP_SPEED = 10.0  # rad / T
ACTIVATION_TIME, DEACTIVATION_TIME = 0.033, 0.1  # T
ELASTICITY = 0.3
DAMPING = 1 / 50  # strength x T, per rad / s
PASSIVE_SAG = 0.12  # rad, if a passive joint held its load out level
PASSIVE_DAMPING_RATIO = 0.5
