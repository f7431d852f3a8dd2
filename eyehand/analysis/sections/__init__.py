"""The parts of a report that belong to a task. Each module names its class as `SECTION`."""
