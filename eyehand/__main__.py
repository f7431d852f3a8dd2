"""`python -m eyehand` is the `eyehand` command."""

from eyehand.cli import main

main()
