"""From samples as drivers send them to frames on one steady clock.

(counter) -> units -> block | clock -> repeats -> spikes -> framer

A sample is copied into its stream's block. The other stages run once a frame, and none depends on where a block ends.
They work on plain floats: below about 1 kHz, a frame has too few samples for NumPy's calls to pay.
"""
