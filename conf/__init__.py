"""The Hydra configs. Installed as ``simfw_conf``."""
