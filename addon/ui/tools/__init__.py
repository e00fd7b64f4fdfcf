"""Working with the mouse in the viewport: clicking on the rig, and dragging handles."""
