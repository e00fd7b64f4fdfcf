"""What is stored in a .blend. The panels and the command line both read it."""
