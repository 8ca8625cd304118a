"""Lets a chunk of resamples draw what it would have drawn as part of the whole loop."""

# These mirror `Key` in cpp/core/random.hpp, whose children are the outputs of SplitMix64.
_MODULUS = 2**64
_GOLDEN = 0x9E3779B97F4A7C15
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


def skip_ahead(seed: int, count: int) -> int:
    """The seed whose resample k is this seed's resample `count + k`."""
    state = seed
    for shift, factor in _ROUNDS:
        state = (state ^ state >> shift) * factor % _MODULUS
    state = (state + _GOLDEN * count) % _MODULUS
    for shift, factor in reversed(_ROUNDS):
        state = state * pow(factor, -1, _MODULUS) % _MODULUS
        state ^= state >> shift ^ state >> 2 * shift
    return state
