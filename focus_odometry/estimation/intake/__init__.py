"""From samples as drivers send them to frames on one steady clock.

Each stream is mended on its own, so that the result does not depend on how the two interleave:

    values and units -> (joints: zero states) -> stamps -> (joints: parts) -> repeats -> timeline -> spikes

`clocks/` then puts both on one steady time, and `framing/` cuts them into frames.
"""
