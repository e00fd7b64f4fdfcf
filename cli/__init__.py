"""The `thew` command: arguments to calls."""
