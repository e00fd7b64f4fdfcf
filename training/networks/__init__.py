"""Policy networks. Each has a form for learning, in PyTorch, and one for playing, in NumPy."""
