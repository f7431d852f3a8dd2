"""A run in 3-D: from messages to frames, from a frame to shapes, and those to the browser."""
