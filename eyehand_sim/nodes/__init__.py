"""The simulators, each of which looks like a set of drivers to the rest of the graph."""
