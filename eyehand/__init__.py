"""The command line, the graph definitions and the tools that run and record them."""
