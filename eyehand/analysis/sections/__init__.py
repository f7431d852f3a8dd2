"""The parts of a report that belong to one task. Each module names its class as `SECTION`."""
