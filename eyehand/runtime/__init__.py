"""What a graph runs in: its definition as data, lock-step, and processes of its own."""
