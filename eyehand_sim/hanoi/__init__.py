"""The Hanoi cell: an arm on a table, a toy, a camera, a referee, and things that go wrong."""
