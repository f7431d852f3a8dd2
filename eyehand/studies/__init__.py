"""Many runs of a task, over seeds and settings, with confidence intervals."""
