"""Steps for balance: their place and time follow the capture point, on every tick."""
