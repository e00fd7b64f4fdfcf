"""Policy networks. They play in NumPy; those that PPO trains have a second form, in PyTorch, named `torch_*`."""
