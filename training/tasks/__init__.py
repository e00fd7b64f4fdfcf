"""What a creature is asked to do: its orders, senses, controls, costs and endings."""
