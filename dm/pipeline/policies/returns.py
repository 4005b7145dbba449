"""What each step of a finished episode went on to earn."""

from collections.abc import Callable, Sequence


def returns(
    rewards: Sequence[float], gamma: float, trace: float = 1, teach: Callable[[int, float], float] = lambda t, y: y
) -> list[float]:
    """Compute each step's λ-return: y_t = r_t + gamma (trace y_t+1 + (1 - trace) V_t+1).

    With a `trace` of 1 these are the discounted returns. From the last step back, `teach(t, y_t)` may learn from each,
    and gives its estimate V_t after that.
    """
    earned, ahead = list(rewards), 0.0
    for t in reversed(range(len(earned))):
        earned[t] += gamma * ahead
        ahead = trace * earned[t] + (1 - trace) * teach(t, earned[t])
    return earned
