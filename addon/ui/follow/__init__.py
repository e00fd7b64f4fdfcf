"""The Physics panel: following the artist's keys, shown as a ghost while the rig stays theirs to edit."""
