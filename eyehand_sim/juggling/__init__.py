"""The juggling plant: true balls on the delta robot's paddle, motion capture, and the referee."""
