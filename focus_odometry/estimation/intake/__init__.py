"""From samples as drivers send them to frames on one steady clock.

(counter) -> units -> (parts) -> buffer | repeats -> clock -> spikes -> framer

What follows the buffer runs once a frame, on its block. No stage depends on where a block ends. The stages work on
plain floats, since a frame has too few samples for NumPy's calls to pay.
"""
