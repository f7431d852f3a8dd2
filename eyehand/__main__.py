"""`python -m eyehand` is the `eyehand` command."""

from eyehand.commands.cli import main

main()
