"""Reading and writing files: atomic writes, schemas, JSON, TOML, npz, and the limits on them."""
