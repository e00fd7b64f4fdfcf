"""Scripts that set up, check, build and show the project. They are not shipped."""
