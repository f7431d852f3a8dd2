"""Walking in the four layers of Hwang et al.: gait, pattern, trajectory and modifier."""
