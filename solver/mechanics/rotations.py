"""Rotations in bulk, and sequences of them in each of Blender's rotation modes with no flips.

Quaternions are (..., 4), w first. In a sequence the first dimension is time.
"""

import numpy as np

from .posing import Array, unit

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_UNDEFINED = 1e-6  # below this length a direction is only rounding noise


def product(first: Array, second: Array) -> Array:
    """The rotation by `second` and then by `first`."""
    aw, ax, ay, az = np.moveaxis(first, -1, 0)
    bw, bx, by, bz = np.moveaxis(second, -1, 0)
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def inverse(quaternions: Array) -> Array:
    return quaternions * [1, -1, -1, -1]


def rotate(quaternions: Array, vectors: Array) -> Array:
    doubled = 2 * np.cross(quaternions[..., 1:], vectors)
    return vectors + quaternions[..., :1] * doubled + np.cross(quaternions[..., 1:], doubled)


def from_vector(vectors: Array) -> Array:
    """From axis times angle."""
    angle = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.concatenate([np.cos(angle / 2), np.sin(angle / 2) * unit(vectors)], axis=-1)


def to_vector(quaternions: Array) -> Array:
    """Axis times angle, the short way round."""
    short = np.where(quaternions[..., :1] < 0, -quaternions, quaternions)
    sine = np.linalg.norm(short[..., 1:], axis=-1, keepdims=True)
    return 2 * np.arctan2(sine, short[..., :1]) * unit(short[..., 1:])


def from_matrix(matrices: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own components; the largest loses the fewest digits.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    largest = np.argmax([rows[i, i] for i in range(4)], axis=0)
    return unit(np.moveaxis(np.take_along_axis(rows, largest[None, None], axis=0)[0], 0, -1))


def orthonormal(matrices: Array) -> Array:
    """The nearest 3 x 3 matrices with no stretch or shear. One that mirrors still does."""
    left, _, right = np.linalg.svd(matrices)
    return np.asarray(left @ right)


def nearest(matrices: Array) -> Array:
    """The rotation matrix that is nearest to each, which leaves out its stretch."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)


def turns_between(first: Array, second: Array) -> Array:
    """The turn from one rotation matrix to another, about the world's axes, as axis times angle."""
    return to_vector(from_matrix(second @ first.swapaxes(-1, -2)))


def headings(turns: Array) -> Array:
    """Which way each rotation faces, as complex numbers that fade out as it turns upside down."""
    return (turns[..., 0] + 1j * turns[..., 3]) ** 2


def continuous(sequence: Array, start: Array = IDENTITY) -> Array:
    """Flip signs so that each vector lies on the side of the one before it."""
    before = np.concatenate([np.broadcast_to(start, sequence[:1].shape), sequence[:-1]])
    return sequence * np.cumprod(np.where((sequence * before).sum(-1, keepdims=True) < 0, -1, 1), axis=0)


def in_mode(sequence: Array, mode: str) -> Array:
    """(frames, 4) quaternions as the values of the property that this rotation mode uses."""
    sequence = continuous(sequence)
    if mode == "QUATERNION":
        return sequence
    return _axis_angle(sequence) if mode == "AXIS_ANGLE" else to_euler(sequence, mode, unwrap=True)


def to_euler(quaternions: Array, order: str, unwrap: bool = False) -> Array:
    """(frames, 3) angles about X, Y and Z. Unwrapped, they run on through whole turns and through gimbal lock."""
    first, middle, last = ("XYZ".index(letter) for letter in order)
    parity = 1 if (middle - first) % 3 == 1 else -1
    w, i, j, k = quaternions[:, 0], *(quaternions[:, 1 + axis] for axis in (first, middle, last))
    # The quaternion splits into two complex numbers. Their phases are half the sum and half the difference of
    # the outer angles, and their lengths give the middle one. In gimbal lock one length passes through zero.
    pairs = (w - j) + 1j * (i + parity * k), (w + j) + 1j * (i - parity * k)
    phases = [np.unwrap(_held(np.angle(z), abs(z)), period=np.pi) if unwrap else np.angle(z) for z in pairs]
    lengths = [(z * np.exp(-1j * phase)).real for z, phase in zip(pairs, phases, strict=True)]
    tilt = np.arctan2(lengths[1], lengths[0])
    angles = np.empty((len(quaternions), 3))
    angles[:, first] = phases[0] + phases[1]
    angles[:, middle] = 2 * (np.unwrap(tilt) if unwrap else tilt) - np.pi / 2
    angles[:, last] = parity * (phases[0] - phases[1])
    return angles - 2 * np.pi * np.round((angles[0] if unwrap else angles) / (2 * np.pi))


def from_euler(angles: Array, order: str) -> Array:
    result = IDENTITY
    for letter in order:
        result = product(from_vector(angles * np.eye(3)["XYZ".index(letter)]), result)
    return result


def _axis_angle(sequence: Array) -> Array:
    sines = np.linalg.norm(sequence[:, 1:], axis=1)
    if sines.max() < _UNDEFINED:
        return np.tile([0.0, 0.0, 1.0, 0.0], (len(sequence), 1))
    axes = _held(unit(sequence[:, 1:]), sines)
    axes = continuous(axes, axes[0])
    return np.c_[2 * np.unwrap(np.arctan2((sequence[:, 1:] * axes).sum(1), sequence[:, 0])), axes]


def _held(values: Array, lengths: Array) -> Array:
    """Where a value is undefined, repeat the last one that was not, or else the first."""
    defined = lengths >= _UNDEFINED
    return values[np.maximum.accumulate(np.where(defined, np.arange(len(values)), defined.argmax()))]
