"""What the guard's node and its clients no longer use."""

RECORDER = "recorder"
