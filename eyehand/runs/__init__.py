"""One run of a task, from Python or the command line: its set-up, verdict and result."""
