"""Says which parts of an order lie outside the commands that a policy was trained on."""

import numpy as np

from ..tasks.environment import Environment, Order

SPEED_MARGIN = 0.15  # of the fastest learned speed; policies cope with about this much more or less


def unlearned(environment: Environment, order: Order) -> list[str]:
    """One sentence for each. Call it once the environment has accepted the order."""
    task, found = environment.task, []
    if order.heading % 360 and not task.turning:
        found.append("it never learned to turn; the task steer teaches that")
    if order.speed == 0 and not task.halting:
        found.append("it never learned to stand still; the task steer teaches that")
    elif order.speed:
        gaits = environment.gaits if order.gait is None else [environment.gaits[environment.gait_named(order.gait)]]
        slowest, usual, fastest = np.array([gait.speeds for gait in gaits]).T
        least, most = (usual + (each - usual) * task.speed_spread for each in (slowest, fastest))
        pace = float(environment.rules["pace"][0]) * environment.stepper.units.speed
        backwards = task.sideways and environment.gaits[0] in gaits
        least, most = (-task.sideways if backwards else least.min()) * pace, most.max() * pace
        if not least - SPEED_MARGIN * most <= order.speed <= most + SPEED_MARGIN * most:
            span = f"{least:.2f} to {most:.2f}" if least < most else f"only {most:.2f}"
            found.append(f"it learned to {order.gait or 'go'} at {span} m/s, not {order.speed:.3g}")
    return found
