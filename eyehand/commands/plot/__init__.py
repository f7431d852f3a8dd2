"""Draw figures from simulated runs."""
