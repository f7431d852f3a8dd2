"""The Hanoi cell: an arm on a table, the toy, a camera, the referee, and disturbances."""
