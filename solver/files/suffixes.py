"""How the names of the files that Thew reads end."""

RIG_SUFFIXES = (".blend", ".glb", ".gltf", ".vrm", ".fbx", ".bvh")
KINDS = dict.fromkeys(RIG_SUFFIXES, "rig") | {".json": "creature", ".npz": "take", ".safetensors": "policy"}
