"""One module for each command: a docstring that is its help, `add_arguments(parser)` and `run(args)`."""
